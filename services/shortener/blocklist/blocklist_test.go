package blocklist

import (
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"ginnel/pkg/domain/destination"
)

const mixed = `# A list in every form
[Adblock Plus 2.0]
! a comment
127.0.0.1 localhost localhost.localdomain
::1 ip6-localhost
0.0.0.0 0.0.0.0
0.0.0.0	hosts.test  second.test # two on a line
Plain.Test.
*.wild.test
||adblock.test^
https://url.test/
bücher.test
203.0.113.9
2001:db8::9
https://shared.test/one/page
`

func write(t *testing.T, path, text string) {
	t.Helper()
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
}

func open(t *testing.T, text string) (list *List, path string) {
	t.Helper()
	path = filepath.Join(t.TempDir(), "list")
	write(t, path, text)
	list, err := Open([]string{path}, slog.New(slog.DiscardHandler), nil)
	if err != nil {
		t.Fatal(err)
	}
	return list, path
}

func wantBlocked(t *testing.T, list *List, want bool, urls ...destination.URL) {
	t.Helper()
	for _, url := range urls {
		if _, got := list.Blocks(url); got != want {
			t.Errorf("%s: blocked is %v", url, got)
		}
	}
}

func TestEveryFormAndSpellingOfAHostIsBlocked(t *testing.T) {
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(mixed)
	for _, text := range []string{mixed, "\ufeff" + strings.ReplaceAll(mixed, "\n", "\r\n"), wide} {
		list, _ := open(t, text)
		wantBlocked(t, list, true,
			"https://hosts.test", "http://a.b.SECOND.test.:8080/x", "https://pl%61in.test/", `https:///plain.test\x`, "https://a.wild.test",
			"https://adblock.test?x", "https://url.test/x", "https://xn--bcher-kva.test/", "myapp://plain.test/x",
			"http://203.0.113.9/", "http://0xcb007109/", "http://[::ffff:203.0.113.9]/", "http://[2001:DB8:0::9]/")
		wantBlocked(t, list, false,
			"https://notplain.test/", "https://plain.test.example/", "https://example.com/plain.test", "https://shared.test/",
			"http://localhost/", "mailto:a@example.com")
	}
}

func TestAChangeIsReadOnceItIsWholeAndSound(t *testing.T) {
	list, path := open(t, "old.test\n")
	for _, spoil := range []func(){
		func() { write(t, path, "<!doctype html>\n<h1>Not Found</h1>\n") },
		func() { os.Remove(path) },
	} {
		spoil()
		list.poll()
		list.poll()
		wantBlocked(t, list, true, "https://old.test")
	}
	write(t, path, "new.test\n")
	list.poll()
	wantBlocked(t, list, true, "https://old.test")
	list.poll()
	wantBlocked(t, list, false, "https://old.test")
	wantBlocked(t, list, true, "https://new.test")
}

func TestAFileThatIsNoListIsRefusedWithTheCause(t *testing.T) {
	for text, want := range map[string]string{
		"a.test\nhost,date\nb.test,2026\n":             "line 2",
		"a.test\n" + strings.Repeat("x", maxLineBytes): "line 2 is over",
	} {
		if _, err := parse(strings.NewReader(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
