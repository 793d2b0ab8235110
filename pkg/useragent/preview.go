package useragent

import "strings"

// previewers fetch a link that somebody pasted or published. Most others say that they are a bot.
var previewers = []string{
	"crawl", "spider", "slurp", "preview", "unfurl", "embed", "opengraph", "facebookexternalhit", "facebookcatalog", "meta-external",
	"whatsapp/", "iframely", "vkshare", "cardyb", "mastodon/", "pleroma", "akkoma", "misskey", "summaly", "synapse", "mattermost",
	"rocket.chat", "slack-imgproxy", "kakaotalk-scrap", "line-poker", "pinterest/0.", "googleother", "google-pagerenderer",
	"developers.google.com",
}

// linkCheckers are the mail filters and office programs that try a link before its reader does.
var linkCheckers = []string{
	"microsoft office", "ms-office", "msoffice", "libreoffice", "openoffice", "webdav", "davclnt",
	"barracuda", "proofpoint", "urldefense", "mimecast", "safelink", "ironport", "symantec", "trendmicro", "forcepoint", "sophos",
	"fortiguard", "scan", "check",
}

// IsPreview reports whether an agent fetches links that nobody has opened. A tool that a person runs, such
// as curl, is a robot but not a preview. Those all name themselves, which some mail filters don't.
// It is quick enough for a redirect.
func IsPreview(agent string) bool {
	if strings.TrimSpace(agent) == "" {
		return true
	}
	lower := lookalikes.Replace(strings.ToLower(agent[:min(len(agent), maxAgentBytes)]))
	if isWebView(lower) && !strings.Contains(lower, "compatible") {
		return false
	}
	return botWord.MatchString(lower) || containsAny(lower, previewers) || containsAny(lower, linkCheckers)
}
