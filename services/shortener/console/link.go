package console

import (
	"maps"
	"net/url"
	"strconv"

	"ginnel/pkg/api"
	"ginnel/pkg/link"
	"ginnel/pkg/qr"
	"ginnel/services/shortener/core"
)

// qrSize prints sharply at 8 cm.
const qrSize = 1024

type linkPage struct {
	frame
	Link api.Link
	// List is the address of its owner's links.
	List   address
	Period period
	Report *report

	// Editable says that the forms Edit and Expiry are shown, and Restorable that Restore is.
	Editable, Restorable                                         bool
	Edit, Expiry, Controls, Delete, Restore, Takedown, Reinstate form
}

func (c *Console) ref(r *request) (link.Ref, error) {
	return c.rules.Ref(r.query.Get("domain"), r.query.Get("key"))
}

func (c *Console) link(r *request) (link.Ref, api.Link, error) {
	ref, err := c.ref(r)
	if err != nil {
		return ref, api.Link{}, err
	}
	l, err := c.rules.Get(r.ctx, r.caller, ref)
	return ref, l, err
}

func (c *Console) showLink(r *request) error {
	ref, l, err := c.link(r)
	if err != nil {
		return err
	}
	version := strconv.FormatInt(int64(l.Version), 10)
	if link.KindOf(r.refusal) == link.ErrStale {
		// The page now shows the other change, so sending the form again overwrites it knowingly.
		r.posted.Set("version", version)
		r.refusal = link.Errorf(link.ErrStale, "someone else changed this link after you opened it, so nothing was saved. "+
			"This page now shows their version; send the form again to go ahead anyway")
	}
	current := url.Values{"version": {version}}
	details := url.Values{"url": {string(l.URL)}, "title": {l.Title}, "tags": {joinTags(l.Tags)}}
	controls := r.controlValues(l)
	maps.Copy(details, current)
	maps.Copy(controls, current)
	p := linkPage{
		frame: c.frame(r, readable(l.ShortURL)), Link: l,
		Edit: r.form("edit", details), Expiry: r.form("expiry", current), Controls: r.form("controls", controls),
		Delete: r.form("delete", current), Restore: r.form("restore", current),
		Takedown: r.form("takedown", nil), Reinstate: r.form("reinstate", nil),
	}
	mayChange := p.IsAdmin || p.CanWrite && !l.TakenDown
	p.Editable, p.Restorable = mayChange && l.Status != link.StatusDeleted, mayChange && l.Status != link.StatusActive
	var shown []form
	if p.Editable {
		shown = append(shown, p.Edit, p.Expiry, p.Controls)
	}
	if p.IsAdmin && !l.TakenDown {
		shown = append(shown, p.Takedown)
	}
	p.alertUnless(r, shown...)
	if l.Account != r.caller.Account.ID {
		p.List = p.List.With("account", l.Account.String())
	}

	report, err := c.rules.Report(r.ctx, r.caller, ref, statsQuery(r))
	if p.Period = c.period(r, err); err == nil {
		p.Report = newReport(report)
	}
	return c.render(r, "link", p)
}

// seenVersion allows a change only to the version that the form was drawn from.
func (r *request) seenVersion() core.Precondition {
	return func(version link.Version) bool {
		return strconv.FormatInt(int64(version), 10) == r.posted.Get("version")
	}
}

// changeLink applies a change to the page's link, and leads back to it.
func (c *Console) changeLink(r *request, done notice, change func(link.Ref) (api.Link, error)) error {
	ref, err := c.ref(r)
	if err != nil {
		return err
	}
	if _, err := change(ref); err != nil {
		return err
	}
	return r.done(r.here(), done)
}

func (c *Console) editLink(r *request) error {
	return c.changeLink(r, noticeSaved, func(ref link.Ref) (api.Link, error) {
		patch := api.PatchLink{
			URL: api.Set(r.posted.Get("url")), Title: api.Set(r.posted.Get("title")), Tags: api.Set(splitTags(r.posted.Get("tags"))),
		}
		return c.rules.Patch(r.ctx, r.caller, ref, patch, r.seenVersion())
	})
}

func (c *Console) setExpiry(r *request) error {
	return c.changeLink(r, noticeSaved, func(ref link.Ref) (api.Link, error) {
		var patch api.PatchLink
		switch lifetime, err := r.lifetime(); {
		case err != nil:
			return api.Link{}, err
		case lifetime.TTL != nil:
			patch.TTL = api.Set(*lifetime.TTL)
		case lifetime.ExpiresAt != nil:
			patch.ExpiresAt = api.Set(*lifetime.ExpiresAt)
		default:
			return api.Link{}, link.Invalidf("ttl", "choose when the link expires")
		}
		return c.rules.Patch(r.ctx, r.caller, ref, patch, r.seenVersion())
	})
}

func (c *Console) deleteLink(r *request) error {
	return c.changeLink(r, noticeDeleted, func(ref link.Ref) (api.Link, error) {
		return api.Link{}, c.rules.Delete(r.ctx, r.caller, ref, r.seenVersion())
	})
}

func (c *Console) restoreLink(r *request) error {
	return c.changeLink(r, noticeRestored, func(ref link.Ref) (api.Link, error) {
		return c.rules.Restore(r.ctx, r.caller, ref, api.Lifetime{}, r.seenVersion())
	})
}

func (c *Console) takeDown(r *request) error {
	return c.changeLink(r, noticeTakenDown, func(ref link.Ref) (api.Link, error) {
		return c.rules.SetTakedown(r.ctx, r.caller, ref, true, r.posted.Get("reason"))
	})
}

func (c *Console) reinstate(r *request) error {
	return c.changeLink(r, noticeReinstated, func(ref link.Ref) (api.Link, error) {
		return c.rules.SetTakedown(r.ctx, r.caller, ref, false, "")
	})
}

func (c *Console) downloadPNG(r *request) error { return c.downloadQR(r, ".png", "image/png", qr.PNG) }

func (c *Console) downloadSVG(r *request) error {
	return c.downloadQR(r, ".svg", "image/svg+xml", qr.SVG)
}

func (c *Console) downloadQR(r *request, extension, contentType string, draw func(string, int) ([]byte, error)) error {
	_, l, err := c.link(r)
	if err != nil {
		return err
	}
	picture, err := draw(l.ShortURL, qrSize)
	if err != nil {
		return err
	}
	r.download("qr-"+string(l.Key)+extension, contentType)
	r.gin.Data(r.status, contentType, picture)
	return nil
}
