package config

import (
	"cmp"
	"flag"
	"fmt"
	"os"
	"strings"
	"testing"
)

var update = flag.Bool("update", false, "rewrite the tables in docs/reference/configuration.md")

func TestTheManualListsEverySetting(t *testing.T) {
	const (
		path   = "../../docs/reference/configuration.md"
		marker = "<!-- The rest is written by: go test ./pkg/config -update -->\n"
	)
	page, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	introduction, _, _ := strings.Cut(string(page), marker)
	var want strings.Builder
	want.WriteString(introduction + marker)
	for _, g := range append(groups(&Config{}), clientGroup(&Client{})) {
		fmt.Fprintf(&want, "\n## %s\n\n| Variable | Default | Meaning |\n|---|---|---|\n", g.title)
		for _, s := range g.settings {
			name, fallback, usage := "`"+s.variable()+"`", cmp.Or(s.unset, "none"), s.usage
			if s.fallback != "" {
				fallback = "`" + s.fallback + "`"
			}
			if s.secret {
				name += " (or `_FILE`)"
			} else if s.example != "" {
				usage += ". Example: `" + s.example + "`"
			}
			fmt.Fprintf(&want, "| %s | %s | %s |\n", name, fallback, usage)
		}
	}
	if *update {
		if err := os.WriteFile(path, []byte(want.String()), 0o644); err != nil {
			t.Fatal(err)
		}
	} else if string(page) != want.String() {
		t.Error("docs/reference/configuration.md is out of date: run go test ./pkg/config -update")
	}
}
