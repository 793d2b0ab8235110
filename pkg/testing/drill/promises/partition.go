package promises

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"

	"ginnel/pkg/api"
	"ginnel/pkg/api/client"
	"ginnel/pkg/domain/identity"
	"ginnel/pkg/domain/link"
	"ginnel/pkg/domain/topology"
	"ginnel/pkg/testing/drill/fleet"
)

const (
	east, west = fleet.East, fleet.West
	// quota is small, so that a few creates fill it.
	quota = 3
)

// Act is one part of a check that spans a partition. It returns the next part, or nil after the last.
type Act func(context.Context) (Act, error)

// Play is a set of checks in three acts: before a partition, during it, and after it has healed.
type Play struct {
	tester *Tester
	parts  []*part
}

type part struct {
	promise string
	next    Act
}

// AcrossPartition returns the checks of what each feature does between two regions, whole and apart.
func (t *Tester) AcrossPartition() *Play {
	return &Play{tester: t, parts: []*part{
		{"Idempotency-Key holds across regions, and in a partition within each half", t.idempotency},
		{"reuse holds across regions, and in a partition within each half", t.reuse},
		{"a quota holds across regions, and in a partition each half may spend what is left", t.quota},
		{"a revocation reaches the other region, after healing if need be", t.revocation},
		{"in a partition, writes homed elsewhere get 503 and an unknown key there is no 404", t.homeRule},
		{"in a partition, a takedown works away from home and outlasts an edit at home", t.takedown},
	}}
}

// Next plays the next act of every check that is still sound.
func (p *Play) Next(ctx context.Context) {
	_ = fleet.Each(p.parts, func(part *part) (err error) {
		if part.next == nil {
			return nil
		}
		if part.next, err = part.next(ctx); err != nil || part.next == nil {
			part.next = nil
			p.tester.Note(part.promise, err)
		}
		return nil
	})
}

// repeatable is a create that should give the same link when it is sent again.
type repeatable struct {
	body           api.CreateLink
	idempotencyKey string
}

func (t *Tester) idempotency(ctx context.Context) (Act, error) {
	return t.repeats(ctx, func() repeatable { return repeatable{api.CreateLink{URL: newURL()}, newURL()} })
}

func (t *Tester) reuse(ctx context.Context) (Act, error) {
	return t.repeats(ctx, func() repeatable { return repeatable{body: api.CreateLink{URL: newURL(), Reuse: true}} })
}

func (t *Tester) repeats(ctx context.Context, newRequest func() repeatable) (Act, error) {
	owner, _, err := t.NewAccount(ctx, 0)
	if err != nil {
		return nil, err
	}
	send := func(region topology.Region, r repeatable) (api.Link, error) {
		return create(ctx, owner.In[region], r.body, r.idempotencyKey)
	}
	repeat := func(region topology.Region, r repeatable, want api.Link) error {
		got, err := send(region, r)
		return wantLink("a repeat in "+string(region), want, got, err)
	}
	early, late := newRequest(), newRequest()
	first, err := send(east, early)
	if err != nil {
		return nil, err
	}
	return func(context.Context) (Act, error) {
		inEast, eastErr := send(east, late)
		inWest, westErr := send(west, late)
		if err := errors.Join(eastErr, westErr); err != nil {
			return nil, err
		}
		if inEast.ID == inWest.ID {
			return nil, errors.New("the halves gave the same link, so they aren't apart")
		}
		return func(ctx context.Context) (Act, error) {
			return nil, fleet.Each(fleet.Regions(), func(region topology.Region) error {
				got, err := send(region, late)
				if err == nil && got.ID != inEast.ID && got.ID != inWest.ID {
					err = fmt.Errorf("after healing, a repeat in %s made a third link", region)
				}
				return errors.Join(err, t.AwaitServed(ctx, inEast, region), t.AwaitServed(ctx, inWest, region))
			})
		}, errors.Join(repeat(east, late, inEast), repeat(west, late, inWest), repeat(east, early, first))
	}, errors.Join(awaitListed(ctx, owner.In[west], first), repeat(west, early, first))
}

// fill makes links until the quota refuses one, and fails unless that many were allowed.
func fill(ctx context.Context, c *client.Client, want int) ([]api.Link, error) {
	var made []api.Link
	for range want {
		l, err := create(ctx, c, api.CreateLink{URL: newURL()}, newURL())
		if err != nil {
			return made, fmt.Errorf("link %d of the %d that the quota has room for: %w", len(made)+1, want, err)
		}
		made = append(made, l)
	}
	_, err := create(ctx, c, api.CreateLink{URL: newURL()}, "")
	return made, wantStatus("a create over the quota", err, http.StatusForbidden)
}

func (t *Tester) quota(ctx context.Context) (Act, error) {
	full, _, fullErr := t.NewAccount(ctx, quota)
	spare, _, spareErr := t.NewAccount(ctx, quota)
	if err := errors.Join(fullErr, spareErr); err != nil {
		return nil, err
	}
	made, err := fill(ctx, full.In[east], quota)
	if err == nil {
		err = awaitListed(ctx, full.In[west], made[quota-1])
	}
	if err != nil {
		return nil, err
	}
	return func(ctx context.Context) (Act, error) {
		// The other region has had the time of the other checks to learn of the first account's links.
		_, fullErr := fill(ctx, full.In[west], 0)
		inEast, eastErr := fill(ctx, spare.In[east], quota)
		inWest, westErr := fill(ctx, spare.In[west], quota)
		return func(ctx context.Context) (Act, error) {
			return nil, fleet.Each(slices.Concat(inEast, inWest), func(l api.Link) error {
				return t.AwaitServed(ctx, l, east, west)
			})
		}, errors.Join(fullErr, eastErr, westErr)
	}, nil
}

func (t *Tester) revocation(ctx context.Context) (Act, error) {
	early, earlyKey, earlyErr := t.NewAccount(ctx, 0)
	late, lateKey, lateErr := t.NewAccount(ctx, 0)
	if err := errors.Join(earlyErr, lateErr); err != nil {
		return nil, err
	}
	revoke := func(account fleet.Account, key identity.APIKeyID) error {
		return Eventually(ctx, func() error { return t.fleet.Admin().In[east].RevokeKey(ctx, account.ID, key) })
	}
	awaitRefused := func(account fleet.Account, region topology.Region) error {
		return Eventually(ctx, func() error {
			_, err := account.In[region].Me(ctx)
			return wantStatus("a revoked key in "+string(region), err, http.StatusUnauthorized)
		})
	}
	return func(ctx context.Context) (Act, error) {
		if err := errors.Join(revoke(late, lateKey), awaitRefused(late, east)); err != nil {
			return nil, err
		}
		_, err := create(ctx, late.In[west], api.CreateLink{URL: newURL()}, "")
		return func(context.Context) (Act, error) { return nil, awaitRefused(late, west) }, err
	}, errors.Join(revoke(early, earlyKey), awaitRefused(early, east), awaitRefused(early, west))
}

func (t *Tester) homeRule(ctx context.Context) (Act, error) {
	l, err := t.NewLink(ctx, east)
	return func(ctx context.Context) (Act, error) {
		away, alias := t.fleet.Admin().In[west], t.aliasAt(east)
		_, createErr := away.Create(ctx, api.CreateLink{URL: newURL(), Alias: alias}, "")
		_, editErr := away.Update(ctx, client.NameOf(l), api.PatchLink{URL: api.Set(newURL())}, 0)
		_, ownErr := create(ctx, away, api.CreateLink{URL: newURL(), Alias: t.aliasAt(west)}, newURL())
		unseen, unseenErr := t.NewLink(ctx, east)
		if unseenErr == nil {
			_, err := away.TakeDown(ctx, client.NameOf(unseen), "drill")
			unseenErr = wantStatus("a takedown of a link that hasn't arrived", err, http.StatusServiceUnavailable)
		}
		var visitErr error
		got := t.fleet.Visit(ctx, http.MethodHead, fleet.Redirect.In(west), link.Key(*alias), visitTimeout)
		if got.Status != http.StatusServiceUnavailable {
			visitErr = fmt.Errorf("a visit to an unknown key homed elsewhere got %d", got.Status)
		}
		return nil, errors.Join(ownErr, unseenErr, visitErr,
			wantStatus("an alias homed elsewhere", createErr, http.StatusServiceUnavailable),
			wantStatus("an edit homed elsewhere", editErr, http.StatusServiceUnavailable),
			t.Health(ctx, east, http.StatusOK), t.Health(ctx, west, http.StatusOK))
	}, err
}

func (t *Tester) takedown(ctx context.Context) (Act, error) {
	l, err := t.NewLink(ctx, east)
	if err != nil {
		return nil, err
	}
	return func(ctx context.Context) (Act, error) {
		down, err := t.takeDown(ctx, west, l)
		if err != nil {
			return nil, err
		}
		edited, err := t.Edit(ctx, east, l)
		if err != nil {
			return nil, err
		}
		return func(ctx context.Context) (Act, error) {
			if err := t.AwaitServed(ctx, down, east, west); err != nil {
				return nil, err
			}
			// Lifting it shows that the edit was kept beneath it.
			return nil, Eventually(ctx, func() error {
				if _, err := t.lift(ctx, west, l); err != nil {
					return err
				}
				return t.Serves(ctx, edited, east, west)
			})
		}, errors.Join(t.AwaitServed(ctx, down, west), t.AwaitServed(ctx, edited, east))
	}, errors.Join(Eventually(ctx, func() error { return t.fleet.Holds(ctx, west, l.Key) }), t.AwaitServed(ctx, l, east, west))
}
