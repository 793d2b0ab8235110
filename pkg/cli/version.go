package cli

import "runtime/debug"

// release is set by the linker: see the Makefile.
var release string

// version is the release, or else what the Go toolchain derived from the repository's tags and commit.
func version() string {
	if release != "" {
		return release
	}
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" && info.Main.Version != "(devel)" {
		return info.Main.Version
	}
	return "v0.1.0-dev"
}
