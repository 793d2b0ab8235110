package links

import (
	"context"
	"strings"
	"time"

	"ginnel/pkg/api"
	"ginnel/pkg/domain/destination"
	"ginnel/pkg/domain/identity"
	"ginnel/pkg/domain/link"
)

// newLink checks a request for a link. The result has no ID, and no key unless it is an alias.
// After an error it still has the domain and URL if those were good.
func (s *Service) newLink(ctx context.Context, account identity.Account, request api.CreateLink, now time.Time) (l link.Link, err error) {
	l = link.Link{Owner: account.ID, Kind: link.KindGenerated, Title: request.Title}
	if l.Domain, err = s.options.Sites.Resolve(request.Domain); err != nil {
		return l, err
	}
	if l.URL, err = s.CheckDestination("url", request.URL); err != nil {
		return l, err
	}
	if request.Alias != nil {
		l.Kind = link.KindAlias
		if l.Key, err = s.options.Sites.ParseAlias(l.Domain, *request.Alias); err != nil {
			return l, err
		}
	}
	if err = link.CheckText("title", l.Title, link.MaxTitleLength); err != nil {
		return l, err
	}
	if l.Tags, err = link.ParseTags(request.Tags); err != nil {
		return l, err
	}
	if l.Metadata, err = link.ParseMetadata(request.Metadata); err != nil {
		return l, err
	}
	if l.ExpiresAt, err = expiry(request.Lifetime, now, s.options.DefaultTTL.From(now)); err != nil {
		return l, err
	}
	hash, err := s.hashPassword(ctx, request.Controls)
	if err != nil {
		return l, err
	}
	if l.Controls, err = s.withControls(l, request.Controls, hash, now); err != nil {
		return l, err
	}
	return l, s.access.CheckDomain(account, l.Domain)
}

// CheckDestination is the rule for every way in.
func (s *Service) CheckDestination(field, text string) (destination.URL, error) {
	url, err := s.ParseDestination(field, text)
	if err != nil {
		return "", err
	}
	return url, s.checkBlocklist(field, url)
}

// ParseDestination is CheckDestination without the blocklist.
func (s *Service) ParseDestination(field, text string) (destination.URL, error) {
	if text == "" {
		return "", link.Invalidf(field, "is required")
	}
	url, err := s.options.Destinations.Check(text)
	if err != nil {
		return "", &link.Error{Kind: link.ErrInvalid, Field: field, Message: err.Error(), Cause: err}
	}
	return url, nil
}

func (s *Service) checkBlocklist(field string, url destination.URL) error {
	if host, blocked := s.options.Blocklist.Blocks(url); blocked {
		return link.Invalidf(field, "leads to %s, which is on this server's blocklist", host)
	}
	return nil
}

// expiry returns when a lifetime ends: zero for never, and otherwise if it says nothing.
// Naming that same time is always allowed, so that a client can send back what it read.
func expiry(lifetime api.Lifetime, now, otherwise time.Time) (time.Time, error) {
	switch {
	case lifetime.TTL != nil && lifetime.ExpiresAt != nil:
		return time.Time{}, link.Invalidf("ttl", "can't be given together with expires_at")
	case lifetime.TTL != nil:
		ttl, err := link.ParseTTL(*lifetime.TTL)
		if err != nil {
			return time.Time{}, link.Invalidf("ttl", "%v", err)
		}
		return ttl.From(now), nil
	case lifetime.ExpiresAt == nil:
		return otherwise, nil
	}
	at, err := time.Parse(time.RFC3339, strings.ToUpper(*lifetime.ExpiresAt))
	if end, ok := link.ParseLastDay(*lifetime.ExpiresAt, time.UTC); ok {
		at, err = end, nil
	}
	switch at = link.Instant(at); {
	case err != nil:
		return time.Time{}, link.Invalidf("expires_at", "must be an RFC 3339 time with a zone, such as 2035-01-31T09:00:00Z, or a date alone")
	case at.Equal(otherwise) && !at.IsZero():
		return at, nil
	case !at.After(now):
		return time.Time{}, link.Invalidf("expires_at", "must be in the future; the server's time is %s", now.Format(time.RFC3339))
	case at.After(now.Add(link.MaxDuration)):
		return time.Time{}, link.Invalidf("expires_at", "can be at most %s from now", link.FormatDuration(link.MaxDuration))
	}
	return at, nil
}

// parseTag checks a tag that is used to select links. Empty text selects any.
func parseTag(text string) (link.Tag, error) {
	if text == "" {
		return "", nil
	}
	tag := strings.TrimSpace(text)
	if tag == "" {
		return "", link.Invalidf("tag", "can't be blank")
	}
	return link.Tag(tag), link.CheckText("tag", tag, link.MaxTagLength)
}
