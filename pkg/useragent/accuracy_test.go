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
	data, err := os.ReadFile("../../../shared/data/" + name)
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
		if isRobot(agent) == robot {
			right++
		}
	}
	share := float64(right) / float64(len(agents))
	t.Logf("%s: %d of %d right (%.1f%%)", label, right, len(agents), 100*share)
	if share < least {
		t.Errorf("%s: want at least %.0f%% right", label, 100*least)
	}
}

// The lists are from omrilotan/isbot, labelled by its contributors. Write rules
// from the odd lines only: the even ones show how they do on unseen agents.
func TestAccuracyOnIsbotLists(t *testing.T) {
	for _, list := range []struct {
		name  string
		robot bool
		least float64
	}{
		{"isbot-browsers.txt", false, leastBrowsersRight},
		{"isbot-crawlers.txt", true, leastRobotsRight},
	} {
		var halves [2][]string
		for i, agent := range strings.Split(strings.TrimSpace(string(readPublicData(t, list.name))), "\n") {
			halves[i%2] = append(halves[i%2], agent)
		}
		checkAccuracy(t, list.name+", odd lines", halves[0], list.robot, list.least)
		checkAccuracy(t, list.name+", even lines", halves[1], list.robot, list.least)
	}
}

// The list is monperrus/crawler-user-agents, labelled by its contributors.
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
