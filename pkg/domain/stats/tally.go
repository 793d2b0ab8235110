package stats

import (
	"bytes"
	"cmp"
	"slices"

	"ginnel/pkg/domain/link"
)

// MaxTopLinks bounds the links that an account's row names.
const MaxTopLinks = 100

// Class says which figure a click counts in.
type Class uint8

// The classes. A click in grace is of that class whoever made it.
const (
	Person Class = iota
	Robot
	InGrace
)

// Dimension is something that people's clicks are broken down by.
type Dimension int

// The dimensions, in the order that they are stored.
const (
	Referrer Dimension = iota
	Country
	Device
	Browser
	System
	dimensions
)

// Traits are what a click says of its maker. Names are for people only, and empty when unknown.
type Traits struct {
	Class Class
	// InPrint marks a click in grace that a person made.
	InPrint bool
	Names   [dimensions]string
}

// Hit is a click, ready to be counted.
type Hit struct {
	At      Quarter
	Visitor Visitor
	Traits  *Traits
}

// QuarterClicks are the people's clicks of one quarter.
type QuarterClicks struct {
	At     Quarter
	Clicks int64
}

// LinkClicks are the people's clicks on one link.
type LinkClicks struct {
	ID     link.ID `json:"id"`
	Clicks int64   `json:"clicks"`
}

// Tally is the content of a row. Every part of it is bounded.
type Tally struct {
	Clicks, BotClicks, GraceClicks int64
	// Quarters add up to Clicks, and are in order.
	Quarters []QuarterClicks

	// Visitors and Breakdowns are in the days and quarters of links.
	Visitors   Visitors
	Breakdowns [dimensions]Breakdown
	// Top is in the rows of accounts, with the most clicks first.
	Top []LinkClicks
}

// Add counts a hit as a row of the given kind does. A link's hits must come in the order of their stream.
func (t *Tally) Add(kind Kind, hit Hit) {
	switch hit.Traits.Class {
	case Robot:
		t.BotClicks++
		return
	case InGrace:
		t.GraceClicks++
		return
	}
	t.Clicks++
	if kind == LinkTotal {
		return
	}
	t.addQuarter(hit.At)
	if kind.OfLink() {
		t.Visitors.add(hit.Visitor)
		for dimension := range t.Breakdowns {
			t.Breakdowns[dimension].add(hit.Traits.Names[dimension])
		}
	}
}

func (t *Tally) addQuarter(at Quarter) {
	// Clicks come nearly in order, so the search is from the end.
	i := len(t.Quarters)
	for i > 0 && t.Quarters[i-1].At > at {
		i--
	}
	if i > 0 && t.Quarters[i-1].At == at {
		t.Quarters[i-1].Clicks++
		return
	}
	t.Quarters = slices.Insert(t.Quarters, i, QuarterClicks{At: at, Clicks: 1})
}

// Rank tells an account's tally of a link's clicks so far in the same period. As those only rise, Top stays
// the true top of the row however few of the links it has room for.
func (t *Tally) Rank(entry LinkClicks) {
	place, known := slices.BinarySearchFunc(t.Top, entry, byMostClicks)
	if known || place >= MaxTopLinks || entry.Clicks == 0 {
		return
	}
	if old := slices.IndexFunc(t.Top, func(other LinkClicks) bool { return other.ID == entry.ID }); old >= place {
		t.Top = slices.Delete(t.Top, old, old+1)
	} else if old >= 0 {
		return
	}
	t.Top = slices.Insert(t.Top, place, entry)
	t.Top = t.Top[:min(len(t.Top), MaxTopLinks)]
}

func byMostClicks(a, b LinkClicks) int {
	return cmp.Or(cmp.Compare(b.Clicks, a.Clicks), bytes.Compare(a.ID[:], b.ID[:]))
}
