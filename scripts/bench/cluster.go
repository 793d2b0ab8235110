//go:build linux

package main

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"path/filepath"
	"slices"

	"ginnel/pkg/api"
	"ginnel/pkg/api/client"
	"ginnel/pkg/domain/link"
	"ginnel/pkg/testing/testcluster"
	"ginnel/pkg/testing/testprocess"
)

const (
	// These are the average of 10 billion redirects and 100 million creates a month.
	averageVisits, averageCreates = 3_900, 39
	// clusterLinks are made through the API, which also warms Cassandra up.
	clusterLinks, linksAtOnce = 10_000, 100
)

func (b *bench) clusterName() string { return filepath.Base(b.dir) }

func (b *bench) cluster(ctx context.Context) (err error) {
	if err := pinSelf(bothCores); err != nil {
		return err
	}
	name := b.clusterName()
	defer func() { err = errors.Join(err, testcluster.Down(name), pinSelf(clientCore)) }()
	servers, err := testcluster.Up(name, testcluster.Options{Periodic: true})
	if err != nil {
		return err
	}
	// This pool is full before the load begins, and needs no refill during it.
	settings := append(servers.Settings().Environ(), "GINNEL_POOL_TARGET=30000", "GINNEL_POOL_LOW_MARK=1000")
	if output, err := testprocess.Command(b.binary, settings, "migrate").CombinedOutput(); err != nil {
		return fmt.Errorf("migrating: %w: %s", err, output)
	}
	if err := b.fiveServices(ctx, servers, settings); err != nil {
		return err
	}
	return b.redirectProcess(ctx, servers, settings)
}

// fiveServices measures latency with every process, the three servers and the clients on the same two cores.
func (b *bench) fiveServices(ctx context.Context, servers *testcluster.Cluster, settings []string) error {
	running := map[string]*server{}
	for _, service := range []string{"keygen", "shortener", "redirect", "expiration", "analytics"} {
		s, err := b.serve(bothCores, filepath.Join(b.dir, service), append(slices.Clone(settings), "GINNEL_SERVICES="+service)...)
		if err != nil {
			return err
		}
		defer s.Kill()
		if running[service] = s; service == "keygen" {
			settings = append(slices.Clone(settings), "GINNEL_KEYGEN_URL="+s.AdminURL)
		}
	}
	keys, err := makeLinks(ctx, client.New(running["shortener"].URL, adminKey))
	if err != nil {
		return err
	}
	popular := func() link.Key { return keys[int(math.Pow(clusterLinks+1, rand.Float64()))-1] }
	for _, stage := range []string{"warming up:", "warm:"} {
		fmt.Println(stage)
		if err := mixed(ctx, steadyVisits(running["redirect"].URL, averageVisits, popular), steadyCreates(running["shortener"].URL, averageCreates), b.hold/2); err != nil {
			return err
		}
	}
	redirect := running["redirect"]
	if err := redirect.checkClicks(ctx, running["analytics"], countedClicks); err != nil {
		return err
	}
	links := max(running["shortener"].metric("ginnel_links_created_total"), 1)
	b.printTopicSizes(links, redirect.redirected())
	// A stop stores the last clicks.
	return errors.Join(running["analytics"].Stop(), printTableSizes(servers, links))
}

func makeLinks(ctx context.Context, admin *client.Client) (keys []link.Key, _ error) {
	for len(keys) < clusterLinks {
		batch := make([]api.CreateLink, linksAtOnce)
		for i := range batch {
			// Random text keeps compression from flattering the sizes.
			batch[i].URL = fmt.Sprintf("https://example.com/articles/%x?utm_source=newsletter&utm_id=%x", rand.Uint64(), rand.Uint64())
		}
		results, err := admin.CreateBatch(ctx, batch, "")
		if err != nil {
			return nil, err
		}
		for _, result := range results {
			if result.Link == nil {
				return nil, fmt.Errorf("a create failed: %+v", result)
			}
			keys = append(keys, result.Link.Key)
		}
	}
	return keys, nil
}

// redirectProcess races one redirect process, whose million links are all in Redis.
func (b *bench) redirectProcess(ctx context.Context, servers *testcluster.Cluster, settings []string) error {
	if err := million.putInCassandra(ctx, servers); err != nil {
		return err
	}
	s, err := b.serve(serverCore, filepath.Join(b.dir, "racer"), append(settings, "GINNEL_SERVICES=redirect")...)
	if err != nil {
		return err
	}
	defer s.Kill()
	if err := million.checkAnswers(s.URL); err != nil {
		return fmt.Errorf("from Cassandra alone: %w", err)
	}
	if err := million.putInRedis(ctx, servers.Settings()); err != nil {
		return err
	}
	for _, p := range []pattern{zipf, inTurn} {
		if err := b.race(ctx, s, visits(million, p), b.hold/5); err != nil {
			return err
		}
	}
	return s.checkClicks(ctx, s, "ginnel_clicks_recorded_total")
}
