package sqlite

import (
	"fmt"
	"slices"
	"time"

	json "github.com/go-json-experiment/json/v1"

	"ginnel/pkg/domain/link"
)

// enum stores each of a few words as its place in the list. The places are part of the format: only append.
type enum[T ~string] []T

func kinds() enum[link.Kind] { return enum[link.Kind]{link.KindGenerated, link.KindAlias} }

func statuses() enum[link.Status] {
	return enum[link.Status]{
		link.StatusActive, link.StatusExpired, link.StatusDeleted, link.StatusReclaimable, link.StatusReclaimed, link.StatusArchived,
	}
}

func changes() enum[link.EventType] {
	return enum[link.EventType]{
		link.EventCreated, link.EventUpdated, link.EventDeleted, link.EventExpiring, link.EventExpired, link.EventReclaimed,
	}
}

func tasks() enum[link.Task] {
	return enum[link.Task]{link.TaskAnnounce, link.TaskWarn, link.TaskStep, link.TaskErase, link.TaskAnnounceTakedown}
}

// unsetCode stands for the empty word.
const unsetCode = -1

func (e enum[T]) code(word T) (int64, error) {
	place := slices.Index(e, word)
	if place == unsetCode && word != "" {
		return 0, fmt.Errorf("the store has no code for the %T %q", word, string(word))
	}
	return int64(place), nil
}

func (e enum[T]) word(code int64) (word T, err error) {
	if code < unsetCode || code >= int64(len(e)) {
		return word, fmt.Errorf("%d is not the code of a %T", code, word)
	}
	if code != unsetCode {
		word = e[code]
	}
	return word, nil
}

// millis is a time as a column: NULL for the zero time.
func millis(t time.Time) any {
	if t.IsZero() {
		return nil
	}
	return t.UnixMilli()
}

// timeColumn scans what millis writes.
type timeColumn struct{ into *time.Time }

func (c timeColumn) Scan(value any) error {
	switch value := value.(type) {
	case nil:
		*c.into = time.Time{}
	case int64:
		*c.into = time.UnixMilli(value).UTC()
	default:
		return fmt.Errorf("a %T is not a time", value)
	}
	return nil
}

// fixedColumn scans an identifier or a hash into the array that it is a slice of.
type fixedColumn []byte

func (c fixedColumn) Scan(value any) error {
	bytes, _ := value.([]byte)
	if len(bytes) != len(c) {
		return fmt.Errorf("found %d bytes where %d belong", len(bytes), len(c))
	}
	copy(c, bytes)
	return nil
}

// listText is a list of words as a column: a JSON array, or empty for none.
func listText[T ~string](words []T) string {
	if len(words) == 0 {
		return ""
	}
	text, _ := json.Marshal(words) // Strings always marshal.
	return string(text)
}

// listColumn scans what listText writes.
type listColumn[T ~string] struct{ into *[]T }

func (c listColumn[T]) Scan(value any) error {
	text, ok := value.(string)
	if !ok {
		return fmt.Errorf("a %T is not a list", value)
	}
	if *c.into = nil; text == "" {
		return nil
	}
	return json.Unmarshal([]byte(text), c.into)
}
