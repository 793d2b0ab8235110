package transfer

import (
	"cmp"
	"net/http"

	"ginnel/pkg/api/linkfile"
	"ginnel/pkg/domain/link"
	"ginnel/pkg/part/password"
)

// checkBehaviour reads an exported link's destination and controls. Unlike a title, neither is ever mended.
func (im *importer) checkBehaviour(e *entry) (err error) {
	from := e.record.Link
	check := im.links.CheckDestination
	if from.Takedown.Active {
		// It leads nowhere, and refusing it would free its key.
		check = im.links.ParseDestination
	}
	if e.link.URL, err = check("url", from.URL); err != nil {
		return err
	}
	controls := link.Controls{
		NotBefore: from.NotBefore, MaxClicks: from.MaxClicks, ImportedSpent: from.SpentClicks,
		Password: link.PasswordHash(from.PasswordHash), ForwardQuery: from.ForwardQuery,
	}
	if max(controls.MaxClicks, controls.ImportedSpent) > link.MaxClickLimit {
		return link.Invalidf("max_clicks", "can be at most %d", int64(link.MaxClickLimit))
	}
	if controls.RedirectStatus, err = link.ParseRedirectStatus(int(cmp.Or(from.RedirectStatus, http.StatusFound))); err != nil {
		return err
	}
	if from.ExpiredURL != "" {
		if controls.ExpiredURL, err = check("expired_url", from.ExpiredURL); err != nil {
			return err
		}
	}
	e.link.Controls = controls
	if from.PasswordHash == "" || from.PasswordHash == linkfile.WithheldPassword {
		return nil
	}
	return password.CheckHash(controls.Password)
}

// checkPassword refuses to make a link whose password the file lacks. One that is there already is unchanged.
func (e *entry) checkPassword() {
	if e.link.Controls.Password == linkfile.WithheldPassword {
		e.refusal = link.Errorf(link.ErrForbidden, "the link has a password, which only an admin's export carries, so it is not imported as an open link")
	}
}
