package linkfile

import (
	"bytes"
	"cmp"
	"errors"
	"iter"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// maxMemberNames bounds the member names that are remembered and listed in a preview.
const maxMemberNames = 200

// lenient lets a repeated name, or half a surrogate pair, cost no more than its record.
var lenient = json.JoinOptions(jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))

func isJSON(text string) bool { return jsontext.Value(text).IsValid(lenient) }

// syntaxError returns where the library found a mistake, and what that is in plain words.
func syntaxError(err error) (offset int, cause error) {
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		return int(syntax.ByteOffset), syntax.Err
	}
	return 0, err
}

// members yields the names and values of a valid object, or the elements of a valid array with no
// names. Unlike a map it keeps order and duplicates.
func members(valid string) iter.Seq2[string, string] {
	return func(yield func(name, value string) bool) {
		decoder := jsontext.NewDecoder(bytes.NewBufferString(valid), lenient)
		_, err := decoder.ReadToken()
		for err == nil && decoder.PeekKind() != '}' && decoder.PeekKind() != ']' {
			var name string
			if valid[0] == '{' {
				token, _ := decoder.ReadToken() // ReadValue repeats any error
				name = token.String()
			}
			var value jsontext.Value
			if value, err = decoder.ReadValue(); err == nil && !yield(name, string(value)) {
				return
			}
		}
	}
}

// member returns a value in a valid object, or nothing.
func member(object, wanted string) string {
	for name, value := range members(object) {
		if name == wanted {
			return value
		}
	}
	return ""
}

// scalarText returns a string's content, nothing for null, and any other value as it is written.
func scalarText(value string) string {
	switch value[0] {
	case 'n':
		return ""
	case '"':
		text, _ := jsontext.AppendUnquote(nil, value) // It fails only for half a surrogate pair, and puts U+FFFD.
		return string(text)
	}
	return value
}

// objectReader fills drafts from JSON objects. A member of a nested object goes by both names, as
// in Shlink's meta.validUntil.
type objectReader struct {
	words   vocabulary
	known   map[string]meaning
	columns *[]Column
	taken   []meaning // by the current object
}

// read fills d from d.raw, which is an object or a bare URL.
func (o *objectReader) read(d *draft) {
	value := trim(d.raw)
	switch {
	case d.Problem != "":
	case !isJSON(value):
		_, cause := syntaxError(json.Unmarshal([]byte(value), new(jsontext.Value), lenient))
		d.Problem = "the record is not valid JSON: " + cause.Error()
	case value[0] == '"':
		d.put(FieldDestination, trim(scalarText(value)))
	case value[0] == '{':
		o.taken = o.taken[:0]
		o.readMembers(d, "", value)
	default:
		d.Problem = "the record is neither a JSON object nor a URL"
	}
}

func (o *objectReader) readMembers(d *draft, parent, object string) {
	for name, value := range members(object) {
		if value[0] == '{' && parent == "" && len(name) <= maxNameBytes && !o.words.lookUp(name).field.guards() {
			o.readMembers(d, name+".", value)
			continue
		}
		m := o.meaningOf(parent + name)
		if m.field == FieldIgnored || value == "null" || !o.take(d, m, name) {
			continue
		}
		column := Column{Name: parent + name, Field: m.field}
		switch {
		case value[0] == '[' && !m.field.guards():
			setList(d, column, value)
		case m.field == FieldClicks && value[0] != '"' && strings.Contains(value, "."):
			d.put(FieldClicks, strings.TrimSuffix(strings.TrimRight(value, "0"), ".")) // a decimal point for certain
			if strings.Contains(d.text[FieldClicks], ".") {
				d.fail("the click count " + quoted(value) + " " + errNotCount.Error())
			}
		default:
			d.set(column, scalarText(value))
		}
	}
}

// maxNameBytes is longer than any name in the vocabulary, however it is spelled.
const maxNameBytes = 100

func (o *objectReader) meaningOf(name string) meaning {
	if len(name) > maxNameBytes {
		return meaning{field: FieldIgnored}
	}
	m, ok := o.known[name]
	if !ok {
		if m = o.words.lookUp(name); len(o.known) < maxMemberNames {
			o.known[name] = m
			*o.columns = append(*o.columns, Column{Name: name, Field: m.field})
		}
	}
	return m
}

// take reports whether a member is the best so far for its field.
func (o *objectReader) take(d *draft, m meaning, name string) bool {
	if m.field.guards() {
		return true
	}
	i := slices.IndexFunc(o.taken, func(rival meaning) bool { return rival.field == m.field })
	switch {
	case i < 0:
		o.taken = append(o.taken, m)
	case o.taken[i].rank > m.rank:
		o.taken[i] = m
	case o.taken[i].rank == m.rank:
		d.fail("the record has " + quoted(name) + " twice")
		return false
	default:
		return false
	}
	return true
}

// setList takes tags, which Dub writes as objects, or a list of one, as Bitly's custom links may be.
func setList(d *draft, column Column, array string) {
	var items []string
	for _, item := range members(array) {
		if item[0] == '{' {
			item = cmp.Or(member(item, "name"), item)
		}
		items = append(items, scalarText(item))
	}
	switch {
	case column.Field == FieldTags:
		d.tags = items
	case len(items) == 1:
		d.set(column, items[0])
	case len(items) > 1:
		d.fail(quoted(column.Name) + " has several values; give each a record of its own")
	}
}

// jsonLines reads one object a line.
type jsonLines struct {
	src     *source
	objects *objectReader
}

func (j jsonLines) next(d *draft) (err error) {
	for {
		if d.Record, err = j.src.nextLine(); err != nil {
			return err
		}
		if !isComment(trim(d.raw)) {
			j.objects.read(d)
			return nil
		}
	}
}
