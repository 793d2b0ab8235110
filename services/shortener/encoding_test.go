package shortener

import (
	"strings"
	"testing"
)

func TestAFileInAnotherEncodingStoresNothingUntilThatIsNamed(t *testing.T) {
	c := start(t)
	// The byte that isn't UTF-8 comes after sound rows, and past all that the reader looks at first.
	file := "key,url,title,note\n" + strings.Repeat("a,https://example.com/a,,"+strings.Repeat("x", 10_000)+"\n", 400) +
		"b,https://example.com/b,Caf\xe9,\n"
	c.call("POST /import", file).fails(400, "line 402 is not UTF-8 text")
	c.call("POST /import?encoding=ansi", file).fails(400, "must name an encoding")
	c.importFile("&encoding=windows-1252", file).counts(2, 399, 0)
	equal(t, "the title", c.stored("b").Title, "Café")
}
