package testprocess

import (
	"bufio"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
)

// Metrics is one scrape: the value of each series, under its name and labels as Prometheus's text format has them.
type Metrics map[string]float64

// Scrape reads the metrics at an admin listener.
func Scrape(adminURL string) (Metrics, error) {
	response, err := (&http.Client{Timeout: patience}).Get(adminURL + "/metrics")
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("scraping %s: %s", adminURL, response.Status)
	}
	metrics := Metrics{}
	lines := bufio.NewScanner(response.Body)
	for lines.Scan() {
		line := lines.Text()
		if space := strings.LastIndexByte(line, ' '); space > 0 && line[0] != '#' {
			if metrics[line[:space]], err = strconv.ParseFloat(line[space+1:], 64); err != nil {
				return nil, err
			}
		}
	}
	return metrics, lines.Err()
}

// Sum adds up the series of a metric that have all the given labels, each written like `tier="hot"`.
// It reports false if there are none.
func (m Metrics) Sum(name string, labels ...string) (sum float64, found bool) {
	for series, value := range m {
		seriesName, seriesLabels, _ := strings.Cut(series, "{")
		if seriesName == name && !slices.ContainsFunc(labels, func(label string) bool { return !strings.Contains(seriesLabels, label) }) {
			sum, found = sum+value, true
		}
	}
	return sum, found
}
