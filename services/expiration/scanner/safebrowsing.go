package scanner

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	json "github.com/go-json-experiment/json/v1"

	"ginnel/pkg/domain/destination"
	"ginnel/pkg/platform/dependency"
)

const (
	lookupTimeout = 10 * time.Second
	// maxAnswerBytes holds a match on every list for every URL of a batch.
	maxAnswerBytes = 16 << 20
)

// Threat is the name of a Safe Browsing list.
type Threat string

const (
	malware           Threat = "MALWARE"
	socialEngineering Threat = "SOCIAL_ENGINEERING"
	unwantedSoftware  Threat = "UNWANTED_SOFTWARE"
	harmfulApp        Threat = "POTENTIALLY_HARMFUL_APPLICATION"
)

// SafeBrowsing calls the Lookup API, version 4.
type SafeBrowsing struct {
	// URL is the server's, without a path.
	URL, Key string
	// Version is Ginnel's own, which the API asks for.
	Version string
	Probe   *dependency.Probe
}

type threatEntry struct {
	URL destination.URL `json:"url"`
}

type lookupRequest struct {
	Client struct {
		ID      string `json:"clientId"`
		Version string `json:"clientVersion"`
	} `json:"client"`
	Info struct {
		Threats    []Threat      `json:"threatTypes"`
		Platforms  []string      `json:"platformTypes"`
		EntryTypes []string      `json:"threatEntryTypes"`
		Entries    []threatEntry `json:"threatEntries"`
	} `json:"threatInfo"`
}

type lookupAnswer struct {
	Matches []struct {
		Threat Threat      `json:"threatType"`
		Entry  threatEntry `json:"threat"`
	} `json:"matches"`
}

// errBadRequest may be the fault of a single URL.
var errBadRequest = errors.New("the scanner answered 400")

// withoutFragment drops what a browser sends to nobody, and what may be a secret, such as the key to a shared file.
func withoutFragment(u destination.URL) destination.URL {
	page, _, _ := strings.Cut(string(u), "#")
	return destination.URL(page)
}

// lookUp returns the threats among up to 500 URLs.
func (s SafeBrowsing) lookUp(ctx context.Context, urls []destination.URL) (threats map[destination.URL]Threat, err error) {
	defer func(start time.Time) { s.Probe.Observe("lookup", start, err) }(time.Now())
	var question lookupRequest
	question.Client.ID, question.Client.Version = "ginnel", s.Version
	question.Info.Threats = []Threat{malware, socialEngineering, unwantedSoftware, harmfulApp}
	question.Info.Platforms, question.Info.EntryTypes = []string{"ANY_PLATFORM"}, []string{"URL"}
	for _, u := range urls {
		question.Info.Entries = append(question.Info.Entries, threatEntry{withoutFragment(u)})
	}
	answer, err := s.ask(ctx, question)
	if err != nil {
		return nil, err
	}
	listed := map[destination.URL]Threat{}
	for _, match := range answer.Matches {
		listed[match.Entry.URL] = match.Threat
	}
	threats = map[destination.URL]Threat{}
	for _, u := range urls {
		threats[u] = listed[withoutFragment(u)]
	}
	return threats, nil
}

func (s SafeBrowsing) ask(ctx context.Context, question lookupRequest) (answer lookupAnswer, err error) {
	body, err := json.Marshal(question)
	if err != nil {
		return answer, err
	}
	ctx, cancel := context.WithTimeout(ctx, lookupTimeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, s.URL+"/v4/threatMatches:find", bytes.NewReader(body))
	if err != nil {
		return answer, err
	}
	request.URL.RawQuery = url.Values{"key": {s.Key}}.Encode()
	request.Header.Set("Content-Type", "application/json")
	// A client's errors would repeat the address, and with it the key. A transport's don't.
	response, err := http.DefaultTransport.RoundTrip(request)
	if err != nil {
		return answer, err
	}
	defer response.Body.Close()
	switch response.StatusCode {
	case http.StatusOK:
		err = json.NewDecoder(io.LimitReader(response.Body, maxAnswerBytes)).Decode(&answer)
		return answer, err
	case http.StatusBadRequest:
		return answer, errBadRequest
	default:
		return answer, fmt.Errorf("the scanner answered %d", response.StatusCode)
	}
}
