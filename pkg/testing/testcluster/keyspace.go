package testcluster

import (
	"time"

	"github.com/gocql/gocql"
)

// DropKeyspace frees a test's keyspace on a cluster without TLS. Cassandra's small heap holds only about thirty.
func (c *Cluster) DropKeyspace(name string) error {
	config := gocql.NewCluster(c.Settings().Cassandra.Hosts...)
	config.Timeout, config.ConnectTimeout = time.Minute, time.Minute
	session, err := config.CreateSession()
	if err != nil {
		return err
	}
	defer session.Close()
	return session.Query("DROP KEYSPACE IF EXISTS " + name).Exec()
}
