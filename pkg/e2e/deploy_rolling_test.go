//go:build cluster && deploy

package e2e

import (
	"encoding/json"
	"fmt"
	"net/http"
	"path/filepath"
	"strings"
	"testing"

	"ginnel/pkg/api"
	"ginnel/pkg/testprocess"
	"ginnel/schema"
)

// buildNextRelease builds the same program with one more migration for each engine.
func buildNextRelease(t *testing.T) string {
	added := map[string]string{}
	for engine, migration := range map[schema.Engine][2]string{
		schema.Cassandra: {"cql", "ALTER TABLE short_urls ADD IF NOT EXISTS next_release text;\n"},
		schema.SQLite:    {"sql", "CREATE TABLE next_release (id INTEGER PRIMARY KEY);\n"},
	} {
		name := fmt.Sprintf("%04d_next.%s", len(must(schema.Migrations(engine))(t))+1, migration[0])
		added[repository(t, filepath.Join("schema", string(engine), name))] = tempFile(t, name, migration[1])
	}
	overlay := must(json.Marshal(map[string]map[string]string{"Replace": added}))(t)
	next := filepath.Join(t.TempDir(), "ginnel")
	tool(t, "", "go", "build", "-ldflags=-s -w", "-overlay", tempFile(t, "overlay.json", string(overlay)), "-o", next, "ginnel").want(t, 0)
	return next
}

// replica is a redirect process that keeps its addresses and its spool through restarts.
type replica struct {
	*server
	settings []string
}

// startProxy starts an HAProxy that follows readiness, and retries nothing.
func startProxy(t *testing.T, replicas []*replica) (url string) {
	address := freeAddress(t)
	config := "global\n maxconn 100\ndefaults\n mode http\n retries 0\n timeout connect 10s\n timeout client 60s\n timeout server 60s\n timeout check 10s\n" +
		"listen redirects\n bind " + address + "\n option httpchk GET /readyz\n"
	for n, r := range replicas {
		config += fmt.Sprintf(" server r%d %s check port %s inter 200ms rise 1 fall 2\n",
			n, strings.TrimPrefix(r.URL, "http://"), r.AdminURL[strings.LastIndexByte(r.AdminURL, ':')+1:])
	}
	daemon(t, "haproxy", "-db", "-f", tempFile(t, "haproxy.cfg", config))
	awaitVisit(t, "http://"+address+"/-/health", answer{status: http.StatusOK})
	return "http://" + address
}

func TestDeployRestartUpgradeAndRollbackFailNoVisitAndLoseNoClick(t *testing.T) {
	next, i := buildNextRelease(t), newClusterInstall(t)
	const others = "GINNEL_SERVICES=shortener,keygen,expiration,analytics"
	serve := func(build string, settings ...string) *server {
		return i.start(testprocess.Command(build, with(i.settings, settings...), "serve"))
	}
	rest := serve(binary, others)
	var replicas []*replica
	for range 2 {
		own := []string{
			"GINNEL_SERVICES=redirect", "GINNEL_DRAIN_DELAY=2s", "GINNEL_DATA_DIR=" + t.TempDir(),
			"GINNEL_LISTEN=" + freeAddress(t), "GINNEL_ADMIN_LISTEN=" + freeAddress(t),
		}
		replicas = append(replicas, &replica{serve(binary, own...), own})
	}
	create := func() api.Link {
		return must(rest.admin.Create(t.Context(), api.CreateLink{URL: "https://example.com/"}, ""))(t)
	}
	proxy, l := startProxy(t, replicas), create()
	visitors := startCrowd(t, found("https://example.com/"), proxy+"/"+string(l.Key))
	rollTo := func(build string) {
		for _, r := range replicas {
			check(t, r.Stop())
			r.server = serve(build, r.settings...)
			eventually(t, "the proxy's use of the new process", true, func() bool { return r.metric(t, "ginnel_redirect_requests_total") > 100 || t.Failed() })
		}
		check(t, rest.Stop())
		rest = serve(build, others)
	}

	rollTo(binary)
	if _, err := testprocess.Start(testprocess.Command(next, i.settings, "serve"), filepath.Join(t.TempDir(), "log")); err == nil || !strings.Contains(err.Error(), "ginnel migrate") {
		t.Fatalf("the next release, before its migration: %v", err)
	}
	must(testprocess.Command(next, i.settings, "migrate").Output())(t)
	rollTo(next)
	madeByNext := create()
	rollTo(binary)

	wantVisit(t, proxy+"/"+string(madeByNext.Key), found("https://example.com/"))
	served := visitors.stop()
	(&user{Client: rest.admin, t: t}).awaitClicks(l, served)
	t.Logf("%d visits, and as many clicks", served)
}

func TestDeployEmbeddedRollsBackByItsBackup(t *testing.T) {
	next, i := buildNextRelease(t), newInstall(t)
	s := i.serve()
	l := s.newUser(t).create(api.CreateLink{URL: "https://example.com/"})
	backup := must(testprocess.Command(binary, i.settings, "backup", "-").Output())(t)
	check(t, s.Stop())
	s = i.start(testprocess.Command(next, i.settings, "serve"))
	wantVisit(t, s.URL+"/"+string(l.Key), found("https://example.com/"))
	check(t, s.Stop())

	run(t, i.settings, "", "serve").want(t, 1, "newer Ginnel")
	run(t, i.settings, string(backup), "restore", "-", "--replace").want(t, 0, "kept in")
	wantVisit(t, i.serve().URL+"/"+string(l.Key), found("https://example.com/"))
}
