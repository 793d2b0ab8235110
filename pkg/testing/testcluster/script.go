package testcluster

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"
)

const (
	// scriptTimeout outlasts a first download plus the script's own waits, which give better messages.
	scriptTimeout = 20 * time.Minute
	// pipeTimeout bounds the wait for a killed script's children to close its output.
	pipeTimeout = 10 * time.Second
)

// script is scripts/cluster, aimed at one cluster.
type script struct {
	path, cluster string
}

// findScript looks in the working directory and those above it.
func findScript(cluster string) (script, error) {
	start, err := os.Getwd()
	if err != nil {
		return script{}, fmt.Errorf("find scripts/cluster: %w", err)
	}
	for dir := start; ; dir = filepath.Dir(dir) {
		path := filepath.Join(dir, "scripts", "cluster")
		if _, err := os.Stat(path); err == nil {
			return script{path: path, cluster: cluster}, nil
		}
		if dir == filepath.Dir(dir) {
			return script{}, fmt.Errorf("no scripts/cluster in or above %s: run this inside the repository", start)
		}
	}
}

// nodes is the folder that has a folder for each server.
func (s script) nodes() string {
	return filepath.Join(filepath.Dir(filepath.Dir(s.path)), ".cluster", s.cluster, "nodes")
}

func (s script) arguments(args ...string) []string {
	return append([]string{"--name", s.cluster}, args...)
}

func (s script) run(args ...string) error {
	_, err := s.output(args...)
	return err
}

// output returns the script's standard output. An error carries its standard error.
func (s script) output(args ...string) (string, error) {
	ctx, cancel := context.WithTimeout(context.Background(), scriptTimeout)
	defer cancel()
	var stderr strings.Builder
	cmd := exec.CommandContext(ctx, s.path, s.arguments(args...)...)
	cmd.Stderr = &stderr
	cmd.WaitDelay = pipeTimeout
	out, err := cmd.Output()
	if err != nil {
		return string(out), fmt.Errorf("scripts/cluster %s: %w: %s",
			strings.Join(cmd.Args[1:], " "), err, strings.TrimSpace(stderr.String()))
	}
	return string(out), nil
}
