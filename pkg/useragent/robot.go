package useragent

import (
	"regexp"
	"slices"
	"strings"
)

// All of these lists are matched against the agent in lower case.
var (
	// lookalikes are parts of people's agents that contain a robot's word.
	lookalikes = strings.NewReplacer(
		"cubot", "", "; search;", ";", "camscanner", "", "libhttp", "",
	)

	// robotWords say what a program does, or give a way to reach its owner.
	robotWords = []string{
		"bot", "crawl", "spider", "scrap", "slurp", "fetch", "index", "archiv", "extract", "harvest", "download", "parser",
		"scan", "check", "monitor", "uptime", "synthetic", "probe", "audit", "inspect", "validat", "verif", "analyz", "security",
		"preview", "thumbnail", "screenshot", "snapshot", "favicon", "render", "unfurl", "proxy", "feed", "rss",
		"agent", "headless", "http", "www.", "library",
	}

	// robotNames are tools and services that otherwise pass for a browser.
	robotNames = []string{
		"phantomjs", "slimerjs", "selenium", "webdriver", "puppeteer", "playwright", "cypress/", "jsdom", "htmlunit", "wkhtmlto",
		"lighthouse", "ptst/", "gtmetrix", "pingdom", "page speed", "powershell", "python", "cloudflare",
		"google-", "-google", "googleother", "googleweblight", "facebookexternalhit", "facebookcatalog", "whatsapp/",
	}

	// contact is a domain name standing alone or in an e-mail address. An app's
	// identifier, such as jp.co.example.app, goes on after a dot and doesn't match.
	contact = regexp.MustCompile(`[a-z0-9]\.(?:com|org|net|io|ai|info)(?:$|[^a-z0-9.])`)

	// browserStarts begin the agents of browsers that don't pose as Mozilla.
	browserStarts = []string{"opera", "ucweb", "lynx/", "links (", "elinks", "w3m", "dillo", "netsurf", "midori", "com.apple.webkit"}

	// personalMarks appear when an app or a simple phone speaks for its owner.
	personalMarks = []string{
		"browser", "webview", "midp", "(iphone", "(ipad", "(android", "; android", "; ios ", "amigaos", "morphos", "[fban/", "outlook",
	}

	// platforms are what a real browser names in its first parentheses.
	platforms = []string{
		"win", "mac", "linux", "android", "x11", "iphone", "ipad", "ipod", "cros", "bsd", "sunos", "mobile", "tablet", "phone",
		"tv", "playstation", "nintendo", "crkey", "web0s", "webos", "tizen", "harmony", "fuchsia", "blackberry", "bb10", "playbook",
		"symbian", "series", "meego", "amiga", "haiku", "beos", "os/2",
	}

	// olderBrowsers are the only ones that call themselves "compatible".
	olderBrowsers = []string{"msie", "konqueror", "ibrowse", "webpositive", "netfront", "icab", "opera", "omniweb"}
)

// isRobot needs no list of crawlers: robots mostly say what they do, and those
// that don't seldom have the shape of a browser's agent.
func isRobot(agent string) bool {
	lower := lookalikes.Replace(strings.ToLower(strings.TrimSpace(agent)))
	if containsAny(lower, robotWords) || containsAny(lower, robotNames) || contact.MatchString(lower) {
		return true
	}
	if strings.Contains(lower, "compatible") && !containsAny(lower, olderBrowsers) {
		return true
	}
	if strings.HasPrefix(lower, "mozilla/") {
		return !hasBrowserShape(lower)
	}
	return !containsAny(lower, personalMarks) &&
		!slices.ContainsFunc(browserStarts, func(start string) bool { return strings.HasPrefix(lower, start) })
}

// hasBrowserShape reports whether a Mozilla agent names a platform, and leaves
// WebKit's fixed remark alone, where many robots sign their names.
func hasBrowserShape(lower string) bool {
	if containsAny(lower, []string{"like gecko; ", "like gecko, "}) && !strings.Contains(lower, "like gecko, safari") {
		return false
	}
	_, rest, _ := strings.Cut(lower, "(")
	details, _, _ := strings.Cut(rest, ")")
	return containsAny(details, platforms) || containsAny(details, olderBrowsers) || strings.Contains(details, "rv:")
}

func containsAny(text string, parts []string) bool {
	return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(text, part) })
}
