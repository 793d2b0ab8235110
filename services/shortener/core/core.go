// Package core holds the shortener's rules: who may do what, what is valid, and how links, accounts and
// keys change. It knows nothing of HTTP, so that every way in shares them.
//
// Methods take the Caller that Authenticate returned and check its rights themselves. Their errors have a
// link.ErrorKind and a message fit for that caller.
package core

import (
	"log/slog"
	"time"

	"golang.org/x/sync/errgroup"

	"ginnel/pkg/domain/audit"
	"ginnel/pkg/domain/destination"
	"ginnel/pkg/domain/identity"
	"ginnel/pkg/domain/keypool"
	"ginnel/pkg/domain/link"
	"ginnel/pkg/domain/memo"
	"ginnel/pkg/domain/review"
	"ginnel/pkg/domain/stats"
	"ginnel/pkg/domain/webhook"
	"ginnel/pkg/part/change"
	"ginnel/pkg/part/password"
	"ginnel/pkg/platform/clock"
	"ginnel/services/shortener/blocklist"
)

const (
	// maxWrites bounds the requests that write at once: enough to fill a group commit, or to hide a
	// cluster's latency at thousands of creates a second.
	maxWrites = 512
	// writePatience is how long a request waits for its turn to write before it is told to come back.
	writePatience = 500 * time.Millisecond
	// maxParallel bounds the calls to the store that one batch or bulk change makes at once.
	maxParallel = 16
)

// Options are what the rules need.
type Options struct {
	Store     link.Store
	Accounts  identity.Accounts
	Plans     link.Plans
	Memos     memo.Store
	Webhooks  webhook.Store
	Writer    *change.Writer
	Keys      keypool.Supply
	Totals    link.ClickTotals
	Reports   *stats.Reporter
	Eraser    link.ClickEraser
	Limiter   identity.Limiter
	Pool      keypool.Admin
	Audit     *audit.Trail
	Review    *review.Queue
	Passwords *password.Hasher

	Sites        *link.Sites
	Destinations *destination.Rules
	// Blocklist may be nil.
	Blocklist *blocklist.List
	// WebhookTargets says which addresses a webhook may have.
	WebhookTargets webhook.Guard
	Lifecycle      link.Lifecycle
	// DefaultTTL is the life of a link that names none. Its zero value is link.Never.
	DefaultTTL link.TTL
	// AdminKey, unless empty, is an admin key of the built-in account.
	AdminKey identity.Token
	// RateLimit is requests a second for each key. 0 turns every rate limit off.
	RateLimit float64
	// ClientRateLimit is requests a second from each address. 0 means five times RateLimit.
	ClientRateLimit float64
	// DefaultQuota is given to new accounts that name none. 0 means no limit.
	DefaultQuota int64
	// ScratchDir is where imports keep their temporary files. Empty means the system's folder for those.
	ScratchDir string

	Clock  clock.Clock
	Logger *slog.Logger
}

// Service applies the rules. It is safe for concurrent use.
type Service struct {
	options Options
	callers *callerCache
	quotas  *quotas
	writes  *sheddingGate
	imports *Gate
	exports *Gate
	// reuses makes racing creates with reuse agree on one link, and accountEdits orders changes to one account.
	reuses       turns[string]
	accountEdits turns[link.AccountID]
}

// New returns the service.
func New(options Options) *Service {
	return &Service{
		options: options,
		callers: newCallerCache(options.Clock),
		quotas:  &quotas{store: options.Store, flights: map[link.AccountID]*flight{}},
		writes:  &sheddingGate{gate: NewGate(maxWrites, writePatience)},
		imports: NewGate(maxImports, transferPatience),
		exports: NewGate(maxExports, transferPatience),
	}
}

func (s *Service) now() time.Time { return link.Instant(s.options.Clock.Now()) }

// inParallel calls do for each item, and waits for them all.
func inParallel[T any](items []T, do func(int, T)) {
	if len(items) <= 1 {
		for i, item := range items {
			do(i, item)
		}
		return
	}
	var group errgroup.Group
	group.SetLimit(maxParallel)
	for i, item := range items {
		group.Go(func() error {
			do(i, item)
			return nil
		})
	}
	_ = group.Wait()
}
