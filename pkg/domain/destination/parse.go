package destination

import (
	"errors"
	"net/url"
	"regexp"
	"strings"
	"unicode/utf8"

	whatwgerrors "github.com/nlnwa/whatwg-url/errors"
	whatwg "github.com/nlnwa/whatwg-url/url"
	"golang.org/x/net/idna"
)

var (
	errNoHost = errors.New("has no host; give a URL such as https://example.com/page")
	errHost   = errors.New("has a host that is not a valid name or IP address")
	errPort   = errors.New("has a port that is not a number from 0 to 65535")

	// The standard now escapes ^ in a path; the parser's own set does not.
	pathEscapes = whatwg.PathPercentEncodeSet.Set('^')
	// browserIDNA is UTS #46 with the URL standard's options.
	browserIDNA = idna.New(idna.MapForLookup(), idna.BidiRule(), idna.Transitional(false),
		idna.StrictDomainName(false), idna.CheckHyphens(false))
	endsInNumber = regexp.MustCompile(`(?:^|\.)(?:[0-9]+|0x[0-9a-f]*)\.?$`)
)

// parse reads an absolute URL by the WHATWG standard. Errors are fit for users.
func parse(text string) (*whatwg.Url, error) {
	var host hostReader
	parsed, err := whatwg.NewParser(
		whatwg.WithPathPercentEncodeSet(pathEscapes),
		whatwg.WithPreParseHostFunc(host.read),
		whatwg.WithPostParseHostFunc(host.restore),
	).Parse(text)
	if host.invalid {
		return nil, errHost
	}
	if err != nil {
		return nil, explain(err)
	}
	return parsed, nil
}

// explain replaces the parser's message, which repeats the whole input.
func explain(err error) error {
	switch whatwgerrors.Type(err) {
	case whatwgerrors.HostMissing, whatwgerrors.InvalidCredentials:
		return errNoHost
	case whatwgerrors.PortInvalid, whatwgerrors.PortOutOfRange:
		return errPort
	}
	return errHost
}

// hostReader takes domain names away from the parser, which differs from
// browsers: it refuses an underscore beside an international label and ASCII
// labels that only look like punycode, and it accepts signed numbers in IPv4
// and doubled brackets round IPv6. Addresses are still the parser's to read.
type hostReader struct {
	domain  string
	invalid bool
}

// standIn is what the parser sees in place of a domain name.
const standIn = "domain.invalid"

func (h *hostReader) read(parsed *whatwg.Url, host string) string {
	if strings.HasPrefix(host, "[") {
		h.invalid = strings.Count(host, "[") != 1 || strings.Count(host, "]") != 1
		return host
	}
	if !parsed.IsSpecialScheme() {
		return host
	}
	domain, err := domainToASCII(host)
	if err != nil {
		h.invalid = true
		return standIn
	}
	if endsInNumber.MatchString(domain) {
		h.invalid = strings.ContainsAny(domain, "+-")
		return domain
	}
	h.domain = domain
	return standIn
}

func (h *hostReader) restore(*whatwg.Url, string) string { return h.domain }

func domainToASCII(host string) (string, error) {
	domain, err := url.PathUnescape(host)
	if err != nil || !utf8.ValidString(domain) {
		return "", errHost
	}
	if strings.ContainsFunc(domain, func(r rune) bool { return r >= utf8.RuneSelf }) {
		if domain, err = browserIDNA.ToASCII(domain); err != nil {
			return "", errHost
		}
	}
	if domain == "" || strings.ContainsFunc(domain, isForbiddenInDomain) {
		return "", errHost
	}
	return strings.ToLower(domain), nil
}

func isForbiddenInDomain(r rune) bool {
	return r <= ' ' || r > '~' || strings.ContainsRune(`#%/:<>?@[\]^|`, r)
}
