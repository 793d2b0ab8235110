package compat

import (
	"cmp"
	"slices"
	"unsafe"

	"ginnel/pkg/api"
	"ginnel/pkg/domain/link"
	"ginnel/services/shortener/links"
)

const (
	// maxCounted is how far past its page a scan goes for the sake of a total.
	maxCounted = 25_000
	// maxSorted bounds a scan in an order of its own, which has to see every link.
	maxSorted = 250_000
	// maxHeldBytes bounds the links that a scan holds.
	maxHeldBytes = 32 << 20
)

// scanned is a link in a scan.
type scanned struct {
	link.Link
	clicks int64
}

func (l *scanned) bytes() int {
	return int(unsafe.Sizeof(*l)) + len(l.Key) + len(l.URL) + len(l.Title) + len(l.Controls.ExpiredURL) + len(l.Tags)*link.MaxTagLength
}

type order func(a, b *scanned) int

func (o order) reversed() order { return func(a, b *scanned) int { return o(b, a) } }

func byClicks(a, b *scanned) int { return cmp.Compare(a.clicks, b.clicks) }

// listing asks for count links from start on.
type listing struct {
	filter links.Filter
	// keeps narrows the filter further, unless it is nil.
	keeps func(link.Link) bool
	// order is nil for newest first.
	order        order
	withClicks   bool
	start, count int
}

// findings are what a scan saw.
type findings struct {
	links []api.Link
	// complete says that the scan saw every link. If not, total is an estimate that is above seen.
	complete    bool
	seen, total int
	// clicks are those of the links seen, if the listing asks for them.
	clicks int64
}

// scan turns a position in a list, which the store can't seek to, into a walk through the caller's links.
func (t translator) scan(c call, wanted listing) (found findings, err error) {
	leave, err := t.scans.EnterAs(c.ctx, c.caller)
	if err != nil {
		return found, err
	}
	defer leave()
	best := shortlist{listing: wanted}
	examined := 0
	for page, err := range t.Links.Walk(c.ctx, c.caller, wanted.filter) {
		if err != nil {
			return found, err
		}
		if found.seen >= wanted.start+wanted.count {
			examined += api.MaxPageSize // A short page costs as much as a full one.
		}
		for _, l := range t.sift(c, wanted, page.Links) {
			best.offer(l, found.seen)
			found.seen, found.clicks = found.seen+1, found.clicks+l.clicks
		}
		if err := best.trim(); err != nil {
			return found, err
		}
		found.complete = page.Next.IsZero()
		if wanted.order != nil && found.seen > maxSorted {
			return found, link.Errorf(link.ErrInvalid, "at most %d links can be sorted; narrow the list, or ask for the newest first", maxSorted)
		}
		if wanted.order == nil && examined >= maxCounted {
			break
		}
	}
	found.links = t.Links.Describe(c.ctx, best.page())
	found.total, err = t.total(c, wanted, found)
	return found, err
}

func (t translator) sift(c call, wanted listing, links []link.Link) []*scanned {
	if wanted.keeps != nil {
		links = slices.DeleteFunc(links, func(l link.Link) bool { return !wanted.keeps(l) })
	}
	kept := make([]*scanned, len(links))
	for i, l := range links {
		l.Metadata = "" // Neither product shows it.
		kept[i] = &scanned{Link: l}
	}
	if wanted.withClicks {
		for i, view := range t.Links.Describe(c.ctx, links) {
			kept[i].clicks = view.Clicks
		}
	}
	return kept
}

func (t translator) total(c call, wanted listing, found findings) (int, error) {
	switch {
	case found.complete:
		return found.seen, nil
	case wanted.filter.Tag != "" || wanted.filter.Text != "" || wanted.keeps != nil:
		return found.seen + 1, nil
	}
	active, err := t.Links.ActiveLinks(c.ctx, c.caller)
	return max(found.seen+1, int(active)), err
}

// shortlist holds the links that may yet be on a listing's page.
type shortlist struct {
	listing
	links []*scanned
	bytes int
}

// offer takes the link that is at a position in the store's order.
func (s *shortlist) offer(l *scanned, position int) {
	if s.order != nil || (position >= s.start && position < s.start+s.count) {
		s.links, s.bytes = append(s.links, l), s.bytes+l.bytes()
	}
}

// trim sorts seldom, and fails if the page can't be found within maxHeldBytes.
func (s *shortlist) trim() error {
	if end := s.start + s.count; s.order != nil && len(s.links) > end && (len(s.links)-end > end || s.bytes > maxHeldBytes) {
		slices.SortStableFunc(s.links, s.order)
		for _, dropped := range s.links[end:] {
			s.bytes -= dropped.bytes()
		}
		s.links = slices.Delete(s.links, end, len(s.links))
	}
	if s.bytes > maxHeldBytes {
		return link.Errorf(link.ErrInvalid, "that is too many links for one answer; ask for them a page at a time, newest first")
	}
	return nil
}

func (s *shortlist) page() (links []link.Link) {
	held := s.links
	if s.order != nil {
		slices.SortStableFunc(held, s.order)
		held = held[min(s.start, len(held)):min(s.start+s.count, len(held))]
	}
	for _, l := range held {
		links = append(links, l.Link)
	}
	return links
}
