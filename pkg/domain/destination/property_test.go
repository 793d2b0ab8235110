package destination_test

import (
	"math/rand/v2"
	"strings"
	"testing"

	"ginnel/pkg/domain/destination"
)

const samples = 5000

// checkInvariants holds for any input, and reports whether it was accepted.
func checkInvariants(t *testing.T, rules *destination.Rules, raw string) bool {
	t.Helper()
	checked, err := rules.Check(raw)
	if err != nil {
		return false
	}
	text := string(checked)
	unprintable := strings.ContainsFunc(text, func(r rune) bool { return r <= ' ' || r > '~' })
	if unprintable || len(text) > destination.MaxBytes {
		t.Fatalf("Check(%q) = %q, which is not safe in a header", raw, text)
	}
	if scheme, _, _ := strings.Cut(text, ":"); scheme != "http" && scheme != "https" && scheme != "app" {
		t.Fatalf("Check(%q) = %q, whose scheme is not allowed", raw, text)
	}
	if again, err := rules.Check(text); again != checked {
		t.Fatalf("Check(%q) = %q, but checking that gives %q, %v", raw, text, again, err)
	}
	return true
}

func TestAcceptedURLsAreSafeAndStable(t *testing.T) {
	rules := newRules(t, []string{"app"}, "https://go.example.org")
	starts := []string{"https://example.com/", "http://", "HTTP:", "app:", "app://", "example.com", "//", ""}
	pieces := []string{
		"a", "B", "1", "0x", ".", "..", "/", `\`, "?", "#", "@", ":", "%", "%2e", "%0a", "[", "]", "[::1]", "-", "_", "^", " ", "\t",
		"\r\n", "\x00", "\x7f", "\xff", "é", "ß", "。", "\u00a0", "\u00ad", "\u202e", "😀", "xn--", "go.example.org", "javascript:",
	}
	random := rand.New(rand.NewPCG(1, 1))
	accepted := 0
	for range samples {
		raw := starts[random.IntN(len(starts))]
		for range random.IntN(8) {
			raw += pieces[random.IntN(len(pieces))]
		}
		if checkInvariants(t, rules, raw) {
			accepted++
		}
	}
	if accepted < samples/4 {
		t.Errorf("only %d of %d samples were accepted", accepted, samples)
	}
}

func TestAnyPrintableTailIsKept(t *testing.T) {
	rules := newRules(t, nil)
	random := rand.New(rand.NewPCG(2, 2))
	for range samples {
		tail := make([]byte, random.IntN(40))
		for i := range tail {
			tail[i] = byte(' ' + random.IntN('~'-' '+1))
		}
		raw := "https://Example.com/" + string(tail)
		if got, err := rules.Check(raw); string(got) != strings.ReplaceAll(strings.TrimRight(raw, " "), " ", "%20") {
			t.Fatalf("Check(%q) = %q, %v", raw, got, err)
		}
	}
}

func FuzzCheck(f *testing.F) {
	for _, seed := range []string{"https://café.example/a b?c#d", "example.com:8443", "app:a #", "app://h/./", `http://[::1]\a`, "http://0x7f.1"} {
		f.Add(seed)
	}
	rules := newRules(f, []string{"app"}, "https://go.example.org")
	f.Fuzz(func(t *testing.T, raw string) { checkInvariants(t, rules, raw) })
}
