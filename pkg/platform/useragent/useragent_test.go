package useragent

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

// The agents in this file are model-labelled.
const (
	blink   = " AppleWebKit/537.36 (KHTML, like Gecko) Chrome/131.0.0.0 "
	windows = "Mozilla/5.0 (Windows NT 10.0; Win64; x64)" + blink + "Safari/537.36"
	android = "Mozilla/5.0 (Linux; Android 10; K)" + blink + "Mobile Safari/537.36"
	webView = "Mozilla/5.0 (Linux; Android 14; Pixel 8 Build/AP2A; wv) AppleWebKit/537.36 (KHTML, like Gecko) Version/4.0 Chrome/131.0.0.0 Mobile Safari/537.36"
	webKit  = " AppleWebKit/605.1.15 (KHTML, like Gecko) "
	iPhone  = "Mozilla/5.0 (iPhone; CPU iPhone OS 17_5 like Mac OS X)" + webKit
)

func TestPeople(t *testing.T) {
	for _, test := range []struct {
		agent   string
		device  Device
		browser Browser
		system  System
	}{
		{windows, Desktop, "Chrome", "Windows"},
		{windows + " Edg/131.0.0.0", Desktop, "Edge", "Windows"},
		{windows + " OPR/115.0.0.0", Desktop, "Opera", "Windows"},
		{"Mozilla/5.0 (Windows NT 6.1; Trident/7.0; Tablet PC 2.0; rv:11.0) like Gecko", Desktop, "Internet Explorer", "Windows"},
		{"Mozilla/5.0 (X11; Ubuntu; Linux x86_64; rv:133.0) Gecko/20100101 Firefox/133.0", Desktop, "Firefox", "Linux"},
		{"Mozilla/5.0 (Macintosh; Intel Mac OS X 10_15_7)" + webKit + "Version/18.1 Safari/605.1.15", Desktop, "Safari", "macOS"},
		{"Mozilla/5.0 (X11; CrOS x86_64 14541.0.0)" + blink + "Safari/537.36", Desktop, "Chrome", "ChromeOS"},
		{android, Phone, "Chrome", "Android"},
		{strings.Replace(android, "K)", "CUBOT X30)", 1), Phone, "Chrome", "Android"},
		{strings.Replace(android, "Chrome/", "SamsungBrowser/27.0 Chrome/", 1), Phone, "Samsung Internet", "Android"},
		{strings.Replace(android, "Mobile ", "", 1), Tablet, "Chrome", "Android"},
		{"Mozilla/5.0 (Phone; OpenHarmony 5.0)" + blink + "Safari/537.36 Mobile", Phone, "Chrome", "HarmonyOS"},
		{iPhone + "Version/17.5 Mobile/15E148 Safari/604.1", Phone, "Safari", "iOS"},
		{iPhone + "CriOS/131.0.6778.73 Mobile/15E148 Safari/604.1", Phone, "Chrome", "iOS"},
		{"Mozilla/5.0 (iPad; CPU OS 17_5 like Mac OS X)" + webKit + "Version/17.5 Mobile/15E148 Safari/604.1", Tablet, "Safari", "iOS"},
		{iPhone + "Mobile/15E148", Phone, "In-app browser", "iOS"},
		{iPhone + "GSA/343.0.695551749 Mobile/15E148 Safari/604.1", Phone, "Google app", "iOS"},
		{iPhone + "Mobile/15E148 [FBAN/FBIOS;FBAV/490.0.0.1;FBDV/iPhone15,2]", Phone, "Facebook", "iOS"},
		{iPhone + "Mobile/15E148 Instagram 350.0.0.1.2 (iPhone15,2; iOS 17_5; en_US)", Phone, "Instagram", "iOS"},
		{iPhone + "Mobile/15E148 [LinkedInApp]/9.30", Phone, "LinkedIn", "iOS"},
		{iPhone + "Mobile/15E148 MicroMessenger/8.0.50 NetType/WIFI", Phone, "WeChat", "iOS"},
		{webView + " musical_ly_2023 Channel/googleplay BytedanceWebview/d8a21c6", Phone, "TikTok", "Android"},
		{webView + " Telegram-Android/11.4.2 (Google Pixel 8; Android 14; SDK 34; HIGH)", Phone, "Telegram", "Android"},
		{webView + " YJApp-ANDROID jp.co.yahoo.android.yjtop/3.170.0", Phone, "In-app browser", "Android"},
		{webView + " AbbottSecurityScanner/2.0", Phone, "In-app browser", "Android"},
		{"Mozilla/5.0 (SMART-TV; Linux; Tizen 6.0)" + blink + "TV Safari/537.36", TV, "Chrome", "Tizen"},
		{"Mozilla/5.0 (PlayStation 4 5.55)" + webKit, Console, Other, Other},
		{"Lynx/2.9.0 libwww-FM/2.14", Other, Other, Other},
	} {
		want := Profile{Device: test.device, Browser: test.browser, System: test.system}
		if got := Classify(test.agent); got != want {
			t.Errorf("Classify(%q) = %+v; want %+v", test.agent, got, want)
		}
	}
}

func TestRobots(t *testing.T) {
	want := Profile{Robot: true, Device: Other, Browser: Other, System: Other}
	for _, agent := range []string{
		"", " ", "-", "\xff\x00", "Mozilla/5.0", "NeverSeenBefore/1.0", "curl/8.5.0", "Wget/1.21", "Go-http-client/2.0", "okhttp/4.12.0",
		"python-requests/2.32", "axios/1.7.7", "Java/21", "node", "LinkSweeper/1.0",
		"Mozilla/5.0 (Windows NT 10.0; Microsoft Windows 10.0.19045; en-US) PowerShell/7.4.6",
		"WhatsApp/2.23.20.0 A", "TelegramBot (like TwitterBot)", "Slackbot-LinkExpanding 1.0", "facebookexternalhit/1.1",
		"Mozilla/5.0 (Windows NT 6.1; WOW64) SkypeUriPreview Preview/0.5",
		"Mozilla/5.0 (compatible; Unheard/1.0)",
		windows + " facebookexternalhit/1.1 Facebot Twitterbot/1.0",
		windows + " (+https://example.org/about)",
		webView + " Unheardbot/1.0",
		windows + " owner@example.org",
		strings.Replace(windows, "Chrome/", "HeadlessChrome/", 1),
		strings.Replace(windows, "like Gecko", "like Gecko; Unheard", 1),
	} {
		if got := Classify(agent); got != want {
			t.Errorf("Classify(%q) = %+v; want %+v", agent, got, want)
		}
	}
}

func TestInventedAgentsCannotInventNames(t *testing.T) {
	const agent = "Invented/1.0 CFNetwork/1399 Darwin/22.1.0 (iPhone)"
	if got := Classify(agent); got.Robot || got.Browser != Other {
		t.Errorf("Classify(%q) = %+v; want a person with another browser", agent, got)
	}
}

func TestOnlyTheStartOfALongAgentIsRead(t *testing.T) {
	if got := Classify(android + strings.Repeat(" x", maxAgentBytes) + " crawler"); got.Browser != "Chrome" {
		t.Errorf("got %+v; want Chrome", got)
	}
}

func TestEveryNameHasABit(t *testing.T) {
	if names := len(browserRules) + len(systemRules); names > 64 {
		t.Errorf("there are %d rules", names)
	}
}

func TestTheAutomatonFindsWhatASearchForEachWordDoes(t *testing.T) {
	random, marks := rand.New(rand.NewPCG(1, 2)), markWords()
	var words []string
	for _, list := range marks {
		words = append(words, list...)
	}
	slices.Sort(words)
	for range 2000 {
		text := "x"
		for range 6 {
			word := strings.Trim(words[random.IntN(len(words))], "^$")
			text += strings.Repeat("z", random.IntN(2)*random.IntN(100)) + word[random.IntN(2)*random.IntN(len(word)):]
		}
		text = text[:min(len(text), maxAgentBytes-1)] + "x"
		var want mark
		for mark, list := range marks {
			if slices.ContainsFunc(list, func(word string) bool { return strings.Contains("^"+text+"$", word) }) {
				want |= mark
			}
		}
		if got := scan(strings.ToUpper(text)).marks; got != want && want&lookalike == 0 {
			t.Fatalf("%q has the marks %b, want %b", text, got, want)
		}
	}
}

func BenchmarkClassify(b *testing.B) {
	for b.Loop() {
		Classify(android)
	}
}
