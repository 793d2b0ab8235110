package web

import (
	"net/url"
	"strconv"
	"strings"

	"ginnel/pkg/api"
)

// FormText reads a field of a form for a patch: absent if it wasn't sent, and null if it is empty.
func FormText(form url.Values, name string) api.Optional[string] {
	return api.Optional[string]{Present: form.Has(name), Null: form.Has(name) && form.Get(name) == "", Value: form.Get(name)}
}

// FormValue is a value that was made from a field of a form, or absent if the field wasn't sent.
func FormValue[T any](form url.Values, name string, value T) api.Optional[T] {
	if !form.Has(name) {
		return api.Optional[T]{}
	}
	return api.Set(value)
}

// FormNumber is FormText for a whole number. It reports whether the field holds nothing else.
func FormNumber(form url.Values, name string) (number api.Optional[int64], ok bool) {
	text := strings.TrimSpace(form.Get(name))
	if text == "" {
		return api.Optional[int64]{Present: form.Has(name), Null: form.Has(name)}, true
	}
	value, err := strconv.ParseInt(text, 10, 64)
	return api.Set(value), err == nil
}
