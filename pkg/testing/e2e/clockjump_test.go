package e2e

import (
	"context"
	"log/slog"
	"net/http"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/spf13/pflag"

	"ginnel/pkg/api"
	"ginnel/pkg/api/client"
	"ginnel/pkg/app"
	"ginnel/pkg/config"
	"ginnel/pkg/domain/link"
	"ginnel/pkg/domain/stats"
	"ginnel/pkg/testing/testprocess"
)

// skewedClock is the machine's clock, set wrong by any amount.
type skewedClock struct{ ahead atomic.Int64 }

func (c *skewedClock) Now() time.Time { return time.Now().Round(0).Add(time.Duration(c.ahead.Load())) }

// serveOn runs the program in this process, which is the only way to give it another clock.
func (i *install) serveOn(clock *skewedClock) (s *server, stop func()) {
	t := i.t
	flags := pflag.NewFlagSet("", pflag.ContinueOnError)
	config.AddFlags(flags)
	settings := must(config.Load(flags, config.ParseEnvironment(i.settings)))(t)
	running := must(app.Start(t.Context(), settings, app.Options{Clock: clock, Logger: slog.New(slog.DiscardHandler)}))(t)
	stop = sync.OnceFunc(func() {
		ended, end := context.WithCancel(context.Background())
		end()
		check(t, running.Wait(ended))
	})
	t.Cleanup(stop)
	process := &testprocess.Process{URL: running.APIURL, AdminURL: "http://" + running.AdminListen}
	return &server{Process: process, admin: client.New(running.APIURL, adminKey)}, stop
}

func TestEmbeddedClockJump(t *testing.T) {
	t.Parallel()
	clockJump(t, newInstall(t))
}

// clockJump must hold in both shapes.
func clockJump(t *testing.T, i *install) {
	var clock skewedClock
	s, stop := i.serveOn(&clock)
	u := s.newUser(t)
	l := u.create(api.CreateLink{URL: "https://example.com/", Alias: new(freshAlias())})
	wantVisit(t, l.ShortURL, found("https://example.com/"))
	u.awaitClicks(l, 1)
	wantKept := func() {
		t.Helper()
		u.Client = client.New(s.URL, u.key)
		if _, err := u.Create(t.Context(), api.CreateLink{URL: "https://example.com/new", Alias: new(string(l.Key))}, ""); client.Status(err) != http.StatusConflict {
			t.Fatalf("a claim of the key: %v", err)
		}
		// The worker has had some turns once it is this far behind.
		lag := s.metric(t, "ginnel_expiry_lag_seconds")
		eventually(t, "whether the worker waits", true, func() bool { return s.metric(t, "ginnel_expiry_lag_seconds") > lag+1.5 })
		if doubt := s.metric(t, "ginnel_clock_doubt_seconds"); doubt < (5 * link.Year).Seconds() {
			t.Errorf("the doubt is %v seconds", doubt)
		}
	}

	clock.ahead.Store(int64(6 * link.Year))
	wantVisit(t, l.ShortURL, answer{status: http.StatusGone})
	wantKept()
	// A start sweeps old statistics.
	stop()
	s, _ = i.serveOn(&clock)
	wantKept()

	clock.ahead.Store(0)
	after, report := must(u.Get(t.Context(), client.NameOf(l)))(t), must(u.Report(t.Context(), client.NameOf(l), stats.Query{}))(t)
	if after.Version != l.Version || after.Status != link.StatusActive || report.Clicks != 1 {
		t.Errorf("after the jump: %+v, with %d clicks in its report", after, report.Clicks)
	}
	wantVisit(t, s.URL+"/"+string(l.Key), found("https://example.com/"))
	u.create(api.CreateLink{URL: "https://example.com/brief", Lifetime: api.Lifetime{TTL: new("1s")}})
	eventually(t, "the links that the worker has since expired", 1, func() float64 {
		return s.metric(t, "ginnel_lifecycle_steps_total", `status="expired"`)
	})
}
