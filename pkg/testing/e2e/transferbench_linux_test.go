package e2e

import (
	"bufio"
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"ginnel/pkg/api"
	"ginnel/pkg/api/client"
	"ginnel/pkg/domain/link"
	"ginnel/pkg/testing/testprocess"
)

// BenchmarkImport runs `ginnel import` against an embedded server that is being visited. Use -benchtime=1x.
func BenchmarkImport(b *testing.B) {
	const spanSeconds = 200_000_000
	for _, dates := range []struct {
		order string
		age   func(row int) int64
	}{
		{"newest-first", func(row int) int64 { return int64(row) * spanSeconds / 1_000_000 }},
		// Dates in no order are the hard case for the indexes of lists.
		{"shuffled", func(int) int64 { return rand.Int64N(spanSeconds) }},
	} {
		for _, rows := range []int{100_000, 1_000_000} {
			b.Run(fmt.Sprintf("%s/rows=%d", dates.order, rows), func(b *testing.B) {
				file := filepath.Join(b.TempDir(), "links.csv")
				writeShlinkFile(b, file, rows, dates.age)
				for b.Loop() {
					importWhileVisited(b, file, rows)
				}
			})
		}
	}
}

// writeShlinkFile has random codes, and gives each row an age in seconds.
func writeShlinkFile(b *testing.B, path string, rows int, age func(row int) int64) {
	file, err := os.Create(path)
	if err != nil {
		b.Fatal(err)
	}
	defer file.Close()
	out := bufio.NewWriter(file)
	fmt.Fprintln(out, "createdAt,domain,shortCode,shortUrl,longUrl,title,tags,visits")
	for i := range rows {
		created := time.Unix(1_700_000_000-age(i), 0).UTC().Format(time.RFC3339)
		code := fmt.Sprintf("%s%x", link.GenerateKey(), i%256)
		fmt.Fprintf(out, "%s,s.example.org,%s,https://s.example.org/%s,https://example.com/articles/%d?utm_source=print,Article %d,tag%d,%d\n",
			created, code, code, i, i, i%50, i%1000)
	}
	if err := out.Flush(); err != nil {
		b.Fatal(err)
	}
}

func importWhileVisited(b *testing.B, file string, rows int) {
	dir := b.TempDir()
	process, err := testprocess.Start(testprocess.Command(binary, []string{
		"GINNEL_DATA_DIR=" + dir, "GINNEL_LISTEN=127.0.0.1:0", "GINNEL_ADMIN_LISTEN=127.0.0.1:0", "GINNEL_ADMIN_KEY=" + string(adminKey),
	}, "serve"), filepath.Join(b.TempDir(), "log"))
	if err != nil {
		b.Fatal(err)
	}
	defer process.Kill()
	admin := client.New(process.URL, adminKey)
	create := func() (api.Link, error) {
		return admin.Create(b.Context(), api.CreateLink{URL: "https://example.com/"}, "")
	}
	visited, err := create()
	if err != nil {
		b.Fatal(err)
	}
	ctx, stop := context.WithCancel(b.Context())
	defer stop()
	visits := timeEvery(ctx, b, 10*time.Millisecond, func() bool { return visit(visited.ShortURL) == found("https://example.com/") })
	creates := timeEvery(ctx, b, time.Second, func() bool { _, err := create(); return err == nil })

	command := testprocess.Command(binary, []string{"GINNEL_SERVER=" + process.URL, "GINNEL_API_KEY=" + string(adminKey)}, "import", file)
	start := time.Now()
	output, err := command.CombinedOutput()
	elapsed := time.Since(start)
	stop()
	visitTimes, createTimes := <-visits, <-creates
	if err != nil || !strings.Contains(string(output), fmt.Sprintf(" %d created", rows)) {
		b.Fatalf("%v: %.1000s", err, output)
	}
	serverCPU, serverKiB := usageOf(b, process.Pid())
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(elapsed.Seconds(), "s")
	b.ReportMetric(serverCPU.Seconds(), "server-CPU-s")
	b.ReportMetric(float64(serverKiB)/1024, "server-MiB")
	b.ReportMetric(float64(command.ProcessState.SysUsage().(*syscall.Rusage).Maxrss)/1024, "client-MiB")
	b.ReportMetric(visitTimes[len(visitTimes)*99/100].Seconds()*1000, "redirect-p99-ms")
	b.ReportMetric(createTimes[len(createTimes)-1].Seconds()*1000, "create-max-ms")
}

// timeEvery makes calls until the context ends, and then gives their durations, sorted.
func timeEvery(ctx context.Context, b *testing.B, interval time.Duration, call func() (ok bool)) <-chan []time.Duration {
	result := make(chan []time.Duration, 1)
	go func() {
		var times []time.Duration
		for ; len(times) == 0 || ctx.Err() == nil; time.Sleep(interval) {
			start := time.Now()
			if !call() {
				b.Error("a request failed during the import")
			}
			times = append(times, time.Since(start))
		}
		slices.Sort(times)
		result <- times
	}()
	return result
}

// usageOf returns a running process's CPU time and peak memory.
func usageOf(b *testing.B, pid int) (cpu time.Duration, peakKiB int64) {
	const (
		tick          = 10 * time.Millisecond
		userTimeField = 13
	)
	stat, statErr := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	status, statusErr := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	if statErr != nil || statusErr != nil {
		b.Fatal(statErr, statusErr)
	}
	_, peak, _ := strings.Cut(string(status), "VmHWM:")
	var user, system int64
	times := strings.Join(strings.Fields(string(stat))[userTimeField:][:2], " ")
	if _, err := fmt.Sscan(times+peak, &user, &system, &peakKiB); err != nil {
		b.Fatal(err)
	}
	return time.Duration(user+system) * tick, peakKiB
}
