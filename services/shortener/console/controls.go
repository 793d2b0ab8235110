package console

import (
	"net/url"
	"strconv"
	"strings"
	"time"

	"ginnel/pkg/api"
	"ginnel/pkg/domain/link"
	"ginnel/services/shortener/web"
)

// localMinute is the format of a field for a date and a time.
const localMinute = "2006-01-02T15:04"

// controlValues fills the template "controls" from a link.
func (r *request) controlValues(l api.Link) url.Values {
	values := url.Values{"redirect_status": {strconv.Itoa(l.RedirectStatus)}, "expired_url": {string(l.ExpiredURL)}}
	if l.NotBefore != nil {
		values.Set("not_before", l.NotBefore.In(r.zone).Format(localMinute))
	}
	if l.MaxClicks != nil {
		values.Set("max_clicks", strconv.FormatInt(*l.MaxClicks, 10))
	}
	if l.ForwardQuery {
		values.Set("forward_query", "on")
	}
	return values
}

// controls reads fields of the template "controls". Those that aren't given are left alone, and so is an empty
// password, which is never shown.
func (r *request) controls(fields url.Values) (controls api.Controls, err error) {
	edited := func(name string) api.Optional[string] {
		text := strings.TrimSpace(fields.Get(name))
		return api.Optional[string]{Present: fields.Has(name), Null: fields.Has(name) && text == "", Value: text}
	}
	controls = api.Controls{NotBefore: edited("not_before"), ExpiredURL: edited("expired_url")}
	if controls.NotBefore.HasValue() {
		at, err := time.ParseInLocation(localMinute, controls.NotBefore.Value, r.zone)
		if err != nil {
			return controls, link.Invalidf("not_before", "choose a date and a time")
		}
		controls.NotBefore.Value = at.Format(time.RFC3339)
	}
	var ok bool
	if controls.MaxClicks, ok = web.FormNumber(fields, "max_clicks"); !ok || (controls.MaxClicks.HasValue() && controls.MaxClicks.Value < 1) {
		return controls, link.Invalidf("max_clicks", "must be a whole number from 1, or empty for no limit")
	}
	if status := edited("redirect_status"); status.HasValue() {
		code, _ := strconv.Atoi(status.Value) // Anything else is refused with the choices.
		controls.RedirectStatus = api.Set(code)
	}
	controls.ForwardQuery = web.FormValue(fields, "forward_query", len(ticked(fields["forward_query"])) > 0)
	if password := fields.Get("password"); password != "" {
		controls.Password = api.Set(password)
	} else if len(ticked(fields["unlock"])) > 0 {
		controls.Password = api.Clear[string]()
	}
	return controls, nil
}

func (c *Console) setControls(r *request) error {
	return c.patchLink(r, r.controlValues, func(changed url.Values) (patch api.PatchLink, err error) {
		patch.Controls, err = r.controls(changed)
		return patch, err
	})
}
