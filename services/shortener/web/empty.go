package web

import (
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"ginnel/pkg/domain/link"
)

// EmptyValue refuses a value that is given but empty. Taking it as left out would let an unset variable in a
// script select more than was meant.
func EmptyValue(name string) error {
	return link.Invalidf(name, "is empty; give it a value, or leave it out")
}

// NoEmptyText makes Decode refuse "" and null for every plain string. It is for a body that selects links.
func NoEmptyText() json.Options {
	return json.WithUnmarshalers(json.UnmarshalFromFunc(func(decoder *jsontext.Decoder, text *string) error {
		value, err := decoder.ReadValue()
		if err != nil {
			return err
		}
		switch name := fieldName(decoder.StackPointer()); {
		case json.Unmarshal(value, text) != nil:
			return link.Invalidf(name, "must be a string")
		case *text == "":
			return EmptyValue(name)
		}
		return nil
	}))
}
