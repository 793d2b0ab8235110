package link

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"time"

	"ginnel/pkg/destination"
)

// MaxClickLimit stays exact in a JSON reader that uses doubles.
const MaxClickLimit = 1_000_000_000_000

// PasswordHash is a slow hash in the PHC string format. Package password makes and checks them.
type PasswordHash string

// RedirectStatus is the HTTP status of a link's redirect. Zero stands for 302.
type RedirectStatus int

// ParseRedirectStatus gives 302 as zero, so that it is the same as naming none. Errors are ErrInvalid.
func ParseRedirectStatus(code int) (RedirectStatus, error) {
	switch code {
	case http.StatusFound:
		return 0, nil
	case http.StatusMovedPermanently, http.StatusTemporaryRedirect, http.StatusPermanentRedirect:
		return RedirectStatus(code), nil
	}
	return 0, Invalidf("redirect_status", "must be 301, 302, 307 or 308")
}

// Code returns the status to send.
func (s RedirectStatus) Code() int {
	if s == 0 {
		return http.StatusFound
	}
	return int(s)
}

// IsPermanent reports whether browsers are told to remember the redirect.
func (s RedirectStatus) IsPermanent() bool {
	return s == http.StatusMovedPermanently || s == http.StatusPermanentRedirect
}

// Controls change how a link answers. An ordinary link has the zero value.
// Stores, caches and events hold them as this JSON, so the names are part of their formats.
type Controls struct {
	NotBefore time.Time `json:"not_before,omitzero"`
	// MaxClicks is 0 for no limit. ImportedSpent of them were spent in the install that the link came from.
	MaxClicks      int64          `json:"max_clicks,omitzero"`
	ImportedSpent  int64          `json:"imported_spent,omitzero"`
	Password       PasswordHash   `json:"password_hash,omitzero"`
	RedirectStatus RedirectStatus `json:"redirect_status,omitzero"`
	ForwardQuery   bool           `json:"forward_query,omitzero"`
	// ExpiredURL is where the link leads from its expiry until its grace ends.
	ExpiredURL destination.URL `json:"expired_url,omitzero"`
}

// Guarded reports whether the destination is for some visitors only, and so must be neither shown nor cached.
func (c Controls) Guarded() bool { return c.MaxClicks > 0 || c.Password != "" }

// Encode returns the stored form, which is empty for an ordinary link.
func (c Controls) Encode() string {
	if c == (Controls{}) {
		return ""
	}
	text, _ := json.Marshal(c) // Every field encodes: times are checked to be within RFC 3339's years.
	return string(text)
}

// DecodeControls reads what Encode writes. It refuses a control that it doesn't know, because ignoring one
// that a newer release stored could open a link that was meant to be closed.
func DecodeControls(text string) (controls Controls, err error) {
	if text == "" {
		return controls, nil
	}
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&controls); err != nil {
		return Controls{}, fmt.Errorf("reading a link's controls: %w", err)
	}
	return controls, nil
}

// Spending is the answer to a request for clicks.
type Spending struct {
	Granted int64
	// UsedUp says that none is left afterwards.
	UsedUp bool
}

// RemainingClicks is what is left of the link's limit, if it has one.
func (l Link) RemainingClicks() int64 {
	return max(l.Controls.MaxClicks-l.Controls.ImportedSpent-l.SpentClicks, 0)
}

// Spend says what a request for clicks of the link with the given ID gets from this state of its key, and
// what SpentClicks must then be.
func (l Link) Spend(id ID, wanted int64) (result Spending, spent int64) {
	switch {
	case l.ID != id || l.IsTombstone():
		return Spending{UsedUp: true}, l.SpentClicks
	case l.Controls.MaxClicks == 0:
		return Spending{Granted: wanted}, l.SpentClicks
	}
	granted := min(wanted, l.RemainingClicks())
	return Spending{Granted: granted, UsedUp: granted == l.RemainingClicks()}, l.SpentClicks + granted
}
