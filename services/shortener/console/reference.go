package console

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	json "github.com/go-json-experiment/json/v1"

	"ginnel/pkg/api"
)

// reference is the OpenAPI document, arranged for reading.
type reference struct {
	Description string
	Groups      []routeGroup
	Objects     []object
}

type routeGroup struct {
	Name   string
	Routes []route
}

type route struct {
	ID, Method, Path, Summary, Description string
	Parameters, Body                       []entry
	BodyTypes                              []string
	Answers                                []answer
}

type answer struct {
	Status, Description string
	Types               []string
	// Object names the body if it has a name. Otherwise Fields describe it.
	Object string
	Fields []entry
}

type object struct {
	Name, Description string
	Fields            []entry
}

// entry is a parameter or a field. If it holds a named object, Type is what comes before that name.
type entry struct {
	Name, In, Type, Object, Description, Limits string
	Required                                    bool
}

func loadReference() (reference, error) {
	source, err := api.OpenAPI("")
	if err != nil {
		return reference{}, err
	}
	var d document
	if err := json.Unmarshal(source, &d); err != nil {
		return reference{}, fmt.Errorf("reading the OpenAPI document: %w", err)
	}
	all := reference{Description: d.Info.Description}
	for _, tag := range d.Tags {
		all.Groups = append(all.Groups, routeGroup{Name: tag.Name, Routes: d.routes(tag.Name)})
	}
	for _, name := range slices.Sorted(maps.Keys(d.Components.Schemas)) {
		if s := d.Components.Schemas[name]; len(d.fields(s)) > 0 {
			all.Objects = append(all.Objects, object{Name: name, Description: s.Description, Fields: d.fields(s)})
		}
	}
	return all, nil
}

func (d *document) routes(tag string) (all []route) {
	for _, name := range slices.Sorted(maps.Keys(d.Paths)) {
		item, methods := d.Paths[name], []string{"GET", "POST", "PUT", "PATCH", "DELETE"}
		for i, op := range []*operation{item.Get, item.Post, item.Put, item.Patch, item.Delete} {
			if op != nil && slices.Contains(op.Tags, tag) {
				all = append(all, d.route(methods[i], name, op, item.Parameters))
			}
		}
	}
	return all
}

func (d *document) route(method, name string, op *operation, shared []parameter) route {
	r := route{ID: op.OperationID, Method: method, Path: name, Summary: op.Summary, Description: op.Description}
	for _, p := range slices.Concat(shared, op.Parameters) {
		if p.Ref != "" {
			p = d.Components.Parameters[path.Base(p.Ref)]
		}
		e := d.entry(p.Name, p.Schema)
		e.In, e.Required, e.Description = p.In, p.Required, cmp.Or(p.Description, e.Description)
		r.Parameters = append(r.Parameters, e)
	}
	r.BodyTypes = slices.Sorted(maps.Keys(op.RequestBody.Content))
	r.Body = d.fields(op.RequestBody.Content["application/json"].Schema)
	for _, status := range slices.Sorted(maps.Keys(op.Responses)) {
		response := op.Responses[status]
		if response.Ref != "" {
			response = d.Components.Responses[path.Base(response.Ref)]
		}
		a := answer{Status: strings.Replace(status, "default", "other", 1), Description: response.Description}
		content := cmp.Or(response.Content["application/json"].Schema, response.Content[api.ProblemContentType].Schema)
		if a.Object = d.entry("", content).Object; a.Object == "" {
			a.Fields = d.fields(content)
		}
		a.Types = slices.DeleteFunc(slices.Sorted(maps.Keys(response.Content)), func(media string) bool {
			return media == "application/json" || media == api.ProblemContentType
		})
		r.Answers = append(r.Answers, a)
	}
	return r
}

// fields lists an object's, the required ones first. Those of a nameless object inside it follow their parent.
func (d *document) fields(s *schema) (all []entry) {
	whole := d.resolve(s)
	for _, required := range []bool{true, false} {
		for _, name := range slices.Sorted(maps.Keys(whole.Properties)) {
			if slices.Contains(whole.Required, name) != required {
				continue
			}
			property := whole.Properties[name]
			e := d.entry(name, property)
			e.Required = required
			if all = append(all, e); e.Object != "" {
				continue
			}
			for _, inner := range d.fields(cmp.Or(d.resolve(property).Items, property)) {
				inner.Name = name + "." + inner.Name
				all = append(all, inner)
			}
		}
	}
	return all
}

func (d *document) entry(name string, s *schema) entry {
	whole := d.resolve(s)
	e := entry{Name: name, Type: cmp.Or(whole.Format, whole.Type), Description: whole.Description, Limits: whole.limits()}
	switch {
	case whole.Items != nil:
		item := d.entry(name, whole.Items)
		e.Type, e.Object = "list of "+item.Type, item.Object
		if item.Limits != "" {
			e.Limits += " Each: " + item.Limits
		}
	case len(whole.Properties) > 0 && s.Ref != "":
		e.Type, e.Object = "", path.Base(s.Ref)
	}
	return e
}

type referencePage struct {
	frame
	reference
	Server string
}

func (c *Console) showReference(r *request) error {
	server := c.Sites.Default().BaseURL + api.Prefix
	return c.render(r, "reference", referencePage{frame: c.frame(r, "API reference"), reference: c.reference, Server: server})
}
