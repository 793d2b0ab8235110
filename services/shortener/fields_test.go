package shortener

import (
	"testing"
	"time"

	"ginnel/pkg/domain/link"
	"ginnel/pkg/testing/storetest"
)

func TestEveryFieldSurvivesAnExport(t *testing.T) {
	admin := start(t)
	ctx, store := t.Context(), admin.db.Links()
	want := storetest.NewLink(link.AdminAccountID(), admin.clock.Now())
	storetest.Fill(&want)
	want.Domain, want.Version, want.Status, want.Change = "two.test", 7, link.StatusDeleted, link.EventDeleted
	want.Controls.Password = must(admin.options.Passwords.Hash(ctx, "open sesame"))
	// A tombstone has little else, and a link with an unknown control is not exported.
	want.ErasedAt, want.Controls.Unknown = time.Time{}, ""
	admin.clock.Advance(time.Hour)
	equal(t, "the insert's error", store.Insert(ctx, []link.Link{want})[0].Err, nil)
	must(store.SetTakedown(ctx, want))
	must(store.Spend(ctx, want.Ref, want.ID, want.SpentClicks))
	want.Controls.ImportedSpent, want.SpentClicks = want.Controls.ImportedSpent+want.SpentClicks, 0

	for _, format := range []string{"jsonl", "csv"} {
		file := admin.export("?format=" + format)
		admin.another(func(other client) {
			other.importFile("", file).counts(1, 0, 0)
			equal(other.t, "the link from "+format, must(other.db.Links().Get(ctx, want.Ref, link.Settled)), want)
		})
	}
}

func TestARestoredLinkOpensBeforeItExpires(t *testing.T) {
	c := start(t)
	c.create(`{"url":"example.com","alias":"a","not_before":"2031-01-01T00:00:00Z"}`)
	c.call("DELETE /links/a", "").is(204)
	c.call("POST /links/a/restore", `{"ttl":"1d"}`).fails(400, "not_before: must be before the link expires")
	c.call("POST /links/a/restore", `{"ttl":"never"}`).is(200)
}

func TestALinkThatExpiresBeforeItOpensIsImported(t *testing.T) {
	c := start(t)
	l := storetest.NewLink(link.AdminAccountID(), c.clock.Now())
	l.ExpiresAt, l.Controls.NotBefore = l.CreatedAt.Add(link.Day), l.CreatedAt.Add(link.Year)
	equal(t, "the insert's error", c.db.Links().Insert(t.Context(), []link.Link{l})[0].Err, nil)
	file := c.export("")
	c.another(func(other client) { other.importFile("", file).counts(1, 0, 0) })
}
