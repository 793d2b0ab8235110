package shortener

import (
	"strings"
	"testing"
	"time"

	"ginnel/pkg/api"
	"ginnel/pkg/domain/link"
)

// archive makes a link that is then archived, and has its alias taken by a new one.
func (c client) archive() api.Link {
	old := c.create(`{"url":"https://example.com/old","alias":"menu","ttl":"1d","title":"Old","tags":["print"]}`)
	c.clock.Advance(2 * grace)
	c.create(`{"url":"https://example.com/new","alias":"menu"}`)
	return old
}

func TestOnlyItsOwnerReadsOrErasesAnArchivedLink(t *testing.T) {
	admin := start(t)
	owner, other := admin.newAccount(`{"name":"a"}`), admin.newAccount(`{"name":"b"}`)
	old := owner.archive()
	path := "/archive/" + old.ID.String()
	got := owner.call("GET "+path, "").is(200).link()
	equal(t, "the link", []string{string(got.Status), string(got.URL), got.Title}, []string{"archived", "https://example.com/old", "Old"})
	owner.call("GET "+path+"/stats?interval=month", "").is(200)
	equal(t, "the archive", owner.keys("?status=archived&tag=print&q=old"), []link.Key{"menu"})
	equal(t, "the archive, to an admin", admin.keys("?status=archived&account="+owner.account.String()), []link.Key{"menu"})
	equal(t, "another's archive", other.keys("?status=archived"), nil)
	equal(t, "all links", len(owner.keys("?status=all")), 1)
	for _, operation := range []string{"GET " + path, "GET " + path + "/stats", "DELETE " + path} {
		other.call(operation, "").is(404)
	}
	owner.call("GET /archive/menu", "").fails(404, "UUID")

	owner.call("DELETE "+path, "").is(204)
	owner.call("GET "+path, "").is(404)
	owner.call("GET /links/menu", "").is(200)
}

func TestAnExportCarriesTheArchiveAndTheKeysInPrint(t *testing.T) {
	admin := start(t)
	owner := admin.newAccount(`{"name":"a"}`)
	printed := owner.create(`{"url":"https://example.com/printed","alias":"printed"}`)
	owner.call("DELETE /links/printed", "").is(204)
	if err := admin.db.Links().MarkInPrint(t.Context(), printed.ID); err != nil {
		t.Fatal(err)
	}
	old := owner.archive()
	admin.eraseDue("printed")
	whole, own := admin.export(""), owner.export("?format=csv")
	owner.rehearse("", own).counts(0, 2, 0)

	admin.another(func(other client) {
		other.rehearse("", whole).counts(3, 0, 0)
		other.rehearse("", whole).counts(0, 3, 0)
		equal(other.t, "the export", sortedLines(other.export("")), sortedLines(whole))
		equal(other.t, "the title", other.with(owner.key).call("GET /archive/"+old.ID.String(), "").is(200).link().Title, "Old")
		other.clock.Advance(10 * link.Year)
		other.call("POST /links", `{"url":"https://example.com/","alias":"printed"}`).fails(409, "earlier link")
	})
	admin.another(func(other client) {
		other.newAccount(`{"name":"c","quota":5}`).rehearse("", own).counts(1, 0, 1)
	})
	admin.another(func(other client) {
		c := other.newAccount(`{"name":"d"}`)
		c.rehearse("", own).counts(2, 0, 0)
		c.rehearse("", own).counts(0, 2, 0)
		equal(other.t, "the archive", c.keys("?status=archived"), []link.Key{"menu"})
		equal(other.t, "the key's link", string(c.stored("menu").URL), "https://example.com/new")
	})
}

func TestAnExportHasALinkThatNoWorkerHasArchivedYet(t *testing.T) {
	c := start(t)
	c.create(`{"url":"https://example.com/old","ttl":"1d"}`)
	c.clock.Advance(grace + 25*time.Hour)
	if file := c.export(""); !strings.Contains(file, "https://example.com/old") {
		t.Error(file)
	}
}

func TestAnExportCarriesTheMarksOfLinksThatStillHaveTheirKeys(t *testing.T) {
	admin := start(t)
	owner := admin.newAccount(`{"name":"a"}`)
	for _, key := range []string{"expired", "revived"} {
		l := owner.create(`{"url":"https://example.com/","alias":"` + key + `","ttl":"1m"}`)
		if err := admin.db.Links().MarkInPrint(t.Context(), l.ID); err != nil {
			t.Fatal(err)
		}
	}
	owner.create(`{"url":"https://example.com/","alias":"unseen","ttl":"1m"}`)
	admin.clock.Advance(time.Hour)
	owner.call("POST /links/revived/restore", `{"ttl":"1d"}`).is(200)
	whole := admin.export("")
	admin.another(func(other client) {
		other.rehearse("", whole).counts(3, 0, 0)
		other.clock.Advance(10 * link.Year)
		for key, want := range map[string]int{"expired": 409, "revived": 409, "unseen": 201} {
			other.call("POST /links", `{"url":"https://example.com/","alias":"`+key+`"}`).is(want)
		}
	})
}
