package field

import (
	"bytes"
	"slices"

	"github.com/go-json-experiment/json/jsontext"
)

// member keeps a name as it was spelled, so that a merge leaves alone all that it doesn't change.
type member struct {
	name          string
	quoted, value jsontext.Value
}

// mergePatch follows RFC 7396 for compact, valid JSON, and keeps the order of members and the spelling of values.
// evanphx/json-patch 5.9 won't do: it drops nulls from objects inside arrays, and adds members in random order.
func mergePatch(target, patch jsontext.Value) jsontext.Value {
	if patch.Kind() != '{' {
		return patch
	}
	merged := members(target)
	for _, change := range members(patch) {
		named := func(m member) bool { return m.name == change.name }
		if i := slices.IndexFunc(merged, named); change.value.Kind() == 'n' {
			merged = slices.DeleteFunc(merged, named)
		} else if i >= 0 {
			merged[i].value = mergePatch(merged[i].value, change.value)
		} else {
			merged = append(merged, member{change.name, change.quoted, mergePatch(nil, change.value)})
		}
	}
	parts := make([][]byte, len(merged))
	for i, m := range merged {
		parts[i] = slices.Concat(m.quoted, []byte(":"), m.value)
	}
	return slices.Concat([]byte("{"), bytes.Join(parts, []byte(",")), []byte("}"))
}

// members returns none for anything but an object. Valid JSON gives the decoder no error.
func members(object jsontext.Value) (all []member) {
	decoder := jsontext.NewDecoder(bytes.NewReader(object), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	next := func() jsontext.Value {
		value, _ := decoder.ReadValue()
		return value.Clone()
	}
	for start, _ := decoder.ReadToken(); start.Kind() == '{' && decoder.PeekKind() == '"'; {
		quoted := next()
		name, _ := jsontext.AppendUnquote(nil, quoted)
		all = append(all, member{string(name), quoted, next()})
	}
	return all
}
