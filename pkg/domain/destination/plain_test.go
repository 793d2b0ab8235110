package destination

import (
	"math/rand/v2"
	"strings"
	"testing"
)

func TestTheParserAcceptsWhateverIsPlain(t *testing.T) {
	rules, err := NewRules(nil, []string{"https://go.test", "http://127.0.0.1"})
	if err != nil {
		t.Fatal(err)
	}
	pieces := []string{
		"a", "go.test", "localhost", "xn--", "0x", "1", "-", ".", ".", "/", "/", "?", "#", "B", "@", ":", `\`, "%", "%2e", " ", "[", "é",
	}
	random := rand.New(rand.NewPCG(1, 61))
	plain := 0
	for range 50_000 {
		text := []string{"http://", "https://", "app://"}[random.IntN(3)]
		for range 1 + random.IntN(6) {
			text += pieces[random.IntN(len(pieces))]
		}
		if text = strings.TrimSpace(text); !rules.isPlain(text) {
			continue
		}
		plain++
		if got, err := rules.checkParsed(text); string(got) != text {
			t.Fatalf("%q is taken as plain, but the parser gives %q, %v", text, got, err)
		}
	}
	if plain < 1000 {
		t.Errorf("only %d were plain", plain)
	}
}
