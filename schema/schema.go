// Package schema holds the numbered migrations of each storage engine. A released migration never changes.
package schema

import (
	"embed"
	"fmt"
	"path"
	"strings"
)

//go:embed sqlite/*.sql cassandra/*.cql
var files embed.FS

// Engine names a folder of migrations.
type Engine string

// The engines.
const (
	SQLite    Engine = "sqlite"
	Cassandra Engine = "cassandra"
)

// Migration takes a store from the version before its own.
type Migration struct {
	Version int
	Name    string
	Text    string
}

// Migrations returns an engine's migrations in order. Their versions are 1, 2, 3 and so on.
func Migrations(engine Engine) ([]Migration, error) {
	entries, err := files.ReadDir(string(engine))
	if err != nil {
		return nil, err
	}
	migrations := make([]Migration, len(entries))
	for i, entry := range entries {
		if !strings.HasPrefix(entry.Name(), fmt.Sprintf("%04d_", i+1)) {
			return nil, fmt.Errorf("migration %s should have the number %04d", entry.Name(), i+1)
		}
		text, err := files.ReadFile(path.Join(string(engine), entry.Name()))
		if err != nil {
			return nil, err
		}
		migrations[i] = Migration{Version: i + 1, Name: entry.Name(), Text: string(text)}
	}
	return migrations, nil
}
