package main

import (
	"io/fs"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"
)

var (
	fenced       = regexp.MustCompile("(?ms)^ *```.*?^ *```")
	heading      = regexp.MustCompile(`(?m)^#+ (.+)$`)
	notInAnchor  = regexp.MustCompile(`[^\pL\pN _-]`)
	relativeLink = regexp.MustCompile(`\]\(([^):]+)\)`)
	quotedPath   = regexp.MustCompile("`((?:pkg|services|schema|scripts|helm|k8s|\\.ci|\\.github)/[a-z0-9_./-]*)`")
	namedPage    = regexp.MustCompile(`\bdocs/[\w/-]+\.(?:md|png)(?:#[\w-]+)?`)
)

func TestEveryLinkAndNamedPageExists(t *testing.T) {
	checked := 0
	for name, text := range sourceFiles(t) {
		targets := namedPage.FindAllString(text, -1)
		if path.Ext(name) == ".md" {
			prose := fenced.ReplaceAllString(text, "")
			for _, match := range quotedPath.FindAllStringSubmatch(prose, -1) {
				targets = append(targets, match[1])
			}
			for _, match := range relativeLink.FindAllStringSubmatch(prose, -1) {
				if match[1][0] == '#' {
					match[1] = path.Base(name) + match[1]
				}
				targets = append(targets, path.Join(path.Dir(name), match[1]))
			}
		}
		for _, target := range targets {
			if checked++; !exists(target) {
				t.Errorf("%s names %s, which doesn't exist", name, target)
			}
		}
	}
	if checked == 0 {
		t.Error("found no links")
	}
}

func TestTheManualListsEveryPage(t *testing.T) {
	contents, err := os.ReadFile("docs/README.md")
	pages, _ := fs.Glob(os.DirFS("docs"), "*/*.md")
	if err != nil || len(pages) == 0 {
		t.Fatalf("found %d pages: %v", len(pages), err)
	}
	for _, page := range pages {
		if !strings.Contains(string(contents), "]("+page+")") {
			t.Errorf("docs/README.md doesn't list %s", page)
		}
	}
}

// sourceFiles reads the files at the top and in the project's own folders, and so no data or build output.
func sourceFiles(t *testing.T) map[string]string {
	t.Helper()
	folders := []string{".", ".ci", ".github", "docs", "helm", "k8s", "pkg", "schema", "scripts", "services"}
	files := map[string]string{}
	err := fs.WalkDir(os.DirFS("."), ".", func(name string, entry fs.DirEntry, err error) error {
		top, _, _ := strings.Cut(name, "/")
		switch {
		case err != nil:
			return err
		case entry.IsDir() && (!slices.Contains(folders, top) || entry.Name() == "node_modules"):
			return fs.SkipDir
		case !entry.Type().IsRegular() || name == "ginnel":
			return nil
		}
		text, err := os.ReadFile(name)
		files[name] = string(text)
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return files
}

// exists reports whether a file is there, with a heading that a git host would give the target's anchor.
func exists(target string) bool {
	name, anchor, _ := strings.Cut(target, "#")
	if _, err := os.Stat(name); err != nil || anchor == "" {
		return err == nil
	}
	text, err := os.ReadFile(name)
	return err == nil && slices.ContainsFunc(heading.FindAllStringSubmatch(fenced.ReplaceAllString(string(text), ""), -1), func(match []string) bool {
		return strings.ReplaceAll(notInAnchor.ReplaceAllString(strings.ToLower(match[1]), ""), " ", "-") == anchor
	})
}
