package e2e

import (
	"archive/zip"
	"encoding/json"
	"io/fs"
	"os"
	"strings"
	"testing"

	"ginnel/pkg/api"
	"ginnel/pkg/api/client"
)

// releaseFixture has the previous release's data folder under data/, and its stock as stock.json.
const releaseFixture = "testdata/release-" + previousRelease + ".zip"

func openReleaseFixture(t *testing.T) (k *stock, dataFolder fs.FS) {
	archive := must(zip.OpenReader(releaseFixture))(t)
	t.Cleanup(func() { archive.Close() })
	check(t, json.Unmarshal(must(fs.ReadFile(archive, "stock.json"))(t), &k))
	return k, must(fs.Sub(archive, "data"))(t)
}

func TestEmbeddedOpensThePreviousReleasesFolder(t *testing.T) {
	t.Parallel()
	k, dataFolder := openReleaseFixture(t)
	i := newInstall(t, stockSettings...)
	check(t, os.CopyFS(i.dataDir, dataFolder))
	k.wantUpgradedFolder(t, i)
}

func (k *stock) wantUpgradedFolder(t *testing.T, i *install) *server {
	s := i.serve()
	k.wantWhole(t, s)
	check(t, s.Stop())

	// A stop counts all of the spool, and a second start must not count it again.
	s = i.serve()
	k.wantWhole(t, s)
	(&user{Client: s.admin, t: t}).awaitClicks(k.Waiting, waitingClicks)
	k.wantInUse(t, s)
	k.wantOnlyTheFirstKeyToManage(t, s)
	check(t, s.Stop())
	return k.wantArchived(t, i)
}

func TestEmbeddedImportsThePreviousReleasesExports(t *testing.T) {
	t.Parallel()
	k, _ := openReleaseFixture(t)
	for _, format := range []string{"jsonl", "csv"} {
		s := newInstall(t, stockSettings...).serve()
		summary := must(s.admin.Import(t.Context(), strings.NewReader(k.Exports[format]), api.ImportOptions{}, client.ImportReport{}))(t)
		if summary.Refused > 0 {
			t.Errorf("the import of %s: %+v", format, summary)
		}
		k.wantVisits(t, s)
		for path, before := range k.Answers {
			var l api.Link
			if json.Unmarshal(before, &l) != nil || l.ShortURL == "" {
				continue
			}
			if now := s.ask(t, path); !includes(decoded(t, now), decoded(t, before)) {
				t.Errorf("from %s, %s answers\n%s\nand answered\n%s", format, path, now, before)
			}
		}
		if format == "jsonl" {
			k.wantKeys(t, s)
			k.wantInUse(t, s)
			k.wantOnlyTheFirstKeyToManage(t, s)
		}
	}
}
