package console

import (
	"net/url"
	"strconv"
	"time"

	"ginnel/pkg/api"
	"ginnel/pkg/domain/journal"
	"ginnel/pkg/domain/link"
	"ginnel/pkg/domain/review"
	"ginnel/services/shortener/links"
	"ginnel/services/shortener/paging"
	"ginnel/services/shortener/web"
)

type reportFormPage struct {
	frame
	Form       form
	Categories []choice
}

func (c *Console) showReportForm(r *request) error {
	p := reportFormPage{frame: c.frame(r, "Report a link"), Form: r.form("report", url.Values{"url": {r.query.Get("url")}})}
	for _, category := range review.Categories() {
		p.Categories = append(p.Categories, choice{string(category), capital(string(category))})
	}
	return c.render(r, "report", p)
}

func (c *Console) fileReport(r *request) error {
	report := api.FileReport{
		URL: r.posted.Get("url"), Category: r.posted.Get("category"), Details: r.posted.Get("details"), Contact: r.posted.Get("contact"),
	}
	if err := c.Abuse.FileReport(r.ctx, web.ClientAddress(r.gin.Request), report); err != nil {
		return err
	}
	return r.done(address{page: "report"}, noticeReported)
}

func (r *request) paging() paging.Request {
	return paging.Request{Limit: pageSize, Cursor: api.Cursor(r.query.Get("cursor"))}
}

type reviewPage struct {
	frame
	api.ReportPage
	ShowsAll bool
	Resolve  form
}

// ResolveForm returns the form for one report.
func (p reviewPage) ResolveForm(report api.Report) form {
	p.Resolve.Seen = reportSeen(report)
	return p.Resolve
}

// reportSeen sums up what a verdict rests on.
func reportSeen(report api.Report) string {
	return fingerprint(string(report.URL), strconv.FormatBool(report.DestinationChanged), strconv.FormatBool(report.TakenDown))
}

func (c *Console) showReview(r *request) (err error) {
	p := reviewPage{frame: c.frame(r, "Reports of abuse"), ShowsAll: r.query.Get("status") == "all", Resolve: r.form("resolve", nil)}
	p.alertUnless(r)
	if p.ReportPage, err = c.Abuse.Reports(r.ctx, r.caller, r.query.Get("status"), r.paging()); err != nil {
		return err
	}
	return c.render(r, "review", p)
}

func (c *Console) resolveReport(r *request) error {
	id, err := link.ParseUUID[journal.Entry](r.posted.Get("id"))
	if err != nil {
		return link.Invalidf("id", "%v", err)
	}
	report, err := c.Abuse.AbuseReport(r.ctx, r.caller, id)
	if err != nil {
		return err
	}
	if report.Status == review.Open && !r.saw(reportSeen(report)) {
		return link.Errorf(link.ErrConflict, "the link %s was changed, taken down or reinstated after you opened this page, so the report is still open; "+
			"look at it again", readable(report.ShortURL))
	}
	if _, err := c.Abuse.Resolve(r.ctx, r.caller, id, api.Verdict{Status: review.Status(r.posted.Get("status"))}); err != nil {
		return err
	}
	return r.done(r.here(), noticeResolved)
}

type auditPage struct {
	frame
	api.AuditPage
	// Link is nil on the page for the whole install.
	Link *api.Link
}

func (c *Console) showAudit(r *request) (err error) {
	p := auditPage{frame: c.frame(r, "Audit trail")}
	if p.AuditPage, err = c.Access.Audit(r.ctx, r.caller, r.paging()); err != nil {
		return err
	}
	return c.render(r, "audit", p)
}

func (c *Console) showHistory(r *request) error {
	ref, l, err := c.link(r)
	if err != nil {
		return err
	}
	p := auditPage{frame: c.frame(r, "History"), Link: &l}
	if p.AuditPage, err = c.Links.History(r.ctx, r.caller, ref, r.paging()); err != nil {
		return err
	}
	return c.render(r, "audit", p)
}

func (c *Console) takeDownAccount(r *request) error {
	return c.walkAccount(r, noticeAccountDown, func(id link.AccountID, cursor api.Cursor) (links.BulkResult, error) {
		return c.Abuse.TakeDownAccount(r.ctx, r.caller, id, api.AccountTakedown{Reason: r.posted.Get("reason"), Cursor: cursor})
	})
}

func (c *Console) reinstateAccount(r *request) error {
	return c.walkAccount(r, noticeReinstated, func(id link.AccountID, cursor api.Cursor) (links.BulkResult, error) {
		return c.Abuse.ReinstateAccount(r.ctx, r.caller, id, cursor)
	})
}

// walkAccount repeats a step for bulkBudget. If there is more to do, the form comes back with its cursor.
func (c *Console) walkAccount(r *request, done notice, step func(link.AccountID, api.Cursor) (links.BulkResult, error)) error {
	account, err := c.owner(r)
	if err != nil {
		return err
	}
	for start := time.Now(); time.Since(start) < bulkBudget; {
		var result links.BulkResult
		err := r.within(bulkStepTimeout, func(r *request) (err error) {
			result, err = step(account.ID, api.Cursor(r.posted.Get("cursor")))
			return err
		})
		switch {
		case err != nil:
			return err
		case len(result.Failures) > 0:
			return result.Failures[0].Err
		case result.Next == "":
			return r.done(r.here(), done)
		}
		r.posted.Set("cursor", string(result.Next))
	}
	return link.Errorf(link.ErrUnavailable, "the account has more links than one request can reach; send the form again to go on")
}
