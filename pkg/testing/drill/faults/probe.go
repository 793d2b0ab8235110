package faults

import (
	"context"
	"fmt"
	"net"
	"strings"
	"time"

	"ginnel/pkg/domain/topology"
	"ginnel/pkg/testing/drill/fleet"
	"ginnel/pkg/testing/drill/promises"
	"ginnel/pkg/testing/testcluster"
)

// probeTimeout is how long something must stay silent to count as frozen or cut off.
const probeTimeout = 500 * time.Millisecond

// probe asks one thing for a sign of life, without Ginnel's help.
type probe struct {
	name    string
	answers func() bool
}

// greets returns a probe that sends a request and waits for the first byte of any reply.
func greets(name, address, request string) probe {
	return probe{name: name, answers: func() bool {
		connection, err := net.DialTimeout("tcp", address, probeTimeout)
		if err != nil {
			return false
		}
		defer connection.Close()
		if err = connection.SetDeadline(time.Now().Add(probeTimeout)); err == nil {
			_, err = connection.Write([]byte(request))
		}
		if err == nil {
			_, err = connection.Read(make([]byte, 1))
		}
		return err == nil
	}}
}

// nodes returns the servers that a target stands for.
func nodes(f *fleet.Fleet, target testcluster.Target) ([]testcluster.Node, error) {
	all, err := f.Cluster.Nodes()
	var chosen []testcluster.Node
	for _, node := range all {
		if target == node.Name || target == node.Server || target == node.Server.In(node.Region) || target == node.Region.Whole() {
			chosen = append(chosen, node)
		}
	}
	if err == nil && len(chosen) == 0 {
		err = fmt.Errorf("the cluster has no %s", target)
	}
	return chosen, err
}

func serverProbes(f *fleet.Fleet, target testcluster.Target) ([]probe, error) {
	requests := map[testcluster.Target]string{
		testcluster.CassandraServer: "\x04\x00\x00\x01\x05\x00\x00\x00\x00",                     // OPTIONS
		testcluster.KafkaServer:     "\x00\x00\x00\x0a\x00\x12\x00\x00\x00\x00\x00\x01\xff\xff", // ApiVersions
		testcluster.RedisServer:     "PING\r\n",
	}
	chosen, err := nodes(f, target)
	var probes []probe
	for _, node := range chosen {
		probes = append(probes, greets(string(node.Name), node.Address, requests[node.Server]))
	}
	return probes, err
}

func processProbes(f *fleet.Fleet, members ...fleet.Member) []probe {
	var probes []probe
	for _, m := range members {
		probes = append(probes, greets(m.String(), strings.TrimPrefix(f.AdminURL(m), "http://"), "GET /healthz HTTP/1.0\r\n\r\n"))
	}
	return probes
}

// crossingProbes connect from inside each region to the other's Kafka.
func crossingProbes(f *fleet.Fleet) []probe {
	var probes []probe
	for _, region := range fleet.Regions() {
		probes = append(probes, probe{name: "the way out of " + string(region), answers: func() bool { return crosses(f, region) }})
	}
	return probes
}

func crosses(f *fleet.Fleet, from topology.Region) bool {
	hostAndPort := strings.Replace(f.Servers(fleet.Other(from)).Kafka.Brokers[0], ":", "/", 1)
	limit := fmt.Sprint(probeTimeout.Seconds())
	return f.Cluster.Command(testcluster.Region(from), "timeout", limit, "bash", "-c", ": </dev/tcp/"+hostAndPort).Run() == nil
}

func awaitAnswers(ctx context.Context, probes []probe) step {
	return func() error {
		return fleet.Each(probes, func(p probe) error {
			return promises.Eventually(ctx, func() error {
				if !p.answers() {
					return fmt.Errorf("%s doesn't answer", p.name)
				}
				return nil
			})
		})
	}
}

func proveSilent(probes []probe) step {
	return func() error {
		return fleet.Each(probes, func(p probe) error {
			if p.answers() {
				return fmt.Errorf("the fault didn't take effect: %s answers", p.name)
			}
			return nil
		})
	}
}
