package linkfile

import (
	"encoding/json"
	"iter"
	"slices"
	"strings"
)

// maxMemberNames bounds the member names that are remembered and listed in a preview.
const maxMemberNames = 200

// valueEnd returns the size of the JSON value that starts text, or -1 if it doesn't end there.
// It only matches quotes and brackets: json.Valid judges the rest.
func valueEnd[T string | []byte](text T) int {
	depth, inString := 0, false
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case inString && c == '\\':
			i++
		case c == '"':
			if inString = !inString; !inString && depth == 0 {
				return i + 1
			}
		case inString:
		case c == '{' || c == '[':
			depth++
		case depth == 0 && (c == ',' || c == '}' || c == ']' || c <= ' '):
			return i
		case c == '}' || c == ']':
			if depth--; depth == 0 {
				return i + 1
			}
		}
	}
	return -1
}

// members yields the names and values of a valid object, or the elements of a valid array with no
// names. Unlike a map it keeps order and duplicates, and it is several times faster.
func members(valid string) iter.Seq2[string, string] {
	return func(yield func(name, value string) bool) {
		rest := valid[1:]
		take := func() string {
			for rest[0] <= ' ' || rest[0] == ',' || rest[0] == ':' {
				rest = rest[1:]
			}
			value := rest[:valueEnd(rest)]
			rest = rest[len(value):]
			return value
		}
		for value := take(); value != ""; value = take() {
			name := ""
			if valid[0] == '{' {
				name, value = scalarText(value), take()
			}
			if !yield(name, value) {
				return
			}
		}
	}
}

// scalarText returns a string's content, nothing for null, and any other value as it is written.
func scalarText(value string) string {
	switch {
	case value == "null":
		return ""
	case value[0] != '"':
		return value
	case !strings.Contains(value, `\`):
		return value[1 : len(value)-1]
	}
	var text string
	if err := json.Unmarshal([]byte(value), &text); err != nil {
		return value
	}
	return text
}

func hasMember(object, wanted string) bool {
	for name := range members(object) {
		if name == wanted {
			return true
		}
	}
	return false
}

// objectReader fills drafts from JSON objects. A member of a nested object goes by both names, as
// in Shlink's meta.validUntil.
type objectReader struct {
	words   vocabulary
	known   map[string]meaning
	columns []Column
	taken   []meaning // by the current object
}

func newObjectReader(words vocabulary) *objectReader {
	return &objectReader{words: words, known: map[string]meaning{}}
}

// read fills d from d.raw, which is an object or a bare URL.
func (o *objectReader) read(d *draft) {
	value := trim(d.raw)
	switch {
	case d.Problem != "":
	case !json.Valid([]byte(value)):
		d.Problem = "the record is not valid JSON: " + json.Unmarshal([]byte(value), new(json.RawMessage)).Error()
	case value[0] == '"':
		d.destination = trim(scalarText(value))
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
			d.clicks = strings.TrimSuffix(strings.TrimRight(value, "0"), ".") // a decimal point for certain
			if strings.Contains(d.clicks, ".") {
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
			name = strings.Clone(name)
			o.known[name] = m
			o.columns = append(o.columns, Column{Name: name, Field: m.field})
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
			for name, value := range members(item) {
				if name == "name" {
					item = value
				}
			}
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
