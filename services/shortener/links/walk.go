package links

import (
	"context"
	"iter"
	"slices"

	"ginnel/pkg/api"
	"ginnel/pkg/domain/identity"
	"ginnel/pkg/domain/link"
	"ginnel/services/shortener/paging"
)

// Walk yields the pages of a list, and spares the cost of their clicks.
// It ends at the first error.
func (s *Service) Walk(ctx context.Context, caller identity.Caller, filter Filter) iter.Seq2[link.Page, error] {
	return func(yield func(link.Page, error) bool) {
		if err := caller.Require(identity.ScopeRead); err != nil {
			yield(link.Page{}, err)
			return
		}
		for asked := (paging.Request{Limit: api.MaxPageSize}); ; {
			_, page, err := s.list(ctx, caller, filter, asked)
			if !yield(page, err) || err != nil || page.Next.IsZero() {
				return
			}
			asked.Cursor = paging.AtPosition(page.Next)
		}
	}
}

// Describe returns links from Walk as their owner sees them, with their clicks.
func (s *Service) Describe(ctx context.Context, links []link.Link) (views []api.Link) {
	for page := range slices.Chunk(links, api.MaxPageSize) {
		views = append(views, s.views(ctx, page...)...)
	}
	return views
}
