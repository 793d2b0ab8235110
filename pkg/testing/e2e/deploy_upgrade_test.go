//go:build cluster && deploy

package e2e

import (
	"archive/zip"
	"encoding/json"
	"flag"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"ginnel/pkg/api"
	"ginnel/pkg/domain/link"
	"ginnel/pkg/testing/testprocess"
)

var updateFixture = flag.Bool("update", false, "write the previous release's data to "+releaseFixture)

func buildPreviousRelease(t *testing.T) (path string) {
	return tool(t, "", repository(t, "scripts/release"), previousRelease).want(t, 0)
}

// serveBuild is serve with another binary.
func (i *install) serveBuild(build string, settings ...string) *server {
	i.t.Helper()
	return i.start(testprocess.Command(build, with(i.settings, settings...), "serve"))
}

// leaveDelivery has a server fail to deliver a webhook, and stops it. The function waits for another to deliver it.
func leaveDelivery(t *testing.T, s *server) (awaitDelivery func()) {
	var tries, delivered atomic.Int64
	var open atomic.Bool
	receiver := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		if tries.Add(1); open.Load() {
			delivered.Add(1)
		} else {
			w.WriteHeader(http.StatusInternalServerError)
		}
	}))
	t.Cleanup(receiver.Close)
	u := s.newUser(t)
	must(u.CreateWebhook(t.Context(), api.CreateWebhook{URL: receiver.URL, Events: []link.EventType{link.EventCreated}}))(t)
	u.create(api.CreateLink{URL: "https://example.com/"})
	eventually(t, "whether the webhook has been tried", true, func() bool { return tries.Load() > 0 })
	check(t, s.Stop())
	open.Store(true)
	return func() {
		eventually(t, "whether the waiting delivery has been made", true, func() bool { return delivered.Load() > 0 })
	}
}

func TestDeployEmbeddedUpgradeFromThePreviousRelease(t *testing.T) {
	previous, i := buildPreviousRelease(t), newInstall(t, stockSettings...)
	s := i.serveBuild(previous)
	k := storeOneOfEverything(t, s)
	check(t, s.Stop())
	const withoutAnalytics = "GINNEL_SERVICES=shortener,redirect,keygen,expiration"
	k.leaveClicks(t, i.serveBuild(previous, withoutAnalytics))
	if *updateFixture {
		writeReleaseFixture(t, k, i.dataDir)
	}
	awaitDelivery := leaveDelivery(t, i.serveBuild(previous, withoutAnalytics))
	backup := must(testprocess.Command(previous, i.settings, "backup", "-").Output())(t)

	s = k.wantUpgradedFolder(t, i)
	awaitDelivery()
	check(t, s.Stop())

	if output, _ := testprocess.Command(previous, i.settings, "serve").CombinedOutput(); !strings.Contains(string(output), "newer Ginnel") {
		t.Errorf("the previous release, on the upgraded folder: %s", output)
	}
	must(testprocess.Command(previous, i.settings, "restore", tempFile(t, "backup", string(backup)), "--replace").Output())(t)
	for _, build := range []string{previous, binary} {
		s = i.serveBuild(build)
		k.wantWhole(t, s)
		check(t, s.Stop())
	}

	restored := newInstall(t, stockSettings...)
	run(t, restored.settings, string(backup), "restore", "-").want(t, 0)
	k.wantWhole(t, restored.serve())
}

func writeReleaseFixture(t *testing.T, k *stock, dataDir string) {
	contents := t.TempDir()
	check(t, os.CopyFS(filepath.Join(contents, "data"), os.DirFS(dataDir)))
	check(t, os.WriteFile(filepath.Join(contents, "stock.json"), must(json.Marshal(k))(t), 0o600))
	file := must(os.Create(releaseFixture))(t)
	archive := zip.NewWriter(file)
	check(t, archive.AddFS(os.DirFS(contents)))
	check(t, archive.Close())
	check(t, file.Close())
}
