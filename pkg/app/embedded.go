package app

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"path/filepath"
	"time"

	"ginnel/pkg/audit"
	"ginnel/pkg/clock"
	"ginnel/pkg/config"
	"ginnel/pkg/jobs"
	"ginnel/pkg/link"
	"ginnel/pkg/linkcache"
	"ginnel/pkg/memory"
	"ginnel/pkg/spool"
	"ginnel/pkg/sqlite"
)

// embeddedFreshFor can be long because this process makes every write, and puts each in its cache.
// It is the bound on an old answer after a fault, as in a cluster.
const embeddedFreshFor = 5 * time.Minute

func (s *Server) openEmbedded(ctx context.Context) (*backend, error) {
	db, err := sqlite.Open(ctx, sqlite.Options{Dir: s.settings.DataDir, Clock: s.clock, Logger: s.logger, Monitor: s.monitor})
	if err != nil {
		return nil, err
	}
	s.parts.onStop(db.Close)
	secrets := s.settings.Secrets
	if len(secrets) == 0 {
		kept, err := db.Secret(ctx)
		if err != nil {
			return nil, fmt.Errorf("reading the install's secret: %w", err)
		}
		secrets = []config.Secret{config.Secret(kept)}
	}
	clicks, err := spool.Open(s.spoolOptions())
	if err != nil {
		return nil, err
	}
	s.parts.onStop(clicks.Close)

	cache := linkcache.New(linkcache.Options{MaxBytes: s.settings.CacheBytes, FreshFor: embeddedFreshFor})
	// Whichever services run, this process makes every write, so it must be the one to tell webhooks of them.
	events := memory.NewEvents()
	events.Expect(jobs.Group)
	return &backend{
		store: db.Links(), schedule: db.Schedule(), accounts: db.Accounts(), plans: db.Plans(), stats: db.Stats(),
		limiter: memory.NewLimiter(clock.System{}), secrets: secrets,
		storedKeys: db.Keys(), hotKeys: memory.NewHotKeys(), stops: db.Keys(),
		writeCache: cache, processCache: cache,
		journal: db.Journal(), queues: db.Queues(), webhooks: db.Webhooks(),
		publisher: events, jobEvents: events,
		clickSink: clicks, clickLog: clicks,
		regionHealth: func(context.Context) error { return nil },
	}, nil
}

func (s *Server) spoolOptions() spool.Options {
	return spool.Options{
		Dir: filepath.Join(s.settings.DataDir, "spool"), MaxBytes: s.settings.SpoolBytes,
		Region: s.settings.Region, Logger: s.logger, Registry: s.registry,
	}
}

// makeFirstKey returns a new admin key if the built-in account has never had one, and otherwise nothing.
func makeFirstKey(ctx context.Context, accounts link.Accounts, now time.Time) (link.Token, error) {
	keys, err := accounts.ListAPIKeys(ctx, link.AdminAccountID())
	if err != nil || len(keys) > 0 {
		return "", err
	}
	return addAdminKey(ctx, accounts, "first admin key", now)
}

func addAdminKey(ctx context.Context, accounts link.Accounts, name string, now time.Time) (link.Token, error) {
	key, token := link.NewAPIKey(link.AdminAccountID(), name, []link.Scope{link.ScopeAdmin}, now)
	if err := accounts.PutAPIKey(ctx, key); err != nil {
		return "", fmt.Errorf("storing an admin key: %w", err)
	}
	return token, nil
}

// RecoverAdminKey adds an admin key to an embedded install, whether or not its server runs.
func RecoverAdminKey(ctx context.Context, settings *config.Config) (token link.Token, err error) {
	if settings.IsCluster() {
		return "", errors.New("a cluster's admin key is GINNEL_ADMIN_KEY: set a new one and restart the shorteners")
	}
	db, err := sqlite.Open(ctx, sqlite.Options{Dir: settings.DataDir, Shared: true})
	if err != nil {
		return "", err
	}
	defer func() { err = errors.Join(err, db.Close()) }()
	if token, err = addAdminKey(ctx, db.Accounts(), "recovered admin key", time.Now()); err == nil {
		audit.NewTrail(db.Journal(), slog.New(slog.DiscardHandler), nil).Record(ctx, audit.Record{
			ID: link.NewEntryID(), At: link.Instant(time.Now()), Actor: audit.Actor{Name: "ginnel keys recover"},
			Action: audit.KeyCreated, Account: link.AdminAccountID(),
		})
	}
	return token, err
}
