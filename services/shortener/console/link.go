package console

import (
	"net/url"
	"strconv"

	"ginnel/pkg/api"
	"ginnel/pkg/domain/link"
	"ginnel/services/shortener/links"
	"ginnel/services/shortener/qr"
)

const (
	// qrSize prints sharply at 8 cm.
	qrSize = 1024
	// maxPatchTries bounds how often an edit is compared again, when the link changes just as it is saved.
	maxPatchTries = 3
)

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
	return c.Links.Ref(r.query.Get("domain"), r.query.Get("key"))
}

func (c *Console) link(r *request) (link.Ref, api.Link, error) {
	ref, err := c.ref(r)
	if err != nil {
		return ref, api.Link{}, err
	}
	l, err := c.Links.Get(r.ctx, r.caller, ref)
	return ref, l, err
}

func (c *Console) showLink(r *request) error {
	ref, l, err := c.link(r)
	if err != nil {
		return err
	}
	version := strconv.FormatInt(int64(l.Version), 10)
	if link.KindOf(r.refusal) == link.ErrStale {
		r.refusal = link.Errorf(link.ErrStale, "someone else changed this link after you opened it, so nothing was changed. "+
			"This page now shows their version; send the form again to go ahead anyway")
	}
	p := linkPage{
		frame: c.frame(r, readable(l.ShortURL)), Link: l,
		Edit: r.editForm("edit", detailValues(l)), Expiry: r.editForm("expiry", r.expiryValues(l)), Controls: r.editForm("controls", r.controlValues(l)),
		Delete: r.form("delete", nil), Restore: r.form("restore", nil),
		Takedown: r.form("takedown", nil), Reinstate: r.form("reinstate", nil),
	}
	for _, f := range []*form{&p.Edit, &p.Expiry, &p.Controls, &p.Delete, &p.Restore} {
		f.Version = version
	}
	p.Takedown.Seen, p.Reinstate.Seen = takedownSeen(l), takedownSeen(l)
	mayChange := p.IsAdmin || p.CanWrite && !l.TakenDown
	p.Editable, p.Restorable = mayChange && l.Status != link.StatusDeleted, mayChange && l.Status != link.StatusActive
	var shown []form
	if p.Editable {
		shown = append(shown, p.Edit, p.Expiry, p.Controls)
	} else if p.Edit.Failed || p.Expiry.Failed || p.Controls.Failed {
		p.Restore.Kept = c.keep(r)
	}
	if p.IsAdmin && !l.TakenDown {
		shown = append(shown, p.Takedown)
	}
	p.alertUnless(r, shown...)
	if l.Account != r.caller.Account.ID {
		p.List = p.List.With("account", l.Account.String())
	}

	report, err := c.Links.Report(r.ctx, r.caller, ref, statsQuery(r))
	if p.Period = c.period(r, err); err == nil {
		p.Report = newReport(report)
	}
	return c.render(r, "link", p)
}

// seenVersion allows a change only to the version that the form was drawn from.
func (r *request) seenVersion() links.Precondition {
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

// patchLink saves what the user changed in an edit form, which was drawn from the given values of the link.
func (c *Console) patchLink(r *request, values func(api.Link) url.Values, read func(changed url.Values) (api.PatchLink, error)) error {
	try := func(ref link.Ref) (api.Link, error) {
		l, err := c.Links.Get(r.ctx, r.caller, ref)
		if err != nil {
			return l, err
		}
		changed, err := r.changes(values(l))
		// A deleted link has no form to show a conflict in, and refuses the patch itself.
		if err != nil && l.Status != link.StatusDeleted {
			return l, err
		}
		patch, err := read(changed)
		if err != nil {
			return l, err
		}
		return c.Links.Patch(r.ctx, r.caller, ref, patch, func(version link.Version) bool {
			// A form that doesn't say what it was drawn with can be compared only with its own version.
			return version == l.Version && (r.posted.Has("was") || r.seenVersion()(version))
		})
	}
	return c.changeLink(r, noticeSaved, func(ref link.Ref) (l api.Link, err error) {
		for range maxPatchTries {
			if l, err = try(ref); link.KindOf(err) != link.ErrStale {
				break
			}
		}
		return l, err
	})
}

func detailValues(l api.Link) url.Values {
	return url.Values{"url": {string(l.URL)}, "title": {l.Title}, "tags": {joinTags(l.Tags)}}
}

func (c *Console) editLink(r *request) error {
	return c.patchLink(r, detailValues, func(changed url.Values) (patch api.PatchLink, _ error) {
		if changed.Has("url") {
			patch.URL = api.Set(changed.Get("url"))
		}
		if changed.Has("title") {
			patch.Title = api.Set(changed.Get("title"))
		}
		if changed.Has("tags") {
			patch.Tags = api.Set(splitTags(changed.Get("tags")))
		}
		return patch, nil
	})
}

// expiryValues has the expiry in words, which are none of the form's choices but show in a conflict.
func (r *request) expiryValues(l api.Link) url.Values {
	if l.ExpiresAt == nil {
		return url.Values{"ttl": {"Never"}}
	}
	return url.Values{"ttl": {frame{Zone: r.zone}.Time(*l.ExpiresAt)}}
}

func (c *Console) setExpiry(r *request) error {
	return c.patchLink(r, r.expiryValues, func(url.Values) (patch api.PatchLink, _ error) {
		switch lifetime, err := r.lifetime(); {
		case err != nil:
			return patch, err
		case lifetime.TTL != nil:
			patch.TTL = api.Set(*lifetime.TTL)
		case lifetime.ExpiresAt != nil:
			patch.ExpiresAt = api.Set(*lifetime.ExpiresAt)
		default:
			return patch, link.Invalidf("ttl", "choose when the link expires")
		}
		return patch, nil
	})
}

func (c *Console) deleteLink(r *request) error {
	return c.changeLink(r, noticeDeleted, func(ref link.Ref) (api.Link, error) {
		return api.Link{}, c.Links.Delete(r.ctx, r.caller, ref, r.seenVersion())
	})
}

func (c *Console) restoreLink(r *request) error {
	ref, err := c.ref(r)
	if err == nil {
		_, err = c.Links.Restore(r.ctx, r.caller, ref, api.Lifetime{}, r.seenVersion())
	}
	if err != nil {
		return err
	}
	return c.resume(r, r.here(), noticeRestored)
}

func (c *Console) takeDown(r *request) error { return c.setTakedown(r, true, noticeTakenDown) }

func (c *Console) reinstate(r *request) error { return c.setTakedown(r, false, noticeReinstated) }

// takedownSeen stands in for the version, which a takedown doesn't change.
func takedownSeen(l api.Link) string {
	return fingerprint(strconv.FormatBool(l.TakenDown), l.TakedownReason)
}

func (c *Console) setTakedown(r *request, active bool, done notice) error {
	return c.changeLink(r, done, func(ref link.Ref) (api.Link, error) {
		l, err := c.Links.Get(r.ctx, r.caller, ref)
		if err != nil {
			return l, err
		}
		if !r.saw(takedownSeen(l)) {
			return l, link.Errorf(link.ErrConflict, "another admin decided on this link after you opened it, so nothing was changed. This page now shows their decision")
		}
		return c.Abuse.SetTakedown(r.ctx, r.caller, ref, active, r.posted.Get("reason"))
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
