package core

import (
	"cmp"
	"context"
	"crypto/sha256"
	"crypto/subtle"
	"fmt"
	"math"
	"net/netip"

	"ginnel/pkg/link"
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

// Caller is who is asking.
type Caller struct {
	Account link.Account
	// Key has no ID when it is the admin key in the server's settings.
	Key link.APIKey
}

// Require fails with ErrForbidden unless the caller has the scope.
func (c Caller) Require(scope link.Scope) error {
	if !c.Key.Allows(scope) {
		return link.Errorf(link.ErrForbidden, "this needs an API key with the %s scope", scope)
	}
	if scope != link.ScopeRead && !c.Account.TakenDownAt.IsZero() && !c.isAdmin() {
		return link.Errorf(link.ErrForbidden, "an admin has taken this account down, so it can change nothing")
	}
	return nil
}

func (c Caller) isAdmin() bool { return c.Key.Allows(link.ScopeAdmin) }

func (c Caller) reaches(account link.AccountID) bool { return c.Account.ID == account || c.isAdmin() }

// LimitAnonymous counts a request that has no key against its address's limit for those.
func (s *Service) LimitAnonymous(ctx context.Context, client netip.Addr) error {
	return s.limit(ctx, addressBucket("anonymous", client), s.addressRate(), "requests a second from one address")
}

// Authenticate finds the caller that has a token, and counts the request against the rate limits.
//
// Guesses, and requests over their key's limit, spend none of what good keys at the same address share.
func (s *Service) Authenticate(ctx context.Context, hash link.TokenHash, client netip.Addr) (Caller, error) {
	if !s.isAdminKey(hash) && !s.callers.knows(hash) {
		rate := link.Rate{PerSecond: min(guessRate, s.addressRate().PerSecond), Burst: min(guessBurst, s.addressRate().Burst)}
		if err := s.limit(ctx, addressBucket("guess", client), rate, "unknown API keys a second from one address"); err != nil {
			return Caller{}, err
		}
	}
	caller, err := s.callers.get(ctx, hash, s.loadCaller)
	if err != nil {
		return Caller{}, err
	}
	bucket := link.Bucket("key:" + caller.Key.ID.String())
	if err := s.limit(ctx, bucket, withBurst(s.options.RateLimit), "requests a second for one API key"); err != nil {
		return Caller{}, err
	}
	if err := s.limit(ctx, addressBucket("address", client), s.addressRate(), "requests a second from one address"); err != nil {
		return Caller{}, err
	}
	return caller, nil
}

func (s *Service) addressRate() link.Rate {
	return withBurst(cmp.Or(s.options.ClientRateLimit, keysPerAddress*s.options.RateLimit))
}

func (s *Service) isAdminKey(hash link.TokenHash) bool {
	admin := s.options.AdminKey.Hash()
	return s.options.AdminKey != "" && subtle.ConstantTimeCompare(admin[:], hash[:]) == 1
}

func (s *Service) loadCaller(ctx context.Context, hash link.TokenHash) (caller Caller, err error) {
	if s.isAdminKey(hash) {
		caller.Key = link.APIKey{Account: link.AdminAccountID(), Scopes: []link.Scope{link.ScopeAdmin}, Hash: hash}
	} else {
		caller.Key, err = s.options.Accounts.APIKeyByHash(ctx, hash)
	}
	if err == nil {
		caller.Account, err = s.account(ctx, caller.Key.Account)
	}
	switch {
	case link.KindOf(err) == link.ErrNotFound:
		return Caller{}, link.Errorf(link.ErrUnauthenticated, "the API key is not known")
	case err != nil:
		return Caller{}, link.Wrap(link.ErrUnavailable, "API keys can't be checked now; try again", err)
	case !caller.Key.RevokedAt.IsZero():
		return Caller{}, link.Errorf(link.ErrUnauthenticated, "the API key has been revoked")
	}
	return caller, nil
}

func (s *Service) limit(ctx context.Context, bucket link.Bucket, rate link.Rate, unit string) error {
	if s.options.RateLimit <= 0 {
		return nil
	}
	if wait := s.options.Limiter.Take(ctx, bucket, rate); wait > 0 {
		return &link.Error{Kind: link.ErrRateLimited, Message: fmt.Sprintf("the limit is %g %s", rate.PerSecond, unit), RetryAfter: wait}
	}
	return nil
}

func withBurst(perSecond float64) link.Rate {
	return link.Rate{PerSecond: perSecond, Burst: int(min(math.Ceil(perSecond*burstSeconds), math.MaxInt32))}
}

// addressBucket hashes the address, so that a shared limiter holds none in the clear.
func addressBucket(purpose string, client netip.Addr) link.Bucket {
	if client.Is6() {
		client = netip.PrefixFrom(client, ipv6SiteBits).Masked().Addr()
	}
	sum := sha256.Sum256(client.AsSlice())
	return link.Bucket(fmt.Sprintf("%s:%x", purpose, sum[:8]))
}
