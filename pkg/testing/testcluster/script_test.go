//go:build linux

package testcluster_test

import (
	"strings"
	"testing"

	"ginnel/pkg/testing/testcluster"
)

func wantError(t *testing.T, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		t.Errorf("got error %v, want one that says %q", err, text)
	}
}

func TestAttachSaysHowToStartAnAbsentCluster(t *testing.T) {
	_, err := testcluster.Attach("never-started")
	wantError(t, err, "scripts/cluster up --name never-started")
}

func TestAttachOutsideTheRepository(t *testing.T) {
	t.Chdir(t.TempDir())
	_, err := testcluster.Attach("never-started")
	wantError(t, err, "inside the repository")
}

func TestNameStaysInsideTheStateFolder(t *testing.T) {
	for _, name := range []string{"", "..", "a/b", "-a", "a b"} {
		_, err := testcluster.Attach(name)
		wantError(t, err, "--name must be")
	}
}

func TestUpRefusesShapesThatItCannotMake(t *testing.T) {
	_, err := testcluster.Up("never-started", testcluster.Options{Regions: 3})
	wantError(t, err, "must be 1 or 2")
	_, err = testcluster.Up("never-started", testcluster.Options{Regions: 2, Secure: true})
	wantError(t, err, "one region only")
}

func TestUpNamesAMissingPrerequisite(t *testing.T) {
	t.Setenv("JAVA_HOME", t.TempDir())
	_, err := testcluster.Up("never-started", testcluster.Options{})
	wantError(t, err, "apt install openjdk-17")
}
