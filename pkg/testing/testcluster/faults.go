package testcluster

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
)

// Target names some nodes: a server below, a server In a region, a Whole region, or one Node's Name.
type Target string

// The servers, each standing for all its nodes.
const (
	CassandraServer Target = "cassandra"
	RedisServer     Target = "redis" // the Redis that the settings point to
	KafkaServer     Target = "kafka"
	RedisCluster    Target = "redis-cluster"
	RedisSentinel   Target = "redis-sentinel"
)

// In narrows a server to its nodes in one region.
func (t Target) In(region Region) Target { return Target(region) + "-" + t }

// Whole stands for every server in the region.
func (r Region) Whole() Target { return Target(r) }

// State is what a node's process is doing.
type State string

// The states of a node.
const (
	Running State = "running"
	Frozen  State = "frozen"
	Stopped State = "stopped"
)

// Node is one server process.
type Node struct {
	Name    Target
	Server  Target
	Region  Region
	Address string // host:port
	State   State
}

// Nodes returns every node with its present state.
func (c *Cluster) Nodes() ([]Node, error) {
	out, err := c.script.output("status")
	if err != nil {
		return nil, err
	}
	_, rows, _ := strings.Cut(out, "\n")
	var nodes []Node
	for row := range strings.Lines(rows) {
		var n Node
		if _, err := fmt.Sscan(row, &n.Name, &n.Server, &n.Region, &n.Address, &n.State); err != nil {
			return nil, fmt.Errorf("read the status line %q: %w", row, err)
		}
		nodes = append(nodes, n)
	}
	return nodes, nil
}

// Stop shuts the nodes down cleanly and waits until they are gone.
func (c *Cluster) Stop(target Target) error { return c.script.run("stop", string(target)) }

// Kill sends SIGKILL and waits until the nodes are gone.
func (c *Cluster) Kill(target Target) error { return c.script.run("kill", string(target)) }

// Start starts stopped nodes with the data that they had, thaws frozen ones, and waits until all are ready.
func (c *Cluster) Start(target Target) error { return c.script.run("start", string(target)) }

// Freeze sends SIGSTOP: connections stay open and nothing answers. It fails if a node is stopped.
func (c *Cluster) Freeze(target Target) error { return c.script.run("freeze", string(target)) }

// Thaw undoes Freeze.
func (c *Cluster) Thaw(target Target) error { return c.script.run("thaw", string(target)) }

// LoseTopic deletes the files of a topic from the lone Kafka, which must be stopped. The topic keeps its id, and
// its groups their offsets.
func (c *Cluster) LoseTopic(topic string) error {
	folders, err := filepath.Glob(filepath.Join(c.script.nodes(), string(KafkaServer), "data", topic+"-*"))
	if err == nil && len(folders) == 0 {
		return fmt.Errorf("the topic %s has no files", topic)
	}
	for _, folder := range folders {
		err = errors.Join(err, os.RemoveAll(folder))
	}
	return err
}

// Partition drops all traffic between the two regions. This process still reaches both.
func (c *Cluster) Partition() error { return c.script.run("partition") }

// Heal undoes Partition. Cassandra's nodes take some seconds more to find each other.
func (c *Cluster) Heal() error { return c.script.run("heal") }

// Failover cuts the replication of the region's Redis, kills the master lostSeconds (0 to 15) later, and returns
// when Sentinel has promoted the replica. The writes in between are lost. In Local it acts on RedisSentinel.
func (c *Cluster) Failover(region Region, lostSeconds int) error {
	return c.script.run("failover", string(region), strconv.Itoa(lostSeconds))
}

// Nodetool runs Cassandra's nodetool against one node and returns its output.
func (c *Cluster) Nodetool(node Target, args ...string) (string, error) {
	return c.script.output(append([]string{"nodetool", string(node)}, args...)...)
}
