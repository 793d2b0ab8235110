package linkfile

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"
)

// maxWrapperDepth bounds the objects around a list of links. Shlink has two.
const maxWrapperDepth = 8

func isListName(name string) bool {
	switch fold(name) {
	case "data", "links", "shorturls", "shortlinks", "urls", "items", "results", "records", "rows":
		return true
	}
	return false
}

// wrapsList reports whether a valid object is an API's answer, not a link.
func wrapsList(object string) bool {
	for name, value := range members(object) {
		if isListName(name) && (value[0] == '[' || value[0] == '{' && holdsArray(value)) {
			return true
		}
	}
	return false
}

func holdsArray(object string) bool {
	for _, value := range members(object) {
		if value[0] == '[' {
			return true
		}
	}
	return false
}

// jsonDocument reads arrays of links, bare or wrapped in objects. Documents may follow each other,
// as saved pages of an API do. A json.Decoder would neither bound a value nor tell its line.
type jsonDocument struct {
	src      *source
	objects  *objectReader
	warnings *[]string
	depth    int // of wrapping objects
	inList   bool
	sawList  bool // in the current document
	records  int64
	total    int64 // that the wrapper claims
}

func (j *jsonDocument) next(d *draft) error {
	for {
		w, err := j.token()
		if errors.Is(err, io.EOF) {
			return j.finish()
		} else if err != nil {
			return err
		}
		switch {
		case j.inList && w[0] == ']':
			j.inList = false
			j.src.advance(1)
		case j.inList, j.depth == 0 && isLoneLink(w):
			return j.readRecord(d, w)
		case j.depth == 0:
			j.sawList = false
			err = j.enter(w)
		case w[0] == '}':
			err = j.leave()
		default:
			err = j.readMember(w)
		}
		if err != nil {
			return err
		}
	}
}

// isLoneLink recognises a link outside any array, as jq prints them.
func isLoneLink(window []byte) bool {
	size := valueEnd(window)
	return window[0] == '{' && size > 0 && json.Valid(window[:size]) && !wrapsList(string(window[:size]))
}

// token skips white space, separators and code fences, and returns the window after them.
func (j *jsonDocument) token() ([]byte, error) {
	for {
		w, err := j.src.window()
		if err != nil {
			return nil, err
		}
		n := 0
		for n < len(w) && (w[n] <= ' ' || w[n] == ',' || w[n] == ':') {
			n++
		}
		if n == 0 && (w[0] == '`' || w[0] == '/') {
			if line, size := firstLine(w); isComment(string(line)) {
				n = size
			}
		}
		if n == 0 {
			return w, nil
		}
		j.src.advance(n)
	}
}

// value returns the value that starts the window. Past one that doesn't end, nothing can be trusted.
func (j *jsonDocument) value(w []byte) ([]byte, error) {
	switch size := valueEnd(w); {
	case size == 0:
		return nil, j.unexpected(w)
	case size > MaxRecordBytes, size < 0 && len(w) == windowBytes:
		return nil, fmt.Errorf("%w: line %d: %s, or has an unclosed quote or bracket", ErrUnreadable, j.src.line, oversize())
	case size < 0:
		return nil, fmt.Errorf("%w: the JSON value on line %d has an unclosed quote or bracket", ErrIncomplete, j.src.line)
	default:
		return w[:size], nil
	}
}

func (j *jsonDocument) unexpected(w []byte) error {
	line, _ := firstLine(w)
	return fmt.Errorf("%w: line %d is not valid JSON at %s", ErrUnreadable, j.src.line, quoted(string(line)))
}

func (j *jsonDocument) readRecord(d *draft, w []byte) error {
	value, err := j.value(w)
	if err != nil {
		return err
	}
	d.Line = j.src.line
	d.raw, d.Problem = j.src.decode(value)
	j.src.advance(len(value))
	j.records++
	j.objects.read(d)
	return nil
}

// enter steps into the object, or the array of links, that starts the window.
func (j *jsonDocument) enter(w []byte) error {
	switch {
	case w[0] == '[':
		j.inList, j.sawList = true, true
	case w[0] == '{' && j.depth < maxWrapperDepth:
		j.depth++
	default:
		return j.unexpected(w)
	}
	j.src.advance(1)
	return nil
}

func (j *jsonDocument) leave() error {
	if j.depth--; j.depth == 0 && !j.sawList {
		return fmt.Errorf(`%w: the JSON object that ends on line %d is not a valid link, `+
			`and has no array of links under a name such as "data" or "links"`, ErrUnreadable, j.src.line)
	}
	j.src.advance(1)
	return nil
}

// readMember enters or skips one member of a wrapper.
func (j *jsonDocument) readMember(w []byte) error {
	if w[0] != '"' {
		return j.unexpected(w)
	}
	value, err := j.value(w)
	if err != nil {
		return err
	}
	name := strings.Trim(string(value), `"`)
	j.src.advance(len(value))
	if w, err = j.token(); errors.Is(err, io.EOF) {
		return j.finish()
	} else if err != nil {
		return err
	}
	if w[0] == '{' || w[0] == '[' && isListName(name) {
		return j.enter(w)
	}
	if value, err = j.value(w); err != nil {
		return err
	}
	if total, err := parseDigits(string(value)); err == nil && (name == "total" || name == "totalItems") {
		j.total = total
	}
	j.src.advance(len(value))
	return nil
}

func (j *jsonDocument) finish() error {
	switch {
	case j.inList || j.depth > 0:
		return fmt.Errorf("%w: its JSON stops on line %d with a bracket still open", ErrIncomplete, j.src.line)
	case j.total > j.records:
		*j.warnings = append(*j.warnings, fmt.Sprintf(
			"the file says that there are %d links but holds %d; import the other pages too", j.total, j.records))
	}
	return io.EOF
}
