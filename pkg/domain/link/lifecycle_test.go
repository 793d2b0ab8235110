package link_test

import (
	"errors"
	"testing"
	"time"

	"ginnel/pkg/domain/link"
	"ginnel/pkg/testing/storetest"
)

var (
	start = time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)
	life  = link.Lifecycle{Grace: 30 * link.Day, Cooldown: 30 * link.Day, Reclaim: true}
)

func day(n int) time.Time { return start.Add(time.Duration(n) * link.Day) }

// expiring returns a link that expires on day 10, so that grace ends on day 40 and the cooldown on day 70.
func expiring(kind link.Kind) link.Link {
	l := storetest.NewLink(link.NewAccountID(), start)
	l.Kind, l.ExpiresAt = kind, day(10)
	return l
}

// stepped returns the link as a worker would have left it.
func stepped(c link.Lifecycle, l link.Link, now time.Time) link.Link {
	for due := true; due; {
		l, due = c.Step(l, now)
	}
	return l
}

func TestStatusFollowsTheClockWithOrWithoutAWorker(t *testing.T) {
	generated, alias, deleted, takenDown := expiring(link.KindGenerated), expiring(link.KindAlias), expiring(link.KindGenerated), expiring(link.KindGenerated)
	deleted.DeletedAt, deleted.Status = day(1), link.StatusDeleted
	takenDown.Takedown = link.Takedown{Active: true, At: start}
	keep := link.Lifecycle{Grace: life.Grace, Cooldown: life.Cooldown}
	for i, test := range []struct {
		life link.Lifecycle
		link link.Link
		now  time.Time
		want link.Status
	}{
		{life, generated, day(10).Add(-time.Millisecond), link.StatusActive},
		{life, generated, day(10), link.StatusExpired},
		{life, generated, day(40).Add(-time.Millisecond), link.StatusExpired},
		{life, generated, day(40), link.StatusReclaimable},
		{life, generated, day(70).Add(-time.Millisecond), link.StatusReclaimable},
		{life, generated, day(70), link.StatusReclaimed},
		{life, deleted, day(30), link.StatusDeleted},
		{life, deleted, day(31), link.StatusReclaimable},
		{life, alias, day(9000), link.StatusReclaimable},
		{life, takenDown, day(9000), link.StatusReclaimable},
		{keep, generated, day(9000), link.StatusReclaimable},
		{life, storetest.NewLink(generated.Owner, start), day(9000), link.StatusActive},
	} {
		worked := stepped(test.life, test.link, test.now)
		stored := test.want
		if stored == link.StatusReclaimable && test.link.DeletedAt.IsZero() {
			stored = link.StatusArchived
		}
		if got := test.life.StatusAt(test.link, test.now); got != test.want || worked.Status != stored || test.life.StatusAt(worked, test.now) != test.want {
			t.Errorf("case %d: %s by the clock and %s from a worker, want %s", i, got, worked.Status, test.want)
		}
		if live := test.want == link.StatusActive; test.link.LiveAt(test.now) != live || worked.LiveAt(test.now) != live {
			t.Errorf("case %d: LiveAt is not %v", i, live)
		}
	}
}

func TestWhoMayClaimAnOldKey(t *testing.T) {
	const byName, fromPool = link.KindAlias, link.KindGenerated
	for name, test := range map[string]struct {
		previous, claim               link.Kind
		day                           int
		sameOwner, takenDown, noReuse bool
		want                          string
	}{
		"live":                          {previous: fromPool, claim: fromPool, day: 5, want: "taken"},
		"in grace, by its owner":        {previous: byName, claim: byName, day: 39, sameOwner: true, want: "taken"},
		"in cooldown":                   {previous: fromPool, claim: byName, day: 69, want: "held"},
		"after cooldown":                {previous: fromPool, claim: fromPool, day: 70, want: "free"},
		"drawn by its old owner":        {previous: fromPool, claim: fromPool, day: 404, sameOwner: true, want: "held"},
		"drawn by them a year on":       {previous: fromPool, claim: fromPool, day: 405, sameOwner: true, want: "free"},
		"named by its old owner":        {previous: fromPool, claim: byName, day: 40, sameOwner: true, want: "free"},
		"alias, by its old owner":       {previous: byName, claim: byName, day: 40, sameOwner: true, want: "free"},
		"alias, by another":             {previous: byName, claim: byName, day: 404, want: "held"},
		"alias, by another a year on":   {previous: byName, claim: byName, day: 405, want: "free"},
		"alias, from the pool":          {previous: byName, claim: fromPool, day: 9000, want: "held"},
		"taken down":                    {previous: byName, claim: byName, day: 9000, sameOwner: true, takenDown: true, want: "held"},
		"reclamation off":               {previous: fromPool, claim: byName, day: 9000, noReuse: true, want: "held"},
		"reclamation off, by its owner": {previous: byName, claim: byName, day: 40, sameOwner: true, noReuse: true, want: "free"},
	} {
		rules, previous, claim := life, expiring(test.previous), expiring(test.claim)
		rules.Reclaim, previous.Takedown.Active = !test.noReuse, test.takenDown
		if test.sameOwner {
			claim.Owner = previous.Owner
		}
		for _, holder := range []link.Link{previous, stepped(rules, previous, day(test.day))} {
			got := "free"
			if err := rules.CheckClaim(holder, claim, day(test.day)); errors.Is(err, link.ErrHeldBack) {
				got = "held"
			} else if errors.Is(err, link.ErrConflict) {
				got = "taken"
			}
			if got != test.want {
				t.Errorf("%s (stored as %s): %s, want %s", name, holder.Status, got, test.want)
			}
		}
	}
}

func TestMergeKeepsTheNewerVersionAndTheLaterTakedown(t *testing.T) {
	blocked := expiring(link.KindAlias).Target()
	edited := blocked
	blocked.Takedown = link.Takedown{Active: true, At: day(1)}
	edited.Version, edited.URL = 2, "https://example.com/new"
	for _, merged := range []link.Target{blocked.Merge(edited), edited.Merge(blocked)} {
		if merged.URL != edited.URL || merged.LiveAt(day(2)) {
			t.Errorf("merged to %+v", merged)
		}
		lifted := blocked
		lifted.Takedown = link.Takedown{At: day(2)}
		if again := merged.Merge(lifted).Merge(blocked); again.URL != edited.URL || !again.LiveAt(day(2)) {
			t.Errorf("after the block is lifted: %+v", again)
		}
	}
}
