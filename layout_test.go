package main

import (
	"go/parser"
	"go/token"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// Services and adapters know the domain and not each other, and only the wiring knows them all.
// The test parses the files itself, because the result of a test that runs `go list` is cached past changes.
func TestImportsPointOneWay(t *testing.T) {
	adapters := []string{"pkg/sqlite", "pkg/cassandra", "pkg/redis", "pkg/kafka", "pkg/memory"}
	isPart := func(unit string) bool { return strings.HasPrefix(unit, "services/") || slices.Contains(adapters, unit) }
	allowed := func(from, to string) bool {
		switch from {
		case to, "pkg/app":
			return true
		case "pkg/link":
			return to == "pkg/destination"
		case "pkg/drill": // It reads the servers itself, to check what the product left there.
			return !strings.HasPrefix(to, "services/")
		default:
			return !isPart(to) && (to != "pkg/app" && to != "pkg/config" || from == "pkg/cli")
		}
	}

	checked := 0
	visit := func(path string, _ fs.DirEntry, err error) error {
		if err != nil || !strings.HasSuffix(path, ".go") || strings.HasSuffix(path, "_test.go") {
			return err
		}
		file, err := parser.ParseFile(token.NewFileSet(), path, nil, parser.ImportsOnly)
		if err != nil {
			return err
		}
		for _, spec := range file.Imports {
			if imported, ours := strings.CutPrefix(strings.Trim(spec.Path.Value, `"`), "ginnel/"); ours {
				if checked++; !allowed(unitOf(path), unitOf(imported)) {
					t.Errorf("%s imports %s", path, imported)
				}
			}
		}
		return nil
	}
	for _, root := range []string{"pkg", "services"} {
		if err := filepath.WalkDir(root, visit); err != nil {
			t.Fatal(err)
		}
	}
	if checked == 0 {
		t.Error("found no imports to check")
	}
}

// unitOf returns the first two elements of a path: a package with those below it.
func unitOf(path string) string {
	elements := strings.Split(filepath.ToSlash(path), "/")
	return strings.Join(elements[:min(2, len(elements))], "/")
}
