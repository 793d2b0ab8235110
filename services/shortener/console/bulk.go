package console

import (
	"cmp"
	"strings"
	"time"

	"ginnel/pkg/api"
	"ginnel/pkg/domain/link"
	"ginnel/services/shortener/links"
)

const (
	// bulkBudget is how long one request goes on starting steps. The rest waits for the next, so that no proxy gives up.
	bulkBudget      = 15 * time.Second
	bulkStepTimeout = 30 * time.Second
	// maxBulkRuns bounds the bulk changes in progress.
	maxBulkRuns  = 4
	bulkPatience = 2 * time.Second
	// maxFailuresShown bounds the list of links that couldn't be changed.
	maxFailuresShown = 50
)

type bulkPage struct {
	frame
	Form form
	// Outcome is nil before the count.
	Outcome *bulkOutcome
}

type bulkOutcome struct {
	links.BulkResult
	// Failed counts all the failures, of which the result lists the first.
	Failed         int
	DryRun, Delete bool
	// Err ended the run early. Next is then the step that failed.
	Err error
	// Covers is the value of the button that goes ahead with what was counted, or goes on from Next.
	Covers string
	// Recounted says that the button was pressed for other links than it covered.
	Recounted bool
	// List shows the links.
	List address
}

func (c *Console) showBulk(r *request) error { return c.renderBulk(r, nil) }

func (c *Console) renderBulk(r *request, outcome *bulkOutcome) error {
	p := bulkPage{frame: c.frame(r, "Change many links"), Outcome: outcome}
	p.Form = r.form("count", r.here().Only("tag", "status", "q").With("change", "extend").Params())
	p.alertUnless(r, p.Form)
	return c.render(r, "bulk", p)
}

// bulkCover sums up the fields that a count holds for. The lifetime may still change until a run is under way.
func (r *request) bulkCover(underWay bool) string {
	facts := []string{r.posted.Get("tag"), r.posted.Get("status"), r.posted.Get("q"), r.posted.Get("change"), fieldText(r.posted["revive"])}
	if underWay {
		facts = append(facts, r.posted.Get("ttl"), r.posted.Get("expires_at"), r.posted.Get("expires_time"))
	}
	return fingerprint(facts...)
}

// runBulk changes the links if they are those that were counted, and otherwise counts them.
func (c *Console) runBulk(r *request) error {
	dryRun := r.posted.Get("apply") != r.bulkCover(r.posted.Has("cursor"))
	change, err := r.bulkChange(dryRun)
	if err != nil {
		return err
	}
	leave, err := c.heavy.Enter(r.ctx)
	if err != nil {
		return err
	}
	defer leave()

	deletes, from := r.posted.Get("change") == "delete", api.Cursor(r.posted.Get("cursor"))
	if dryRun {
		from = ""
	}
	outcome, err := r.repeat(from, func(cursor api.Cursor) (links.BulkResult, error) {
		if change.Cursor = cursor; deletes {
			return c.Links.BulkDelete(r.ctx, r.caller, change.Selection)
		}
		return c.Links.BulkExtend(r.ctx, r.caller, change)
	})
	outcome.DryRun, outcome.Delete, outcome.Recounted, outcome.Err = dryRun, deletes, dryRun && r.posted.Has("apply"), err
	if outcome.Err != nil {
		if dryRun || outcome.Matched == 0 {
			return outcome.Err
		}
		r.note(outcome.Err)
	}
	outcome.Covers = r.bulkCover(!dryRun)
	outcome.List = address{query: r.posted}.Only("tag", "status", "q").With("account", change.Account)
	if !dryRun {
		outcome.List = outcome.List.With("status", "all")
	}
	return r.within(requestTimeout, func() error { return c.renderBulk(r, &outcome) })
}

func (r *request) bulkChange(dryRun bool) (change api.BulkExtend, err error) {
	change.Selection = api.Selection{
		Account: r.query.Get("account"), Tag: strings.TrimSpace(r.posted.Get("tag")),
		Status: r.posted.Get("status"), Text: strings.TrimSpace(r.posted.Get("q")), DryRun: dryRun,
	}
	change.Revive = len(r.checked("revive")) > 0
	if change.Tag == "" {
		// With an account and no tag, the change would select all of its links.
		return change, link.Invalidf("tag", "name the tag of the links to change")
	}
	if r.posted.Get("change") == "delete" {
		return change, nil
	}
	if change.Lifetime, err = r.lifetime(); change.Lifetime == (api.Lifetime{}) {
		return change, cmp.Or(err, link.Invalidf("ttl", "choose when the links expire"))
	}
	return change, nil
}

// repeat takes steps from a cursor for bulkBudget, and adds them up. After an error, Next is the step that failed.
func (r *request) repeat(from api.Cursor, take func(api.Cursor) (links.BulkResult, error)) (total bulkOutcome, _ error) {
	total.Next = from
	for start := time.Now(); ; {
		var step links.BulkResult
		if err := r.within(bulkStepTimeout, func() (err error) { step, err = take(total.Next); return err }); err != nil {
			return total, err
		}
		total.Matched += step.Matched
		total.Changed += step.Changed
		total.Expired += step.Expired
		total.Failed += len(step.Failures)
		total.Failures = append(total.Failures, step.Failures[:min(len(step.Failures), maxFailuresShown-len(total.Failures))]...)
		if total.Next = step.Next; total.Next == "" || time.Since(start) > bulkBudget {
			return total, nil
		}
	}
}
