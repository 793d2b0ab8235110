package links

import (
	"context"
	"strings"
	"time"

	"ginnel/pkg/api"
	"ginnel/pkg/domain/link"
)

// hashPassword is apart from withControls, which may run again when a write is retried.
func (s *Service) hashPassword(ctx context.Context, wanted api.Controls) (link.PasswordHash, error) {
	if !wanted.Password.HasValue() {
		return "", nil
	}
	return s.options.Passwords.Hash(ctx, wanted.Password.Value)
}

// withControls returns a link's controls after a create or a patch. hash is that of any new password.
func (s *Service) withControls(l link.Link, wanted api.Controls, hash link.PasswordHash, now time.Time) (controls link.Controls, err error) {
	controls = l.Controls
	if wanted.NotBefore.Present {
		if controls.NotBefore, err = startTime(wanted.NotBefore, now); err != nil {
			return controls, err
		}
	}
	if !controls.NotBefore.IsZero() && !l.ExpiresAt.IsZero() && !controls.NotBefore.Before(l.ExpiresAt) {
		return controls, link.Invalidf("not_before", "must be before the link expires, at %s", l.ExpiresAt.Format(time.RFC3339))
	}
	if wanted.MaxClicks.Present {
		if controls.MaxClicks = wanted.MaxClicks.Value; wanted.MaxClicks.HasValue() && (controls.MaxClicks < 1 || controls.MaxClicks > link.MaxClickLimit) {
			return controls, link.Invalidf("max_clicks", "must be from 1 to %d, or null for no limit", int64(link.MaxClickLimit))
		}
	}
	if wanted.Password.Present {
		controls.Password = hash
	}
	if wanted.RedirectStatus.Present {
		if controls.RedirectStatus, err = link.ParseRedirectStatus(wanted.RedirectStatus.Value); err != nil && !wanted.RedirectStatus.Null {
			return controls, err
		}
	}
	if wanted.ForwardQuery.Present {
		controls.ForwardQuery = wanted.ForwardQuery.Value
	}
	if wanted.ExpiredURL.Null {
		controls.ExpiredURL = ""
	} else if wanted.ExpiredURL.Present {
		controls.ExpiredURL, err = s.CheckDestination("expired_url", wanted.ExpiredURL.Value)
		return controls, err
	}
	return controls, nil
}

func startTime(text api.Optional[string], now time.Time) (time.Time, error) {
	if text.Null {
		return time.Time{}, nil
	}
	at, err := time.Parse(time.RFC3339, strings.ToUpper(text.Value))
	if err != nil {
		return time.Time{}, link.Invalidf("not_before", "must be an RFC 3339 time with a zone, such as 2035-01-31T09:00:00Z")
	}
	if at.Before(EarliestTime()) || at.After(now.Add(link.MaxDuration)) {
		return time.Time{}, link.Invalidf("not_before", "must be after 1970, and at most %s from now", link.FormatDuration(link.MaxDuration))
	}
	return link.Instant(at), nil
}
