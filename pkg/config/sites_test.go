package config

import (
	"strings"
	"testing"
)

func TestATargetThatLeadsBackToItselfIsRefused(t *testing.T) {
	for flag, refusal := range map[string]string{
		"--root-targets=https://a.example":                                    "leads back",
		"--root-targets=http://A.example/?from=root":                          "leads back",
		"--root-targets=b.example=https://b.example/s":                        "leads back",
		"--root-targets=https://b.example/s/,b.example=https://a.example/":    "leads back",
		"--unknown-targets=https://a.example/missing":                         "short link",
		"--root-targets=https://b.example/s/,b.example=https://b.example/":    "",
		"--unknown-targets=https://a.example/,b.example=https://a.example/-/": "",
	} {
		c, err := Load(parsedFlags(t, "--base-url=https://a.example", "--domains=https://b.example/s", flag), nil)
		if err == nil {
			_, _, err = c.PublicSites(":8080")
		}
		if (err == nil) != (refusal == "") || (err != nil && !strings.Contains(err.Error(), refusal)) {
			t.Errorf("%s: got %v, want %q", flag, err, refusal)
		}
	}
}

func TestATargetOnWWWMakesThatAnotherSite(t *testing.T) {
	c, err := Load(parsedFlags(t, "--base-url=https://a.example", "--domains=b.example", "--root-targets=WWW.a.example"), nil)
	if err != nil {
		t.Fatal(err)
	}
	_, rules, err := c.PublicSites(":8080")
	if err != nil {
		t.Fatal(err)
	}
	for url, allowed := range map[string]bool{"https://www.a.example/pricing": true, "https://www.b.example/pricing": false} {
		if _, err := rules.Check(url); (err == nil) != allowed {
			t.Errorf("%s: %v", url, err)
		}
	}
}
