//go:build linux

package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/valyala/fasthttp"

	"ginnel/pkg/domain/link"
)

// steady is an open loop. Each request has its time, and its latency counts from then, however late it is sent.
type steady struct {
	url, request           string
	key                    func() link.Key
	perSecond, connections int
}

func steadyVisits(url string, perSecond int, key func() link.Key) steady {
	return steady{url, visitRequest, key, perSecond, connections}
}

func steadyCreates(url string, perSecond int) steady {
	return steady{url, createRequest(), link.GenerateKey, perSecond, connections}
}

func (c corpus) anyKey() link.Key { return c.key(rand.IntN(int(c))) }

// latencies are sorted, by status. A request that got no answer has status 0.
type latencies map[int][]time.Duration

func (s steady) run(ctx context.Context, length time.Duration) latencies {
	total := int(length.Seconds() * float64(s.perSecond))
	// The queue holds a minute of requests. A server that is further behind than that holds up the rest, whose times stand.
	due := make(chan time.Time, min(total, 60*s.perSecond))
	all := latencies{}
	var mu sync.Mutex
	var senders sync.WaitGroup
	for range s.connections {
		senders.Go(func() {
			own := s.send(ctx, due)
			mu.Lock()
			defer mu.Unlock()
			for status, times := range own {
				all[status] = append(all[status], times...)
			}
		})
	}
	for n, start := 0, time.Now(); n < total && ctx.Err() == nil; n++ {
		at := start.Add(time.Duration(n) * time.Second / time.Duration(s.perSecond))
		time.Sleep(time.Until(at))
		due <- at
	}
	close(due)
	senders.Wait()
	for _, times := range all {
		slices.Sort(times)
	}
	return all
}

// send works through requests on one connection. It stays broken after a failure.
func (s steady) send(ctx context.Context, due <-chan time.Time) latencies {
	seen := latencies{}
	conn, err := new(net.Dialer).DialContext(ctx, "tcp", strings.TrimPrefix(s.url, "http://"))
	if err == nil {
		defer conn.Close()
	}
	answers := bufio.NewReader(conn)
	before, after, _ := strings.Cut(s.request, "KEY")
	var response fasthttp.Response
	var request []byte
	for at := range due {
		if err == nil {
			err = conn.SetDeadline(at.Add(time.Minute))
		}
		if request = append(append(append(request[:0], before...), s.key()...), after...); err == nil {
			_, err = conn.Write(request)
		}
		if err == nil {
			err = response.Read(answers)
		}
		status := response.StatusCode()
		if err != nil {
			status = 0
		}
		seen[status] = append(seen[status], time.Since(at))
	}
	return seen
}

// report fails if any status is not among those expected.
func (l latencies) report(what string, expected ...int) error {
	for _, status := range expected {
		if times := l[status]; len(times) > 0 {
			at := func(percent int) time.Duration { return times[(len(times)-1)*percent/100].Round(10 * time.Microsecond) }
			fmt.Printf("%s: %d answered %d; p50 %s, p95 %s, p99 %s, longest %s\n", what, len(times), status, at(50), at(95), at(99), at(100))
		}
		delete(l, status)
	}
	for status, times := range l {
		return fmt.Errorf("%d %s answered %d %s", len(times), what, status, http.StatusText(status))
	}
	return nil
}

// mixed runs visits and creates together.
func mixed(ctx context.Context, visits, creates steady, length time.Duration) error {
	created := make(chan latencies)
	go func() { created <- creates.run(ctx, length) }()
	visited := visits.run(ctx, length)
	return errors.Join((<-created).report("creates", http.StatusCreated), visited.report("visits", http.StatusFound))
}
