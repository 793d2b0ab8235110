package console

import (
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	json "github.com/go-json-experiment/json/v1"
)

// document is as much of OpenAPI 3 as the reference shows.
type document struct {
	Info  struct{ Description string }
	Tags  []struct{ Name string }
	Paths map[string]struct {
		// Parameters are shared by the operations.
		Parameters                    []parameter
		Get, Post, Put, Patch, Delete *operation
	}
	Components struct {
		Parameters map[string]parameter
		Responses  map[string]body
		Schemas    map[string]*schema
	}
}

type operation struct {
	OperationID, Summary, Description string
	Tags                              []string
	Parameters                        []parameter
	RequestBody                       body
	Responses                         map[string]body
}

type parameter struct {
	Ref                   string `json:"$ref"`
	Name, In, Description string
	Required              bool
	Schema                *schema
}

// body is a request's or a response's.
type body struct {
	Ref         string `json:"$ref"`
	Description string
	Content     map[string]struct{ Schema *schema }
}

type schema struct {
	Ref                       string `json:"$ref"`
	Type, Format, Description string
	Nullable                  bool
	Enum                      []json.RawMessage
	Default                   json.RawMessage
	Minimum, Maximum          json.Number
	MaxLength, MaxItems       json.Number
	Items                     *schema
	AllOf                     []*schema
	Required                  []string
	Properties                map[string]*schema
}

// resolve follows a reference, and joins the parts of allOf.
func (d *document) resolve(s *schema) schema {
	switch {
	case s == nil:
		return schema{}
	case s.Ref != "":
		return d.resolve(d.Components.Schemas[path.Base(s.Ref)])
	case len(s.AllOf) == 1 && s.Properties == nil:
		return d.resolve(s.AllOf[0])
	}
	whole := *s
	whole.Properties, whole.Required = map[string]*schema{}, slices.Clone(s.Required)
	maps.Copy(whole.Properties, s.Properties)
	for _, part := range s.AllOf {
		resolved := d.resolve(part)
		maps.Copy(whole.Properties, resolved.Properties)
		whole.Type, whole.Required = resolved.Type, append(whole.Required, resolved.Required...)
	}
	return whole
}

// limits puts a schema's constraints into words.
func (s schema) limits() string {
	var all []string
	if len(s.Enum) > 0 {
		values := make([]string, len(s.Enum))
		for i, value := range s.Enum {
			values[i] = strings.Trim(string(value), `"`)
		}
		all = append(all, "one of "+strings.Join(values, ", "))
	}
	for _, limit := range []struct{ layout, value string }{
		{"at least %s", s.Minimum.String()}, {"at most %s", s.Maximum.String()},
		{"up to %s characters", s.MaxLength.String()}, {"up to %s items", s.MaxItems.String()},
		{"%s by default", strings.Trim(string(s.Default), `"`)},
	} {
		if limit.value != "" {
			all = append(all, fmt.Sprintf(limit.layout, limit.value))
		}
	}
	if s.Nullable {
		all = append(all, "may be null")
	}
	return sentence(strings.Join(all, "; "))
}
