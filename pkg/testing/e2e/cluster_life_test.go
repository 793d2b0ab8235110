//go:build cluster

package e2e

import "testing"

func TestClusterAfterGrace(t *testing.T) {
	afterGrace(t, newClusterInstall(t).serve(afterGraceSettings()...))
}

func TestClusterClockJump(t *testing.T) {
	clockJump(t, newClusterInstall(t).install)
}
