package linkfile_test

import (
	"strings"
	"testing"

	"ginnel/pkg/api/linkfile"
	"ginnel/pkg/domain/link"
)

func TestARecordWithAnEndlessListIsABadRow(t *testing.T) {
	for name, file := range map[string]func(repeats int) string{
		"CSV": func(n int) string { return "url,tags\nhttps://example.com/," + strings.Repeat("a|", n) + "a\n" },
		"JSON": func(n int) string {
			return `{"url":"https://example.com/","tags":[` + strings.Repeat(`"a",`, n) + `"a"]}`
		},
	} {
		for repeats, refused := range map[int]bool{link.MaxListItems - 1: false, link.MaxListItems: true} {
			_, records := read(t, file(repeats), linkfile.Options{})
			if got := records[0]; strings.Contains(got.Problem, "over 256 tags") != refused || (got.Row == nil) != refused {
				t.Errorf("%s with %d tags: %q", name, repeats+1, got.Problem)
			}
		}
	}
}
