package cli

import (
	"context"
	"io"
	"log/slog"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

func TestARepeatingFailureIsThinnedAndNothingElse(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var out strings.Builder
		logger := slog.New(thinLog(slog.NewTextHandler(&out, nil)))
		stopped, stop := context.WithCancel(t.Context())
		stop()
		for range 1000 {
			logger.With("part", "a").Warn("outage", "error", io.EOF)
			logger.Warn("request", "error", "text")
			logger.Error("grave", "error", io.EOF)
			logger.WarnContext(stopped, "stopping", "error", stopped.Err())
		}
		logger.Warn("another", "error", io.EOF)
		logger.Warn("interrupted", "error", context.Canceled)
		time.Sleep(logPeriod + time.Second)
		logger.Warn("outage", "error", io.EOF)
		logger.Warn("outage", "error", io.EOF)
		for text, want := range map[string]int{
			"msg=outage": logBurst + 1, "left_out=990": 1, "msg=request": 1000, "msg=grave": 1000,
			"msg=stopping": 0, "msg=another": 1, "msg=interrupted": 1,
		} {
			if got := strings.Count(out.String(), text); got != want {
				t.Errorf("%d lines have %s, want %d", got, text, want)
			}
		}
	})
}
