package destination

import (
	"fmt"
	"net/netip"
	"net/url"
	"path"
	"regexp"
	"slices"
	"strings"

	whatwg "github.com/nlnwa/whatwg-url/url"
)

// loopback stands for every name and address of the visitor's own machine.
const loopback = "localhost"

var percentEscape = regexp.MustCompile(`%[0-9A-Fa-f]{2}`)

// place is where an http or https URL leads, with its spelling taken away.
type place struct {
	host string
	port string // empty for 80 and 443, as one usually redirects to the other
	path string // decoded and cleaned, and ending in a slash
}

func parseBase(raw string) (place, error) {
	parsed, err := parse(raw)
	if err != nil || !isWeb(parsed) {
		return place{}, fmt.Errorf("%q is not a base URL; give one such as https://go.example.org", raw)
	}
	return placeOf(parsed), nil
}

func (r *Rules) isOwnLink(parsed *whatwg.Url) bool {
	return isWeb(parsed) && slices.ContainsFunc(r.own, placeOf(parsed).isLinkUnder)
}

// isLinkUnder reports whether p could be a short link, now or later. The base
// itself and the console never are.
func (p place) isLinkUnder(base place) bool {
	if p.host != base.host {
		return false
	}
	// A public host on the default port is behind a proxy, and any other port
	// may reach the same server. Elsewhere the port is what tells servers apart.
	if p.port != base.port && (base.port != "" || base.host == loopback) {
		return false
	}
	key, under := strings.CutPrefix(p.path, base.path)
	return under && key != "" && !strings.HasPrefix(key, "-/")
}

func isWeb(parsed *whatwg.Url) bool {
	return parsed.Scheme() == "http" || parsed.Scheme() == "https"
}

func placeOf(parsed *whatwg.Url) place {
	port := parsed.Port()
	if port == "80" || port == "443" {
		port = ""
	}
	cleaned := path.Clean(unescape(parsed.Pathname()))
	return place{host: canonicalHost(parsed.Hostname()), port: port, path: strings.TrimSuffix(cleaned, "/") + "/"}
}

func canonicalHost(host string) string {
	host = strings.TrimRight(host, ".")
	if strings.HasSuffix(host, ".localhost") {
		return loopback
	}
	address, err := netip.ParseAddr(strings.Trim(host, "[]"))
	if err != nil {
		return host
	}
	if address = address.Unmap(); address.IsLoopback() || address.IsUnspecified() {
		return loopback
	}
	return address.String()
}

// unescape decodes percent-escapes once and leaves a stray % alone, as servers do.
func unescape(text string) string {
	return percentEscape.ReplaceAllStringFunc(text, func(escape string) string {
		decoded, _ := url.PathUnescape(escape) // The pattern matches only valid escapes.
		return decoded
	})
}
