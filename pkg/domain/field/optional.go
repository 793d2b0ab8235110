package field

import (
	jsonv2 "github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	json "github.com/go-json-experiment/json/v1"
)

// Optional is a field of a merge patch: absent (the zero value), null, or a value.
type Optional[T any] struct {
	Present bool
	Null    bool
	// Value is zero when the field is absent or null.
	Value T
}

// Member is a pointer to an Optional of any type.
type Member interface {
	// Parts returns pointers to Present, Null and Value.
	Parts() (present, null *bool, value any)
}

// Parts implements Member.
func (o *Optional[T]) Parts() (present, null *bool, value any) { return &o.Present, &o.Null, &o.Value }

// HasValue reports whether the field is neither absent nor null.
func (o Optional[T]) HasValue() bool { return o.Present && !o.Null }

// IsZero makes omitzero leave an absent field out.
func (o Optional[T]) IsZero() bool { return !o.Present }

// MarshalJSON writes the value or null.
func (o Optional[T]) MarshalJSON() ([]byte, error) {
	if o.Null {
		return []byte("null"), nil
	}
	return json.Marshal(o.Value)
}

// UnmarshalJSONFrom reads the value or null, as strictly as the document around it.
func (o *Optional[T]) UnmarshalJSONFrom(decoder *jsontext.Decoder) error {
	*o = Optional[T]{Present: true, Null: decoder.PeekKind() == 'n'}
	if o.Null {
		return decoder.SkipValue()
	}
	return jsonv2.UnmarshalDecode(decoder, &o.Value)
}
