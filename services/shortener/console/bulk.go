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
	Owner owner
	Form  form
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

func (c *Console) renderBulk(r *request, outcome *bulkOutcome) (err error) {
	p := bulkPage{frame: c.frame(r, "Change many links"), Outcome: outcome}
	p.Form = r.form("count", r.here().Only("tag", "status", "q").With("change", "extend").Params())
	p.alertUnless(r, p.Form)
	if p.Owner, err = c.owner(r); err != nil {
		return err
	}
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

	outcome := &bulkOutcome{DryRun: dryRun, Delete: r.posted.Get("change") == "delete", Recounted: dryRun && r.posted.Has("apply")}
	if !dryRun {
		outcome.Next = api.Cursor(r.posted.Get("cursor"))
	}
	for start := time.Now(); ; {
		outcome.Err = r.within(bulkStepTimeout, func(r *request) error { return c.stepBulk(r, change, outcome) })
		if outcome.Err != nil || outcome.Next == "" || time.Since(start) > bulkBudget {
			break
		}
	}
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
	return r.within(requestTimeout, func(r *request) error { return c.renderBulk(r, outcome) })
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

func (c *Console) stepBulk(r *request, change api.BulkExtend, outcome *bulkOutcome) (err error) {
	var step links.BulkResult
	if change.Cursor = outcome.Next; outcome.Delete {
		step, err = c.Links.BulkDelete(r.ctx, r.caller, change.Selection)
	} else {
		step, err = c.Links.BulkExtend(r.ctx, r.caller, change)
	}
	if err != nil {
		return err
	}
	outcome.Matched += step.Matched
	outcome.Changed += step.Changed
	outcome.Expired += step.Expired
	outcome.Failed += len(step.Failures)
	outcome.Failures = append(outcome.Failures, step.Failures[:min(len(step.Failures), maxFailuresShown-len(outcome.Failures))]...)
	outcome.Next = step.Next
	return nil
}
