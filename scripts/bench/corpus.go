//go:build linux

package main

import (
	"context"
	"fmt"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"ginnel/pkg/adapter/sqlite"
	"ginnel/pkg/domain/destination"
	"ginnel/pkg/domain/link"
)

// corpus is a count of links, numbered from 0. Go, SQL and wrk's Lua each work out a link's key from its number.
type corpus int

const (
	small   corpus = 100_000
	million corpus = 1_000_000
	large   corpus = 10_000_000

	alphabet = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz"
	keySpace = 3_521_614_606_208

	urlFormat = "https://example.com/articles/%d?utm_source=newsletter&utm_medium=email"
)

// stride spreads the keys over the whole space. Being odd keeps their last characters varied.
func (c corpus) stride() int { return (keySpace/int(c) - 1) | 1 }

func (c corpus) key(n int) link.Key {
	var key [link.GeneratedKeyLength]byte
	for i, rest := len(key)-1, n*c.stride(); i >= 0; i, rest = i-1, rest/len(alphabet) {
		key[i] = alphabet[rest%len(alphabet)]
	}
	return link.Key(key[:])
}

func urlOf(n int) destination.URL { return destination.URL(fmt.Sprintf(urlFormat, n)) }

func (c corpus) target(n int) link.Target {
	return link.Target{
		Ref: link.Ref{Key: c.key(n)}, ID: link.ID([]byte(fmt.Sprintf("%016d", n))), Owner: link.AdminAccountID(), Kind: link.KindGenerated,
		Version: 1, URL: urlOf(n), UpdatedAt: link.Instant(time.Now()), EndsAt: link.Instant(time.Now().AddDate(5, 0, 0)),
	}
}

// folder returns a data folder with a corpus in it. The rows are written by sqlite3, in the order of every index,
// since ten million creates would take most of an hour. No benchmark here searches, so they are left out of the
// search index, which the server would otherwise build while it is measured.
func (b *bench) folder(ctx context.Context, c corpus) (string, error) {
	if dir, made := b.seeded[c]; made {
		return dir, nil
	}
	dir := filepath.Join(b.dir, strconv.Itoa(int(c)))
	db, err := sqlite.Open(ctx, sqlite.Options{Dir: dir})
	if err != nil {
		return "", err
	}
	if err := db.Close(); err != nil {
		return "", err
	}
	var characters []string
	for place := keySpace / len(alphabet); place > 0; place /= len(alphabet) {
		characters = append(characters, fmt.Sprintf("substr('%s', value * %d / %d %% 62 + 1, 1)", alphabet, c.stride(), place))
	}
	owner, now := link.AdminAccountID(), time.Now()
	b.seeded[c] = dir
	return dir, runSQL(ctx, dir, fmt.Sprintf(`
		INSERT INTO links (key, domain, id, owner, kind, status, version, change, created_at, updated_at, expires_at,
			imported_clicks, reuse_hash, title, url, tags, metadata)
		SELECT %s, '', CAST(printf('%%016d', value) AS BLOB), x'%[2]x', 0, 0, 1, 0, %[3]d, %[3]d, %[4]d,
			0, value * (4294967295 / %[5]d) - 2147483648, '', printf('%[6]s', value), '', '' FROM generate_series(0, %[5]d - 1);
		INSERT INTO wakeups SELECT id, version, 1, expires_at, key, domain FROM links;
		UPDATE search_progress SET indexed_through = %[5]d;
		INSERT INTO active_counts VALUES (x'%[2]x', %[5]d);`,
		strings.Join(characters, " || "), owner[:], now.UnixMilli(), now.AddDate(5, 0, 0).UnixMilli(), c, urlFormat))
}

// expire makes some links, spread over the corpus, due to be moved to "expired".
func (c corpus) expire(ctx context.Context, dir string, count int) error {
	return runSQL(ctx, dir, fmt.Sprintf(`
		UPDATE links SET expires_at = %[1]d - abs(random() %% 60000) WHERE row IN (SELECT value FROM generate_series(2, %[2]d, %[3]d));
		DELETE FROM search_changes;
		INSERT INTO wakeups SELECT id, version, 2, expires_at, key, domain FROM generate_series(2, %[2]d, %[3]d) JOIN links ON row = value;`,
		time.Now().UnixMilli(), c, int(c)/count))
}

func runSQL(ctx context.Context, dir, statements string) error {
	output, err := exec.CommandContext(ctx, "sqlite3", "-bail", filepath.Join(dir, "ginnel.db"),
		"PRAGMA journal_mode = OFF; PRAGMA cache_size = -500000; BEGIN;"+statements+"COMMIT; PRAGMA journal_mode = WAL;").CombinedOutput()
	if err != nil {
		return fmt.Errorf("sqlite3: %w: %s", err, output)
	}
	return nil
}
