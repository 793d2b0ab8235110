package compat

import (
	"bytes"
	"cmp"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"ginnel/pkg/api"
	"ginnel/pkg/link"
	"ginnel/pkg/web"
	"ginnel/services/shortener/core"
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
}

func (s shlink) list(c call) error {
	query := c.gin.Request.URL.Query()
	page, pageErr := wholeNumber(query, "page", 1)
	size, sizeErr := wholeNumber(query, "itemsPerPage", shlinkPageSize)
	order, orderErr := shlinkOrder(query.Get("orderBy"))
	if err := cmp.Or(pageErr, sizeErr, orderErr, checkFilters(query)); err != nil {
		return err
	}
	if size == -1 { // Shlink's word for all.
		size = maxScanned
	}
	if page < 1 || size < 1 {
		return link.Invalidf("page", "and itemsPerPage must be 1 or more")
	}
	filter, tags, needsAll := core.Filter{Text: query.Get("searchTerm")}, query["tags[]"], query.Get("tagsMode") == "all"
	if len(tags) == 1 || (len(tags) > 1 && needsAll) {
		filter.Tag = tags[0]
	}
	links, _, err := s.scan(c, filter)
	if err != nil {
		return err
	}
	links = slices.DeleteFunc(links, func(l api.Link) bool {
		missing := len(slices.DeleteFunc(slices.Clone(tags), func(tag string) bool { return slices.Contains(l.Tags, link.Tag(tag)) }))
		return missing > 0 && (needsAll || missing == len(tags))
	})
	slices.SortStableFunc(links, order)
	var list shlinkList
	for _, l := range window(links, (min(page, maxScanned+1)-1)*min(size, maxScanned), size) {
		list.ShortURLs.Data = append(list.ShortURLs.Data, s.describe(l))
	}
	list.ShortURLs.Pagination = shlinkPagination{
		CurrentPage: page, PagesCount: max(len(links)-1, 0)/size + 1, ItemsPerPage: size,
		ItemsInCurrentPage: len(list.ShortURLs.Data), TotalItems: len(links),
	}
	web.JSON(c.gin, http.StatusOK, list)
	return nil
}

// checkFilters refuses those that would otherwise be ignored in silence.
func checkFilters(query url.Values) error {
	for _, name := range []string{"startDate", "endDate", "domain", "excludeTags[]", "excludeMaxVisitsReached", "excludePastValidUntil", "apiKeyName"} {
		if value := query.Get(name); value != "" && value != "false" {
			return link.Invalidf(name, "is not supported; filter by searchTerm and tags[]")
		}
	}
	return nil
}

func shlinkOrder(text string) (func(a, b api.Link) int, error) {
	field, direction, _ := strings.Cut(cmp.Or(text, "dateCreated-DESC"), "-")
	byClicks := func(a, b api.Link) int { return cmp.Compare(a.Clicks, b.Clicks) }
	ascending := map[string]func(a, b api.Link) int{
		"dateCreated": func(a, b api.Link) int {
			return cmp.Or(a.CreatedAt.Compare(b.CreatedAt), bytes.Compare(a.ID[:], b.ID[:]))
		},
		"shortCode": func(a, b api.Link) int { return cmp.Compare(a.Key, b.Key) },
		"longUrl":   func(a, b api.Link) int { return cmp.Compare(a.URL, b.URL) },
		"title":     func(a, b api.Link) int { return cmp.Compare(a.Title, b.Title) },
		"visits":    byClicks, "nonBotVisits": byClicks,
	}[field]
	switch {
	case ascending == nil:
		return nil, link.Invalidf("orderBy", "must be dateCreated, shortCode, longUrl, title, visits or nonBotVisits, with -ASC or -DESC")
	case direction == "DESC":
		return func(a, b api.Link) int { return ascending(b, a) }, nil
	default:
		return ascending, nil
	}
}
