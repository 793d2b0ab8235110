//go:build linux

package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"time"

	"ginnel/pkg/platform/clock"
)

// cores is a list as taskset takes it.
type cores string

const (
	serverCore cores = "0"
	clientCore cores = "1"
	bothCores  cores = "0,1"

	// tick is the unit of CPU time in /proc.
	tick     = 10 * time.Millisecond
	patience = 10 * time.Minute
)

func pinSelf(to cores) error {
	return exec.Command("taskset", "--all-tasks", "--pid", "--cpu-list", string(to), strconv.Itoa(os.Getpid())).Run()
}

// pid is a process that the bench has started. One that has ended reads as zero.
type pid int

func (p pid) read(file string) string {
	text, _ := os.ReadFile(fmt.Sprintf("/proc/%d/%s", p, file))
	return string(text)
}

func (p pid) cpu() time.Duration {
	const userField, systemField = 13, 14
	fields := strings.Fields(p.read("stat"))
	if len(fields) <= systemField {
		return 0
	}
	user, _ := strconv.Atoi(fields[userField])
	system, _ := strconv.Atoi(fields[systemField])
	return time.Duration(user+system) * tick
}

func (p pid) residentMB() int { return p.statusMB("VmRSS:") }

func (p pid) peakMB() int { return p.statusMB("VmHWM:") }

func (p pid) statusMB(field string) (kilobytes int) {
	_, rest, _ := strings.Cut(p.read("status"), field)
	_, _ = fmt.Sscan(rest, &kilobytes)
	return kilobytes >> 10
}

func await(ctx context.Context, what string, done func() bool) error {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	for !done() {
		if !clock.Sleep(ctx, 100*time.Millisecond) {
			return fmt.Errorf("waiting for %s: %w", what, ctx.Err())
		}
	}
	return nil
}
