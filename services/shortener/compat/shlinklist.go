package compat

import (
	"bytes"
	"cmp"
	"math"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"ginnel/pkg/domain/link"
	"ginnel/services/shortener/links"
	"ginnel/services/shortener/web"
)

const shlinkPageSize = 10

type shlinkList struct {
	ShortURLs struct {
		Data       []shlinkLink     `json:"data"`
		Pagination shlinkPagination `json:"pagination"`
	} `json:"shortUrls"`
}

type shlinkPagination struct {
	CurrentPage        int `json:"currentPage"`
	PagesCount         int `json:"pagesCount"`
	ItemsPerPage       int `json:"itemsPerPage"`
	ItemsInCurrentPage int `json:"itemsInCurrentPage"`
	TotalItems         int `json:"totalItems"`
	// Estimated, which Shlink doesn't have, says that the count stopped short. There is always a next page then.
	Estimated bool `json:"totalIsEstimate,omitzero"`
}

func (s shlink) list(c call) error {
	query := c.gin.Request.URL.Query()
	page, pageErr := wholeNumber(query, "page", 1)
	size, sizeErr := wholeNumber(query, "itemsPerPage", shlinkPageSize)
	wanted, orderErr := shlinkOrder(query.Get("orderBy"))
	if err := cmp.Or(pageErr, sizeErr, orderErr, checkFilters(query)); err != nil {
		return err
	}
	wantsAll := size == -1
	if wantsAll {
		size = math.MaxInt32
	}
	if page < 1 || size < 1 {
		return link.Invalidf("page", "and itemsPerPage must be 1 or more")
	}
	wanted.start, wanted.count = (page-1)*size, size
	wanted.filter, wanted.keeps = shlinkFilter(query)
	found, err := s.scan(c, wanted)
	if err != nil {
		return err
	}
	var list shlinkList
	for _, l := range found.links {
		list.ShortURLs.Data = append(list.ShortURLs.Data, s.describe(l))
	}
	if wantsAll {
		size = max(found.total, 1)
	}
	list.ShortURLs.Pagination = shlinkPagination{
		CurrentPage: page, PagesCount: max(found.total-1, 0)/size + 1, ItemsPerPage: size,
		ItemsInCurrentPage: len(found.links), TotalItems: found.total, Estimated: !found.complete,
	}
	web.JSON(c.gin, http.StatusOK, list)
	return nil
}

// shlinkFilter returns what the store can select by and, for several tags, a test of what it returns.
func shlinkFilter(query url.Values) (filter links.Filter, keeps func(link.Link) bool) {
	filter.Text = query.Get("searchTerm")
	tags, needsAll := query["tags[]"], query.Get("tagsMode") == "all"
	if len(tags) == 1 || (len(tags) > 1 && needsAll) {
		filter.Tag = tags[0]
	}
	if len(tags) <= 1 {
		return filter, nil
	}
	return filter, func(l link.Link) bool {
		has := func(tag string) bool { return slices.Contains(l.Tags, link.Tag(tag)) }
		if needsAll {
			return !slices.ContainsFunc(tags, func(tag string) bool { return !has(tag) })
		}
		return slices.ContainsFunc(tags, has)
	}
}

// checkFilters refuses those that would otherwise be ignored in silence.
func checkFilters(query url.Values) error {
	for _, name := range []string{"tags[]", "tagsMode"} {
		if slices.Contains(query[name], "") {
			return web.EmptyValue(name)
		}
	}
	for _, name := range []string{"startDate", "endDate", "domain", "excludeTags[]", "excludeMaxVisitsReached", "excludePastValidUntil", "apiKeyName"} {
		if value := query.Get(name); value != "" && value != "false" {
			return link.Invalidf(name, "is not supported; filter by searchTerm and tags[]")
		}
	}
	return nil
}

func shlinkOrder(text string) (listing, error) {
	if text == "" || text == "dateCreated-DESC" {
		return listing{}, nil
	}
	field, direction, _ := strings.Cut(text, "-")
	wanted := listing{withClicks: field == "visits" || field == "nonBotVisits", order: map[string]order{
		"dateCreated": func(a, b *scanned) int {
			return cmp.Or(a.CreatedAt.Compare(b.CreatedAt), bytes.Compare(a.ID[:], b.ID[:]))
		},
		"shortCode": func(a, b *scanned) int { return cmp.Compare(a.Key, b.Key) },
		"longUrl":   func(a, b *scanned) int { return cmp.Compare(a.URL, b.URL) },
		"title":     func(a, b *scanned) int { return cmp.Compare(a.Title, b.Title) },
		"visits":    byClicks, "nonBotVisits": byClicks,
	}[field]}
	if wanted.order == nil {
		return wanted, link.Invalidf("orderBy", "must be dateCreated, shortCode, longUrl, title, visits or nonBotVisits, with -ASC or -DESC")
	}
	if direction == "DESC" {
		wanted.order = wanted.order.reversed()
	}
	return wanted, nil
}
