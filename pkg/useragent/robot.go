package useragent

import (
	"regexp"
	"slices"
	"strings"
)

// All of these are matched against the agent in lower case.
var (
	// lookalikes are parts of people's agents that contain a robot's word.
	lookalikes = strings.NewReplacer("cubot", "", "libhttp", "")

	// botWord starts or ends a word; inside one (Abbott) it means nothing.
	botWord = regexp.MustCompile(`bots?(?:$|[^a-z])|\bbot`)

	// declarations mark a robot whatever else the agent says.
	declarations = []string{
		"crawl", "spider", "scrap", "slurp", "headless", "preview", "http:", "https:",
		"phantomjs", "slimerjs", "selenium", "webdriver", "puppeteer", "playwright", "cypress/", "jsdom", "htmlunit", "wkhtmlto",
		"lighthouse", "ptst/", "gtmetrix", "pingdom", "page speed", "powershell", "python",
		"googleother", "googleweblight", "facebookexternalhit", "facebookcatalog",
	}

	// jobs say what a robot does. An app may have one in its name, so they don't
	// count in a web view.
	jobs = []string{
		"fetch", "index", "archiv", "extract", "harvest", "download", "parser", "classifier",
		"scan", "check", "monitor", "uptime", "synthetic", "probe", "audit", "inspect", "validat", "verif", "analyz", "security",
		"thumbnail", "screenshot", "snapshot", "favicon", "render", "unfurl", "proxy", "feed", "rss",
		"agent", "http", "www.", "cloudflare", "google-", "-google",
	}

	// contact is a domain name standing alone or in an e-mail address. An app's
	// identifier (jp.co.example.app) or name (Example.com/2.1) doesn't match.
	contact = regexp.MustCompile(`[a-z0-9]\.(?:com|org|net|io|ai|info)(?:$|[ ;,)]|/[a-z])`)

	// browserStarts begin the agents of browsers that don't pose as Mozilla.
	browserStarts = []string{"opera", "ucweb", "lynx/", "links (", "elinks", "w3m", "dillo", "netsurf", "midori", "com.apple.webkit"}

	// personalMarks appear when an app on a personal device speaks for its owner.
	personalMarks = []string{
		"browser", "webview", "webkit/", "gecko/", "[fban/", "outlook",
		"android", "phone", "ipad", "cfnetwork/", "midp", "playstation", "xbox", "nintendo", "roku",
	}

	// platforms are what a browser names in its first parentheses.
	platforms = []string{
		"win", "mac", "linux", "android", "x11", "ipad", "ipod", "ios", "cros", "bsd", "sunos", "mobile", "tablet", "phone",
		"tv", "playstation", "nintendo", "crkey", "web0s", "webos", "tizen", "harmony", "fuchsia", "blackberry", "bb10", "playbook",
		"symbian", "series", "meego", "amiga", "morphos", "haiku", "beos", "os/2",
	}

	// olderBrowsers call themselves "compatible", which is otherwise a robot's habit.
	olderBrowsers = []string{"msie", "konqueror", "netfront", "icab", "opera", "omniweb", "browse "}
)

// isRobot needs no list of crawlers: robots mostly say what they do, and those
// that don't seldom have the shape of a browser's agent. In doubt it answers no,
// since a person taken for a robot is the worse mistake.
func isRobot(agent string) bool {
	lower := lookalikes.Replace(strings.ToLower(strings.TrimSpace(agent)))
	switch {
	case botWord.MatchString(lower), containsAny(lower, declarations):
		return true
	case isWebView(lower) && !strings.Contains(lower, "compatible"):
		return false
	case containsAny(lower, jobs), contact.MatchString(lower):
		return true
	}
	return !hasBrowserShape(lower)
}

// isWebView knows Android's mark, and the build number with no Safari of iOS.
func isWebView(lower string) bool {
	return strings.Contains(lower, "; wv)") || strings.Contains(lower, " mobile/") && !strings.Contains(lower, "safari/")
}

func hasBrowserShape(lower string) bool {
	_, rest, _ := strings.Cut(lower, "(")
	details, rest, _ := strings.Cut(rest, ")")
	switch {
	case strings.Contains(rest, "compatible;"), strings.Contains(rest, "like gecko; "):
		return false // A robot's name, added to a browser's agent.
	case containsAny(details, platforms), containsAny(details, olderBrowsers):
		return true
	case strings.Contains(details, "compatible"):
		return false
	case strings.HasPrefix(lower, "mozilla/") && strings.Contains(details, ";"):
		return true // A platform that isn't listed.
	}
	return containsAny(lower, personalMarks) ||
		slices.ContainsFunc(browserStarts, func(start string) bool { return strings.HasPrefix(lower, start) })
}

func containsAny(text string, parts []string) bool {
	return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(text, part) })
}
