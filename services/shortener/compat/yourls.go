package compat

import (
	"cmp"
	"errors"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"time"

	"github.com/gin-gonic/gin"

	"ginnel/pkg/api"
	"ginnel/pkg/destination"
	"ginnel/pkg/link"
	"ginnel/pkg/web"
	"ginnel/services/shortener/core"
)

// yourlsVersion is the release of YOURLS whose API this follows.
const yourlsVersion = "1.10.0"

type yourls struct{ translator }

func (y yourls) mount(engine *gin.Engine) {
	engine.Match([]string{http.MethodGet, http.MethodPost}, api.YOURLSPath, y.serve)
}

func (y yourls) serve(g *gin.Context) {
	var form url.Values
	var answer yourlsAnswer
	body, err := web.ReadBody(g.Request, maxBody)
	if err == nil {
		form, err = parseForm(g.Request, body)
	}
	if err == nil {
		err = y.as(g, form.Get("signature"), func(c call) (err error) {
			answer, err = y.act(c, form)
			return err
		})
	}
	if err == nil {
		answer.StatusCode, answer.Message = "200", cmp.Or(answer.Message, "success")
		answer.write(g, http.StatusOK, form.Get("format"))
		return
	}
	problem := web.Refuse(g, err)
	answer = yourlsAnswer{Status: "fail", Message: problem.Detail, simple: problem.Detail}
	switch {
	case problem.Status == http.StatusUnauthorized:
		problem.Status = http.StatusForbidden
	case errors.Is(err, destination.ErrOwnLink):
		answer.Code = "error:noloop"
	case problem.Field == "url":
		answer.Code = "error:nourl"
	case problem.Field == "alias":
		answer.Code, problem.Status = "error:keyword", http.StatusBadRequest
	}
	answer.StatusCode, answer.ErrorCode = strconv.Itoa(problem.Status), strconv.Itoa(problem.Status)
	answer.write(g, problem.Status, cmp.Or(form.Get("format"), g.Query("format")))
}

func (y yourls) act(c call, form url.Values) (yourlsAnswer, error) {
	switch form.Get("action") {
	case "shorturl":
		return y.shorten(c, form)
	case "expand":
		l, err := y.find(c, form)
		return yourlsAnswer{Keyword: l.Key, ShortURL: l.ShortURL, LongURL: l.URL, Title: &l.Title, simple: string(l.URL)}, err
	case "url-stats":
		l, err := y.find(c, form)
		return yourlsAnswer{Link: new(yourlsLinkOf(l)), simple: needsStructure}, err
	case "stats":
		return y.stats(c, form)
	case "db-stats":
		_, totals, err := y.survey(c)
		return yourlsAnswer{DBStats: &totals, simple: needsStructure}, err
	case "version":
		return yourlsAnswer{Version: yourlsVersion, simple: yourlsVersion}, nil
	default:
		return yourlsAnswer{}, link.Invalidf("action", "must be shorturl, expand, url-stats, stats, db-stats or version")
	}
}

func (y yourls) shorten(c call, form url.Values) (yourlsAnswer, error) {
	wanted := api.CreateLink{URL: form.Get("url"), Title: form.Get("title"), Lifetime: neverExpires(), Reuse: true}
	if keyword := form.Get("keyword"); keyword != "" {
		wanted.Alias = &keyword
	}
	created, err := y.rules.Create(c.ctx, c.caller, wanted, "")
	l := created.Link
	return yourlsAnswer{
		Status: "success", Message: string(l.URL) + " is shortened", Title: &l.Title, ShortURL: l.ShortURL, simple: l.ShortURL,
		URL: &yourlsURL{Keyword: l.Key, URL: l.URL, Title: l.Title, Date: l.CreatedAt.Format(time.DateTime)},
	}, err
}

func (y yourls) find(c call, form url.Values) (api.Link, error) {
	ref, err := y.rules.RefOf(form.Get("shorturl"))
	if err != nil {
		return api.Link{}, err
	}
	return y.undeleted(c, ref)
}

func (y yourls) survey(c call) (links []api.Link, totals yourlsTotals, err error) {
	links, complete, err := y.scan(c, core.Filter{})
	for _, l := range links {
		totals.Clicks += l.Clicks
	}
	if totals.Links = int64(len(links)); err == nil && !complete {
		var active int64
		active, err = y.rules.ActiveLinks(c.ctx, c.caller)
		totals.Links = max(totals.Links, active)
	}
	return links, totals, err
}

func (y yourls) stats(c call, form url.Values) (yourlsAnswer, error) {
	limit, limitErr := wholeNumber(form, "limit", 0)
	start, startErr := wholeNumber(form, "start", 0)
	if err := cmp.Or(limitErr, startErr); err != nil {
		return yourlsAnswer{}, err
	}
	links, totals, err := y.survey(c)
	switch form.Get("filter") {
	case "last":
	case "top", "":
		slices.SortStableFunc(links, func(a, b api.Link) int { return cmp.Compare(b.Clicks, a.Clicks) })
	case "bottom":
		slices.SortStableFunc(links, func(a, b api.Link) int { return cmp.Compare(a.Clicks, b.Clicks) })
	default:
		return yourlsAnswer{}, link.Invalidf("filter", "must be last, top or bottom")
	}
	answer := yourlsAnswer{Stats: &totals, simple: needsStructure}
	for _, l := range window(links, start, limit) {
		answer.Links = append(answer.Links, yourlsLinkOf(l))
	}
	return answer, err
}
