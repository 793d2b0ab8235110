package testcluster

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

const settingPrefix = "GINNEL_"

// Settings say how to reach one region's servers.
type Settings struct {
	Region    Region
	Host      string // the region's spare IP address, for Ginnel's processes to listen on
	Secret    string
	Cassandra Cassandra
	Redis     Redis
	Kafka     Kafka

	lines []string
}

// Credentials are empty unless the cluster is secure.
type Credentials struct {
	Username, Password string
	CAFile             string // PEM; the server requires TLS when this is set
}

// Cassandra is one datacenter, named after its region.
type Cassandra struct {
	Hosts       []string // host:port
	Replication int
	Credentials
}

// Redis is one Redis deployment.
type Redis struct {
	Addrs  []string // host:port; the Sentinel's, in that mode
	Mode   string   // single, sentinel or cluster
	Master string   // Sentinel's name for the master
	Credentials
}

// Kafka is one region's broker. A secure one takes the same credentials by PLAIN, SCRAM-SHA-256 and SCRAM-SHA-512.
type Kafka struct {
	Brokers []string // host:port
	SASL    string
	Credentials
}

// Environ returns all the GINNEL_NAME=value lines, in the form of os.Environ.
func (s Settings) Environ() []string { return slices.Clone(s.lines) }

// Get returns one setting by its full name, such as GINNEL_SLOTS, or "" if the cluster doesn't set it.
func (s Settings) Get(name string) string {
	for _, line := range s.lines {
		if value, ok := strings.CutPrefix(line, name+"="); ok {
			return value
		}
	}
	return ""
}

func readSettings(script script, region Region) (Settings, error) {
	env, err := script.output("env", string(region))
	if err != nil {
		return Settings{}, err
	}
	host, err := script.output("address", string(region))
	if err != nil {
		return Settings{}, err
	}
	s := Settings{Region: region, Host: strings.TrimSpace(host), lines: strings.Split(strings.TrimSpace(env), "\n")}
	get := func(name string) string { return s.Get(settingPrefix + name) }
	list := func(name string) []string { return strings.Split(get(name), ",") }
	credentials := func(server string) Credentials {
		return Credentials{Username: get(server + "_USERNAME"), Password: get(server + "_PASSWORD"), CAFile: get(server + "_TLS_CA")}
	}
	replication, err := strconv.Atoi(get("CASSANDRA_REPLICATION"))
	if err != nil {
		return Settings{}, fmt.Errorf("read the cluster's GINNEL_CASSANDRA_REPLICATION: %w", err)
	}
	s.Secret = get("SECRET")
	s.Cassandra = Cassandra{Hosts: list("CASSANDRA_HOSTS"), Replication: replication, Credentials: credentials("CASSANDRA")}
	s.Redis = Redis{Addrs: list("REDIS_ADDRS"), Mode: get("REDIS_MODE"), Master: get("REDIS_MASTER"), Credentials: credentials("REDIS")}
	s.Kafka = Kafka{Brokers: list("KAFKA_BROKERS"), SASL: get("KAFKA_SASL"), Credentials: credentials("KAFKA")}
	return s, nil
}
