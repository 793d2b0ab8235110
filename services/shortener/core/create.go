package core

import (
	"context"
	"slices"

	"ginnel/pkg/api"
	"ginnel/pkg/audit"
	"ginnel/pkg/destination"
	"ginnel/pkg/link"
)

// Draft is an item of a batch: a request, or why it couldn't be read.
type Draft struct {
	Request api.CreateLink
	Err     error
}

// Created is the result of one draft.
type Created struct {
	Link api.Link
	// Reused says that the link was there before this request was first sent.
	Reused bool
	Err    error
}

// Create makes a link. With an idempotency key, every try of the request gives the same result.
func (s *Service) Create(ctx context.Context, caller Caller, request api.CreateLink, idempotencyKey string) (Created, error) {
	results, err := s.create(ctx, caller, "link", []Draft{{Request: request}}, idempotencyKey)
	if err != nil {
		return Created{}, err
	}
	return results[0], results[0].Err
}

// CreateBatch is Create for many links, each of which succeeds or fails alone.
func (s *Service) CreateBatch(ctx context.Context, caller Caller, drafts []Draft, idempotencyKey string) ([]Created, error) {
	if len(drafts) == 0 || len(drafts) > api.MaxBatch {
		return nil, link.Invalidf("links", "must have 1 to %d items", api.MaxBatch)
	}
	return s.create(ctx, caller, "batch", drafts, idempotencyKey)
}

func (s *Service) create(ctx context.Context, caller Caller, form string, drafts []Draft, idempotencyKey string) ([]Created, error) {
	leave, err := s.beginWrite(ctx, caller, link.ScopeWrite)
	if err != nil {
		return nil, err
	}
	defer leave()
	c := &creation{Service: s, account: caller.Account}
	if idempotencyKey != "" {
		if c.plan, err = s.newPlan(ctx, link.PlanName{Owner: caller.Account.ID, Key: idempotencyKey}, form, drafts); err != nil {
			return nil, err
		}
	}
	items, now := make([]*item, len(drafts)), s.now()
	passwords := 0
	for i, draft := range drafts {
		it := &item{index: i, refusal: draft.Err}
		if draft.Request.Password.HasValue() {
			if passwords++; passwords > api.MaxBatchPasswords {
				it.refusal = link.Invalidf("password", "at most %d links of a batch can have one", api.MaxBatchPasswords)
			}
		}
		if it.refusal == nil {
			it.wanted, it.refusal = s.newLink(ctx, caller.Account, draft.Request, now)
		}
		items[i], it.reuse = it, draft.Request.Reuse && !it.wanted.Controls.Guarded()
	}
	if err := c.run(ctx, items); err != nil {
		return nil, err
	}
	for _, it := range items {
		if it.fresh {
			s.options.Audit.RecordLater(s.linkRecord(caller, audit.LinkCreated, it.made))
		}
	}
	return s.results(ctx, items), nil
}

// beginWrite checks the caller's scope, and takes a place among the writes until leave is called.
func (s *Service) beginWrite(ctx context.Context, caller Caller, scope link.Scope) (leave func(), err error) {
	if err := caller.Require(scope); err != nil {
		return nil, err
	}
	return s.writes.Enter(ctx)
}

// place is what reuse compares.
type place struct {
	domain   link.Domain
	url      destination.URL
	controls link.Controls
}

func (it *item) place() place { return place{it.wanted.Domain, it.wanted.URL, it.wanted.Controls} }

// run makes a request's links. Those that depend on an earlier item wait for it, as if sent one by one.
func (c *creation) run(ctx context.Context, items []*item) error {
	done, err := c.takeReuseTurns(ctx, items)
	if err != nil {
		return err
	}
	defer done()

	var first, later []*item
	places, aliases := map[place]bool{}, map[link.Ref]bool{}
	for _, it := range items {
		if (it.reusesAnyKey() && places[it.place()]) || (it.wanted.Key != "" && aliases[it.wanted.Ref]) {
			later = append(later, it)
		} else {
			first = append(first, it)
		}
		places[it.place()], aliases[it.wanted.Ref] = true, true
	}
	if err := c.makeAll(ctx, first); err != nil {
		return err
	}
	return c.makeLater(ctx, first, later)
}

func (c *creation) makeLater(ctx context.Context, first, later []*item) error {
	leaders := map[place]*item{}
	for _, it := range slices.Backward(first) {
		if it.err == nil || link.KindOf(it.err) == link.ErrUncertain {
			leaders[it.place()] = it
		}
	}
	var own []*item
	followers := map[*item]*item{}
	for _, it := range later {
		leader := leaders[it.place()]
		if it.reusesAnyKey() && leader != nil && !c.plan.has(it) {
			followers[it] = leader
			continue
		}
		own = append(own, it)
		if it.reusesAnyKey() {
			leaders[it.place()] = it
		}
	}
	err := c.makeAll(ctx, own)
	for it, leader := range followers {
		it.made, it.reused, it.err = leader.made, true, leader.err
	}
	return err
}

// takeReuseTurns takes them in sorted order, so that two batches can't wait for each other.
func (c *creation) takeReuseTurns(ctx context.Context, items []*item) (done func(), err error) {
	var names []string
	for _, it := range items {
		if it.reusesAnyKey() {
			names = append(names, c.account.ID.String()+string(it.wanted.Domain)+" "+string(it.wanted.URL))
		}
	}
	slices.Sort(names)
	var taken []func()
	done = func() {
		for _, end := range taken {
			end()
		}
	}
	for _, name := range slices.Compact(names) {
		end, err := c.reuses.take(ctx, name)
		if err != nil {
			done()
			return nil, err
		}
		taken = append(taken, end)
	}
	return done, nil
}

func (s *Service) results(ctx context.Context, items []*item) []Created {
	results := make([]Created, len(items))
	var oldLinks []link.Link
	var oldIndexes []int
	for i, it := range items {
		results[i] = Created{Reused: it.reused, Err: it.err}
		switch {
		case it.err != nil:
		case it.fresh:
			results[i].Link = s.describe(it.made, s.now())
		default:
			oldLinks, oldIndexes = append(oldLinks, it.made), append(oldIndexes, i)
		}
	}
	for i, view := range s.views(ctx, oldLinks...) {
		results[oldIndexes[i]].Link = view
	}
	return results
}
