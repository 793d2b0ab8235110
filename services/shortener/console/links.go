package console

import (
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"strings"

	"ginnel/pkg/api"
	"ginnel/pkg/domain/identity"
	"ginnel/pkg/domain/link"
	"ginnel/services/shortener/links"
	"ginnel/services/shortener/paging"
)

const (
	pageSize = 25
	// maxEmptyPages bounds the pages that one request skips, where a cluster's search examines a few links a call.
	maxEmptyPages = 5
)

type linksPage struct {
	frame
	Owner owner

	Create     form
	Nonce      string
	Domains    []choice
	DefaultTTL string
	Made       *api.Link

	Filter    form
	Filtered  bool
	Continued bool
	api.LinkPage
}

// owner is the account that a page is about.
type owner struct {
	api.Account
	// Other says that an admin is looking at an account that isn't their own.
	Other bool
}

func (c *Console) owner(r *request) (owner, error) {
	named := r.query.Get("account")
	if named == "" {
		return owner{Account: c.Access.Me(r.caller).Account}, nil
	}
	id, err := link.ParseUUID[link.Owner](named)
	if err != nil {
		return owner{}, link.Invalidf("account", "%v", err)
	}
	account, err := c.Access.Account(r.ctx, r.caller, id)
	return owner{Account: account, Other: id != r.caller.Account.ID}, err
}

func (c *Console) showLinks(r *request) error {
	if !r.query.Has("made") || r.refusal != nil {
		return c.renderLinks(r, nil)
	}
	ref, err := c.Links.Ref(r.query.Get("on"), r.query.Get("made"))
	if err != nil {
		return err
	}
	made, err := c.Links.Get(r.ctx, r.caller, ref)
	if err != nil {
		return err
	}
	return c.renderLinks(r, &made)
}

func (c *Console) renderLinks(r *request, made *api.Link) (err error) {
	p := linksPage{
		frame: c.frame(r, "Links"), Create: r.form("create", nil), Nonce: rand.Text(), Made: made,
		DefaultTTL: lifetimeText(c.DefaultTTL), Continued: r.query.Has("cursor"), Domains: c.ownDomains(r),
	}
	p.Here = p.Here.With("made", "").With("on", "")
	p.Create.Address = address{}
	if r.status == http.StatusServiceUnavailable {
		// The link may have been made. Sending the form again must not make another.
		p.Nonce = r.posted.Get("nonce")
	}
	if p.Owner, err = c.owner(r); err != nil {
		return err
	}
	filter := links.Filter{
		Account: r.query.Get("account"), Tag: strings.TrimSpace(r.query.Get("tag")),
		Status: r.query.Get("status"), Text: strings.TrimSpace(r.query.Get("q")),
	}
	p.Filtered = filter != links.Filter{Account: filter.Account}
	if p.CanRead {
		if p.LinkPage, err = c.listLinks(r, filter); err != nil {
			r.note(err)
		}
	}
	p.Filter = r.filter("filter", err)
	return c.render(r, "links", p)
}

// ownDomains are those that the caller may make links on.
func (c *Console) ownDomains(r *request) (domains []choice) {
	for _, domain := range c.Access.Domains(r.caller).Domains {
		domains = append(domains, choice{domain.Host, domain.Host})
	}
	return domains
}

func (c *Console) listLinks(r *request, filter links.Filter) (page api.LinkPage, err error) {
	page.NextCursor = api.Cursor(r.query.Get("cursor"))
	for range maxEmptyPages {
		page, err = c.Links.List(r.ctx, r.caller, filter, paging.Request{Limit: pageSize, Cursor: page.NextCursor})
		if err != nil || len(page.Links) > 0 || page.NextCursor == "" {
			break
		}
	}
	return page, err
}

func (c *Console) createLink(r *request) (err error) {
	wanted := api.CreateLink{
		URL: r.posted.Get("url"), Domain: r.posted.Get("domain"), Title: r.posted.Get("title"), Tags: splitTags(r.posted.Get("tags")),
	}
	if alias := r.posted.Get("alias"); alias != "" {
		wanted.Alias = &alias
	}
	if wanted.Lifetime, err = r.lifetime(); err != nil {
		return err
	}
	if wanted.Controls, err = r.controls(r.posted); err != nil {
		return err
	}
	created, err := c.Links.Create(r.ctx, r.caller, wanted, idempotencyKey(r.posted))
	if err != nil {
		return err
	}
	if !r.can(identity.ScopeRead) {
		r.posted = nil
		return c.renderLinks(r, &created.Link)
	}
	return r.done(address{}.With("made", string(created.Link.Key)).With("on", created.Link.Domain), "")
}

// idempotencyKey is the same for a form that is sent again after an outage, and differs once anything in it has changed.
func idempotencyKey(posted url.Values) string {
	if posted.Get("nonce") == "" {
		return ""
	}
	// These change when a refused form is drawn again.
	posted = maps.Clone(posted)
	posted.Del("once")
	posted.Del("csrf")
	return fmt.Sprintf("console-%x", sha256.Sum256([]byte(posted.Encode())))
}
