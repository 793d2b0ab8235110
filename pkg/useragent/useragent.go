// Package useragent tells people from robots by their User-Agent header, and
// names a person's device, browser and system from fixed vocabularies.
package useragent

import (
	"fmt"
	"strings"
	"sync"

	"github.com/maypok86/otter/v2"
	"github.com/ua-parser/uap-go/uaparser"
	"go.yaml.in/yaml/v3"
)

const (
	// maxAgentBytes is how much of an agent is read. Parsing time grows with
	// length, and the longest in-app agents have said what they are by then.
	maxAgentBytes = 512
	// cachedAgents keeps the cache's keys to 5 MB at most.
	cachedAgents = 10_000
)

// Profile is what an agent says of a visitor. A robot's device, browser and
// system are all Other: whatever it claims of them is a disguise.
type Profile struct {
	Robot   bool
	Device  Device
	Browser Browser
	System  System
}

// Classifier makes profiles of agents. It is safe for concurrent use.
type Classifier struct {
	cache  *otter.Cache[string, Profile]
	parser func() (*uaparser.Parser, error)
}

// New returns a classifier. The parser's several hundred patterns are compiled
// for the first person's agent, so an idle server doesn't hold them.
func New() (*Classifier, error) {
	cache, err := otter.New(&otter.Options[string, Profile]{MaximumSize: cachedAgents})
	if err != nil {
		return nil, fmt.Errorf("make the user agent cache: %w", err)
	}
	return &Classifier{cache: cache, parser: sync.OnceValues(loadParser)}, nil
}

// Classify returns the profile of any text. A person's agent that isn't cached
// can take milliseconds, so keep it off the redirect's path.
func (c *Classifier) Classify(agent string) Profile {
	agent = agent[:min(len(agent), maxAgentBytes)]
	if profile, ok := c.cache.GetIfPresent(agent); ok {
		return profile
	}
	// The caches must not keep alive a larger buffer that agent is part of.
	agent = strings.Clone(agent)
	profile := c.examine(agent)
	c.cache.Set(agent, profile)
	return profile
}

func (c *Classifier) examine(agent string) Profile {
	profile := Profile{Robot: isRobot(agent), Device: Other, Browser: Other, System: Other}
	if profile.Robot {
		return profile
	}
	lower := strings.ToLower(agent)
	// The patterns are compiled in, and a test shows that they load. Were they
	// not to, the click would still count, with no names.
	if parser, err := c.parser(); err == nil {
		profile.Browser = browserOf(lower, parser.ParseUserAgent(agent).Family)
		profile.System = systemOf(lower, parser.ParseOs(agent).Family)
	}
	profile.Device = deviceOf(lower, profile.System)
	return profile
}

func loadParser() (*uaparser.Parser, error) {
	var patterns uaparser.RegexDefinitions
	if err := yaml.Unmarshal(uaparser.DefinitionYaml, &patterns); err != nil {
		return nil, fmt.Errorf("read the user agent patterns: %w", err)
	}
	// Half of the patterns name makes and models, which no report shows.
	patterns.Device = nil
	// The parser insists on a cache of its own; ours is in front of it.
	return uaparser.New(uaparser.WithRegexDefinitions(patterns), uaparser.WithCacheSize(1))
}
