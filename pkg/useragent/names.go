package useragent

import (
	"slices"
	"strings"
)

// Other is the device, browser or system that isn't in the vocabulary.
const Other = "Other"

// Device is a kind of device: one of the constants here, or Other.
type Device string

// The kinds of device.
const (
	Desktop Device = "Desktop"
	Phone   Device = "Phone"
	Tablet  Device = "Tablet"
	TV      Device = "TV"
	Console Device = "Console"
)

// Browser is a browser or an app with one inside, such as "Firefox" or
// "Instagram", with no version. It is never text taken from the agent.
type Browser string

// System is an operating system, such as "iOS", with no version. It is never
// text taken from the agent.
type System string

// browserMarks name the apps that the parser takes for the web view they embed.
var browserMarks = []struct {
	mark    string
	browser Browser
}{
	{"micromessenger/", "WeChat"},
	{"musical_ly", "TikTok"},
	{"bytedancewebview", "TikTok"},
	{"linkedinapp", "LinkedIn"},
	{"telegram-android", "Telegram"},
	{"kakaotalk", "KakaoTalk"},
	{"naver(inapp", "Naver"},
}

// browserNames lists the parser's families under the name that reports show.
var browserNames = map[Browser][]string{
	"Chrome":            {"Chrome", "Chrome Mobile", "Chrome Mobile iOS", "Chromium"},
	"Safari":            {"Safari", "Mobile Safari"},
	"Firefox":           {"Firefox", "Firefox Mobile", "Firefox iOS", "Firefox Alpha", "Firefox Beta"},
	"Edge":              {"Edge", "Edge Mobile"},
	"Opera":             {"Opera", "Opera Mobile", "Opera Mini", "Opera Tablet", "Opera Touch"},
	"Internet Explorer": {"IE", "IE Mobile"},
	"Samsung Internet":  {"Samsung Internet"},
	"Android Browser":   {"Android"},
	"Brave":             {"Brave"},
	"Vivaldi":           {"Vivaldi"},
	"DuckDuckGo":        {"DuckDuckGo", "DuckDuckGo Mobile"},
	"Ecosia":            {"Ecosia Android", "Ecosia iOS"},
	"Yandex":            {"Yandex Browser"},
	"UC Browser":        {"UC Browser"},
	"QQ Browser":        {"QQ Browser", "QQ Browser Mobile", "QQ Browser Mini"},
	"Baidu":             {"Baidu Browser", "Baidu Explorer"},
	"Huawei Browser":    {"Huawei Browser"},
	"Mi Browser":        {"MiuiBrowser"},
	"Whale":             {"Whale"},
	"Silk":              {"Amazon Silk"},
	"Google app":        {"Google"},
	"Facebook":          {"Facebook", "Facebook Messenger"},
	"Instagram":         {"Instagram"},
	"Snapchat":          {"Snapchat"},
	"Pinterest":         {"Pinterest"},
	"X":                 {"Twitter"},
	"LINE":              {"LINE"},
	"Slack":             {"Slack Desktop Client"},
	"Outlook":           {"Outlook"},
	"Thunderbird":       {"Thunderbird"},
	"In-app browser":    {"Chrome Mobile WebView", "Mobile Safari UI/WKWebView"},
}

// systemNames lists the parser's families under the name that reports show.
var systemNames = map[System][]string{
	"Windows":       {"Windows"},
	"macOS":         {"Mac OS X", "Mac OS"},
	"iOS":           {"iOS"},
	"Android":       {"Android"},
	"ChromeOS":      {"Chrome OS"},
	"Linux":         {"Linux", "Ubuntu", "Kubuntu", "Debian", "Fedora", "Red Hat", "CentOS", "SUSE", "openSUSE", "Gentoo", "Arch Linux", "Linux Mint"},
	"BSD":           {"FreeBSD", "OpenBSD", "NetBSD"},
	"Windows Phone": {"Windows Phone", "Windows Mobile"},
	"BlackBerry":    {"BlackBerry OS", "BlackBerry Tablet OS"},
	"KaiOS":         {"KaiOS"},
	"Tizen":         {"Tizen"},
	"webOS":         {"webOS", "Web0S"},
}

var (
	consoleMarks = []string{"playstation", "xbox", "nintendo"}
	tvMarks      = []string{"smart-tv", "smarttv", "hbbtv", "googletv", "android tv", "appletv", "bravia", "crkey", "roku", "web0s", "; aft"}
	tabletMarks  = []string{"ipad", "; tablet;", "kindle", "playbook"}
	phoneMarks   = []string{"mobi", "phone", "ipod", "midp", "opera mini", "symbian"}
)

func browserOf(lower, family string) Browser {
	for _, app := range browserMarks {
		if strings.Contains(lower, app.mark) {
			return app.browser
		}
	}
	return nameOf(browserNames, family)
}

func systemOf(lower, family string) System {
	if containsAny(lower, []string{"harmonyos", "openharmony"}) {
		return "HarmonyOS"
	}
	return nameOf(systemNames, family)
}

func nameOf[Name ~string](names map[Name][]string, family string) Name {
	for name, families := range names {
		if slices.Contains(families, family) {
			return name
		}
	}
	return Other
}

func deviceOf(lower string, system System) Device {
	switch {
	case containsAny(lower, consoleMarks):
		return Console
	case containsAny(lower, tvMarks):
		return TV
	case containsAny(lower, tabletMarks):
		return Tablet
	case containsAny(lower, phoneMarks):
		return Phone
	}
	switch system {
	case "Windows", "macOS", "Linux", "ChromeOS", "BSD":
		return Desktop
	case "Android":
		// Browsers say "Mobile" on a phone and nothing on a tablet; apps say neither.
		if strings.HasPrefix(lower, "mozilla/") {
			return Tablet
		}
	}
	return Other
}
