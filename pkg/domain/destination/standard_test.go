package destination

import (
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"strings"
	"testing"
)

// standardCase is an entry of urltestdata.json, from web-platform-tests.
type standardCase struct {
	Input, Href, Username, Password string
	Base                            *string
	Failure                         bool
}

// absoluteCases returns the cases whose result doesn't depend on a base URL.
func absoluteCases(t *testing.T) []standardCase {
	t.Helper()
	data, err := os.ReadFile("../../../../shared/data/urltestdata.json")
	if errors.Is(err, fs.ErrNotExist) {
		t.Skip("urltestdata.json is not in ../shared/data beside the repository")
	}
	var entries []json.RawMessage
	if err = errors.Join(err, json.Unmarshal(data, &entries)); err != nil {
		t.Fatal(err)
	}
	var cases []standardCase
	for _, entry := range entries {
		if entry[0] == '"' {
			continue // A comment.
		}
		var test standardCase
		if err := json.Unmarshal(entry, &test); err != nil {
			t.Fatal(err)
		}
		prefix := schemePrefix.FindString(standardText(test.Input))
		if prefix != "" && (test.Base == nil || strings.HasPrefix(standardText(test.Input), prefix+"//")) {
			cases = append(cases, test)
		}
	}
	return cases
}

func standardText(input string) string {
	return lineBreaks.Replace(strings.TrimFunc(input, isPadding))
}

func TestURLStandardCases(t *testing.T) {
	checked := 0
	for _, test := range absoluteCases(t) {
		scheme, _, _ := strings.Cut(standardText(test.Input), ":")
		rules, err := NewRules([]string{scheme}, nil)
		if err != nil {
			continue // A scheme that can never be allowed.
		}
		checked++
		want := test.location()
		if got, err := rules.Check(test.Input); got != want {
			t.Errorf("Check(%+q) = %q, %v; want %q", test.Input, got, err, want)
		}
		if want == "" {
			continue
		}
		if visited, err := parse(string(want)); err != nil || URL(visited.Href(false)) != URL(test.Href).Escaped() {
			t.Errorf("%+q is read as %v, %v; a browser reads %q", want, visited, err, test.Href)
		}
	}
	t.Logf("checked %d cases", checked)
	if checked < 400 {
		t.Errorf("only %d cases were checked", checked)
	}
}

// location is what Check should return: empty for a refusal.
func (c standardCase) location() URL {
	if c.Failure || c.Username != "" || c.Password != "" {
		return ""
	}
	if text := strings.TrimFunc(c.Input, isPadding); isVerbatim(text) {
		return URL(text).Escaped()
	}
	return URL(c.Href).Escaped()
}
