package cli

import (
	"strings"
	"testing"
)

func TestControlCharactersAreSpelledOutHoweverTheTextIsCut(t *testing.T) {
	const text, want = "é日\x1b[2J\u009b\x7f\u202e\xff\ta\rb\r\n", `é日\u001b[2J\u009b\u007f\u202e` + "\ufffd\ta" + `\u000db` + "\r\n"
	for cut := range len(text) {
		var got strings.Builder
		w := &inertWriter{to: &got}
		for _, part := range []string{text[:cut], text[cut:]} {
			if n, err := w.Write([]byte(part)); n != len(part) || err != nil {
				t.Fatal(n, err)
			}
		}
		if got.String() != want {
			t.Errorf("cut at %d: got %q, want %q", cut, &got, want)
		}
	}
}

func TestACellCannotForgeARow(t *testing.T) {
	var got strings.Builder
	if err := printTable(&got, []string{"title", "a\nurl\tb"}); err != nil || got.String() != `title  a\u000aurl\u0009b`+"\n" {
		t.Errorf("got %q, %v", &got, err)
	}
}
