//go:build cluster

package analytics

import (
	"crypto/rand"
	"strings"
	"testing"
	"time"

	"github.com/gocql/gocql"

	"ginnel/pkg/cassandra"
	"ginnel/pkg/link"
	"ginnel/pkg/testcluster"
)

func TestCassandraUnderFaultsAnswersAsSQLiteDoes(t *testing.T) {
	settings := must(testcluster.Attach(testcluster.SharedName()))(t).Settings()
	options := cassandra.Options{
		Region: link.Region(settings.Region), Hosts: settings.Cassandra.Hosts,
		Keyspace: "test_" + strings.ToLower(rand.Text()), Timeout: 5 * time.Second,
	}
	t.Cleanup(func() {
		cluster := gocql.NewCluster(options.Hosts...)
		cluster.Timeout = patience
		session := must(cluster.CreateSession())(t)
		defer session.Close()
		check(t, session.Query("DROP KEYSPACE IF EXISTS "+options.Keyspace).Exec())
	})
	check(t, cassandra.Migrate(t.Context(), options, 1))
	db := must(cassandra.Open(t.Context(), options))(t)
	defer db.Close()
	for seed := range uint64(2) {
		survivesFaults(t, db.Stats(), seed)
	}
}
