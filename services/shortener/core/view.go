package core

import (
	"context"
	"time"

	"ginnel/pkg/api"
	"ginnel/pkg/domain/identity"
	"ginnel/pkg/domain/link"
)

// totalsTimeout keeps slow statistics from holding up an answer that is otherwise ready.
const totalsTimeout = 2 * time.Second

// views describes links with their clicks. It can't fail, since it often follows a write that stands.
func (s *Service) views(ctx context.Context, links ...link.Link) []api.Link {
	views, ids, now := make([]api.Link, len(links)), make([]link.ID, len(links)), s.now()
	if len(links) == 0 {
		return views
	}
	for i, l := range links {
		views[i], ids[i] = s.describe(l, now), l.ID
	}
	ctx, cancel := context.WithTimeout(ctx, totalsTimeout)
	defer cancel()
	totals, err := s.options.Totals.Totals(ctx, ids)
	if err != nil {
		s.options.Logger.WarnContext(ctx, "links are shown without their clicks", "error", err)
	}
	for i := range views {
		if err != nil {
			views[i].ClicksIncomplete = true
		} else {
			views[i].Clicks += totals[i]
		}
	}
	return views
}

func (s *Service) viewOrError(ctx context.Context, l link.Link, err error) (api.Link, error) {
	if err != nil {
		return api.Link{}, err
	}
	return s.views(ctx, l)[0], nil
}

func (s *Service) describe(l link.Link, now time.Time) api.Link {
	return api.DescribeLink(l, s.options.Sites, s.options.Lifecycle, now)
}

func (s *Service) hosts(domains []link.Domain) []string {
	hosts := make([]string, len(domains))
	for i, domain := range domains {
		hosts[i] = s.options.Sites.Site(domain).Host
	}
	return hosts
}

func (s *Service) describeAccount(a identity.Account) api.Account {
	return api.Account{ID: a.ID, Name: a.Name, CreatedAt: a.CreatedAt, Quota: a.Quota, Domains: s.hosts(a.Domains), TakenDownAt: a.TakenDownAt}
}

func describeKey(k identity.APIKey) api.Key {
	return api.Key{ID: k.ID, Name: k.Name, Prefix: k.Prefix, Scopes: k.Scopes, CreatedAt: k.CreatedAt, RevokedAt: k.RevokedAt}
}
