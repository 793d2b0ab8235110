package access

import (
	"cmp"
	"context"
	"crypto/sha256"
	"crypto/subtle"
	"fmt"
	"math"
	"net/netip"

	"ginnel/pkg/domain/identity"
	"ginnel/pkg/domain/link"
)

const (
	// burstSeconds is how much of a rate may be spent at once.
	burstSeconds = 2
	// keysPerAddress is how many keys at their full rate one address has room for by default.
	keysPerAddress = 5
	// An address may try unfamiliar keys, each of which costs a read, only this fast.
	guessRate  = 10
	guessBurst = 100
	// ipv6SiteBits is the prefix that one customer of a network usually has to itself.
	ipv6SiteBits = 64
)

// LimitAnonymous counts a request that has no key against its address's limit for those.
func (s *Service) LimitAnonymous(ctx context.Context, client netip.Addr) error {
	return s.Limit(ctx, AddressBucket("anonymous", client), s.addressRate(), "requests a second from one address")
}

// Authenticate finds the caller that has a token, and counts the request against the rate limits.
//
// Guesses, and requests over their key's limit, spend none of what good keys at the same address share.
func (s *Service) Authenticate(ctx context.Context, hash identity.TokenHash, client netip.Addr) (identity.Caller, error) {
	if !s.isAdminKey(hash) && !s.callers.knows(hash) {
		rate := identity.Rate{PerSecond: min(guessRate, s.addressRate().PerSecond), Burst: min(guessBurst, s.addressRate().Burst)}
		if err := s.Limit(ctx, AddressBucket("guess", client), rate, "unknown API keys a second from one address"); err != nil {
			return identity.Caller{}, err
		}
	}
	caller, err := s.callers.get(ctx, hash, s.loadCaller)
	if err != nil {
		return identity.Caller{}, err
	}
	bucket := identity.Bucket("key:" + caller.Key.ID.String())
	if err := s.Limit(ctx, bucket, withBurst(s.options.RateLimit), "requests a second for one API key"); err != nil {
		return identity.Caller{}, err
	}
	if err := s.Limit(ctx, AddressBucket("address", client), s.addressRate(), "requests a second from one address"); err != nil {
		return identity.Caller{}, err
	}
	return caller, nil
}

func (s *Service) addressRate() identity.Rate {
	return withBurst(cmp.Or(s.options.ClientRateLimit, keysPerAddress*s.options.RateLimit))
}

func (s *Service) isAdminKey(hash identity.TokenHash) bool {
	admin := s.options.AdminKey.Hash()
	return s.options.AdminKey != "" && subtle.ConstantTimeCompare(admin[:], hash[:]) == 1
}

func (s *Service) loadCaller(ctx context.Context, hash identity.TokenHash) (caller identity.Caller, err error) {
	if s.isAdminKey(hash) {
		caller.Key = identity.APIKey{Account: link.AdminAccountID(), Scopes: []identity.Scope{identity.ScopeAdmin}, Hash: hash}
	} else {
		caller.Key, err = s.options.Accounts.APIKeyByHash(ctx, hash)
	}
	if err == nil {
		caller.Account, err = s.Lookup(ctx, caller.Key.Account)
	}
	switch {
	case link.KindOf(err) == link.ErrNotFound:
		return identity.Caller{}, link.Errorf(link.ErrUnauthenticated, "the API key is not known")
	case err != nil:
		return identity.Caller{}, link.Wrap(link.ErrUnavailable, "API keys can't be checked now; try again", err)
	case !caller.Key.RevokedAt.IsZero():
		return identity.Caller{}, link.Errorf(link.ErrUnauthenticated, "the API key has been revoked")
	}
	return caller, nil
}

// Limit takes from a bucket, or fails with ErrRateLimited. unit follows the rate in the message.
func (s *Service) Limit(ctx context.Context, bucket identity.Bucket, rate identity.Rate, unit string) error {
	if s.options.RateLimit <= 0 {
		return nil
	}
	if wait := s.options.Limiter.Take(ctx, bucket, rate); wait > 0 {
		return &link.Error{Kind: link.ErrRateLimited, Message: fmt.Sprintf("the limit is %g %s", rate.PerSecond, unit), RetryAfter: wait}
	}
	return nil
}

func withBurst(perSecond float64) identity.Rate {
	return identity.Rate{PerSecond: perSecond, Burst: int(min(math.Ceil(perSecond*burstSeconds), math.MaxInt32))}
}

// AddressBucket hashes the address, so that a shared limiter holds none in the clear.
func AddressBucket(purpose string, client netip.Addr) identity.Bucket {
	if client.Is6() {
		client = netip.PrefixFrom(client, ipv6SiteBits).Masked().Addr()
	}
	sum := sha256.Sum256(client.AsSlice())
	return identity.Bucket(fmt.Sprintf("%s:%x", purpose, sum[:8]))
}

// BeginWrite checks the caller's scope, and takes a place among the writes until leave is called.
func (s *Service) BeginWrite(ctx context.Context, caller identity.Caller, scope identity.Scope) (leave func(), err error) {
	if err := caller.Require(scope); err != nil {
		return nil, err
	}
	return s.writes.Enter(ctx)
}
