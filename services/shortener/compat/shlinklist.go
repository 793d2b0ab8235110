package compat

import (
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
	wanted.Start, wanted.Count = (page-1)*size, size
	wanted.Text, wanted.Tags, wanted.AllTags = query.Get("searchTerm"), query["tags[]"], query.Get("tagsMode") == "all"
	found, err := s.Links.Survey(c.ctx, c.caller, wanted)
	if err != nil {
		return err
	}
	var list shlinkList
	for _, l := range found.Links {
		list.ShortURLs.Data = append(list.ShortURLs.Data, s.describe(l))
	}
	if wantsAll {
		size = max(found.Total, 1)
	}
	list.ShortURLs.Pagination = shlinkPagination{
		CurrentPage: page, PagesCount: max(found.Total-1, 0)/size + 1, ItemsPerPage: size,
		ItemsInCurrentPage: len(found.Links), TotalItems: found.Total, Estimated: !found.Complete,
	}
	web.JSON(c.gin, http.StatusOK, list)
	return nil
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

func shlinkOrder(text string) (links.Listing, error) {
	field, direction, _ := strings.Cut(text, "-")
	order, known := map[string]links.Order{
		"dateCreated": links.ByCreation, "shortCode": links.ByKey, "longUrl": links.ByURL, "title": links.ByTitle,
		"visits": links.ByClicks, "nonBotVisits": links.ByClicks,
	}[field]
	switch {
	case text == "" || text == "dateCreated-DESC":
		return links.Listing{}, nil
	case !known:
		return links.Listing{}, link.Invalidf("orderBy", "must be dateCreated, shortCode, longUrl, title, visits or nonBotVisits, with -ASC or -DESC")
	}
	return links.Listing{Order: order, Descending: direction == "DESC"}, nil
}
