package destination

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	whatwg "github.com/nlnwa/whatwg-url/url"
)

var (
	errNotURL = errors.New("is not a URL; give one such as https://example.com/page")
	errEmail  = errors.New("looks like an e-mail address or a user name before a host; give a URL such as https://example.com/page")

	errDoubledScheme = errors.New("has two schemes, as when an address is pasted after https://; give it with one")
	// doubledScheme matches what the standard would read as a host with an empty port, or as a host named "https".
	doubledScheme = regexp.MustCompile(`^(?i:https?):/+(?:[^/?#]*://|(?i:https?):?/)`)

	schemePrefix = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9+.-]*:`)
	// hostAndPort tells "example.com:8443/page" from "tel:123": both start like a scheme.
	hostAndPort = regexp.MustCompile(`^(?i:localhost|[^:]*\.[^:]*):[0-9]+(?:$|[/\\?#])`)
	// lineBreaks removes what the URL standard ignores wherever it stands.
	lineBreaks = strings.NewReplacer("\t", "", "\n", "", "\r", "")
)

// allowableScheme normalises a scheme from the operator's list.
func allowableScheme(name string) (string, error) {
	scheme := strings.ToLower(strings.TrimSpace(name))
	if schemePrefix.FindString(scheme+":") != scheme+":" {
		return "", fmt.Errorf("%q is not a scheme; give a name alone, such as mailto", name)
	}
	switch scheme {
	case "javascript", "data", "vbscript", "file":
		return "", fmt.Errorf("the scheme %q can't be allowed, because it runs code or reads files on the visitor's device", scheme)
	}
	return scheme, nil
}

// resolve parses text that has an allowed scheme, or starts with a host.
func (r *Rules) resolve(text string) (*whatwg.Url, error) {
	text = lineBreaks.Replace(text)
	scheme := strings.ToLower(strings.TrimSuffix(schemePrefix.FindString(text), ":"))
	switch {
	case slices.Contains(r.schemes, scheme):
		return parse(text)
	case scheme == "" || hostAndPort.MatchString(text):
		return parseWithoutScheme(text)
	}
	return nil, fmt.Errorf("has the scheme %.40q, which is not allowed; use one of %s", scheme, strings.Join(r.schemes, ", "))
}

// parseWithoutScheme supplies https, but only where text plainly starts with a
// host: the standard would also make hosts of "hello", "3.14" and "/page".
func parseWithoutScheme(text string) (*whatwg.Url, error) {
	text = strings.TrimPrefix(text, "//")
	authority := before(text, `/\?#`)
	if authority == "" || strings.Contains(authority, " ") {
		return nil, errNotURL
	}
	if strings.Contains(authority, "@") {
		return nil, errEmail
	}
	parsed, err := parse("https://" + text)
	if err != nil {
		return nil, err
	}
	if !isPlainlyHost(parsed, before(authority, ":")) {
		return nil, errNotURL
	}
	return parsed, nil
}

func isPlainlyHost(parsed *whatwg.Url, typed string) bool {
	host := parsed.Hostname()
	switch {
	case parsed.IsIPv6(), host == "localhost":
		return true
	case parsed.IsIPv4():
		return host == typed
	}
	labels := strings.Split(strings.TrimSuffix(host, "."), ".")
	return len(labels) > 1 && !slices.Contains(labels, "")
}
