//go:build linux

package main

import (
	"context"
	_ "embed"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"time"
)

//go:embed wrk.lua
var wrkScript []byte

// pattern is how links are chosen. With zipf, the chance of the link of rank k is close to 1/k.
type pattern string

const (
	uniform pattern = "uniform"
	zipf    pattern = "zipf"
	// inTurn never comes back to a link while a process still holds it as fresh.
	inTurn pattern = "in-turn"

	connections = 64

	// KEY is replaced in each request.
	visitRequest = "GET /KEY HTTP/1.1\r\nHost: 127.0.0.1\r\n" +
		"User-Agent: Mozilla/5.0 (Windows NT 10.0; Win64; x64) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/140.0.0.0 Safari/537.36\r\n" +
		"Accept: text/html,application/xhtml+xml,application/xml;q=0.9,*/*;q=0.8\r\nAccept-Language: en-GB,en;q=0.9\r\n" +
		"Accept-Encoding: gzip, deflate, br\r\nReferer: https://news.example.org/\r\n\r\n"
)

func createRequest() string {
	const body = `{"url":"https://example.com/articles/KEY?utm_source=newsletter&utm_medium=email"}`
	return fmt.Sprintf("POST /api/v1/links HTTP/1.1\r\nHost: 127.0.0.1\r\nAuthorization: Bearer %s\r\nContent-Type: application/json\r\nContent-Length: %d\r\n\r\n%s",
		adminKey, len(body)-len("KEY")+len(small.key(0)), body)
}

// flood is a closed loop: each connection asks again as soon as it is answered.
type flood struct {
	request     string
	links       corpus
	pattern     pattern
	connections int
}

func visits(links corpus, p pattern) flood { return flood{visitRequest, links, p, connections} }

// flow is what a flood got through, and the CPU that the server spent meanwhile.
type flow struct {
	requests     int
	elapsed, cpu time.Duration
}

func (f flow) rate() float64 { return float64(f.requests) / f.elapsed.Seconds() }

func (f flow) microsEach() float64 { return float64(f.cpu.Microseconds()) / float64(f.requests) }

// wrk fails if any request does.
func (b *bench) wrk(ctx context.Context, url string, server pid, f flood, length time.Duration) (flow, error) {
	script := filepath.Join(b.dir, "wrk.lua")
	if err := os.WriteFile(script, wrkScript, 0o600); err != nil {
		return flow{}, err
	}
	before := server.cpu()
	output, err := exec.CommandContext(ctx, "taskset", "--cpu-list", string(clientCore), "wrk", "-t1", "-c", strconv.Itoa(f.connections),
		"-d", strconv.Itoa(max(int(length.Seconds()), 1)), "--timeout", "10", "-s", script, url,
		"--", string(f.pattern), strconv.Itoa(int(f.links)), strconv.Itoa(f.links.stride()), f.request).CombinedOutput()
	result := flow{cpu: server.cpu() - before}
	var micros, failures int
	_, figures, _ := strings.Cut(string(output), "result ")
	if _, unread := fmt.Sscan(figures, &result.requests, &micros, &failures); err != nil || unread != nil || failures > 0 {
		return flow{}, fmt.Errorf("wrk failed, or some of its requests did:\n%s", output)
	}
	result.elapsed = time.Duration(micros) * time.Microsecond
	return result, nil
}
