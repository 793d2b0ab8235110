package useragent

import (
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"strings"
	"testing"
)

const (
	leastBrowsersRight = 0.95
	leastRobotsRight   = 0.75
)

func readPublicData(t *testing.T, name string) []byte {
	t.Helper()
	data, err := os.ReadFile("../../../../shared/data/" + name)
	if errors.Is(err, fs.ErrNotExist) {
		t.Skipf("%s is not in ../shared/data beside the repository", name)
	}
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func checkAccuracy(t *testing.T, label string, agents []string, robot bool, least float64) {
	t.Helper()
	if len(agents) < 100 {
		t.Fatalf("%s: only %d agents", label, len(agents))
	}
	right := 0
	for _, agent := range agents {
		if Classify(agent).Robot == robot {
			right++
		}
	}
	share := float64(right) / float64(len(agents))
	t.Logf("%s: %d of %d right (%.1f%%)", label, right, len(agents), 100*share)
	if share < least {
		t.Errorf("%s: want at least %.0f%% right", label, 100*least)
	}
}

// The lists are from omrilotan/isbot, labelled by its contributors. The rules
// were tuned on them. A few of the "browsers" are robots, such as Yahoo! Slurp.
func TestAccuracyOnIsbotLists(t *testing.T) {
	lines := func(name string) []string {
		return strings.Split(strings.TrimSpace(string(readPublicData(t, name))), "\n")
	}
	checkAccuracy(t, "isbot browsers", lines("isbot-browsers.txt"), false, leastBrowsersRight)
	checkAccuracy(t, "isbot crawlers", lines("isbot-crawlers.txt"), true, leastRobotsRight)
}

// The list is monperrus/crawler-user-agents, labelled by its contributors.
// Write no rule from it: it shows how the rules do on unseen robots.
func TestAccuracyOnCrawlerUserAgents(t *testing.T) {
	var crawlers []struct{ Instances []string }
	if err := json.Unmarshal(readPublicData(t, "crawler-user-agents.json"), &crawlers); err != nil {
		t.Fatal(err)
	}
	var agents []string
	for _, crawler := range crawlers {
		agents = append(agents, crawler.Instances...)
	}
	checkAccuracy(t, "crawler-user-agents.json", agents, true, leastRobotsRight)
}
