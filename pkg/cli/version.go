package cli

import "runtime/debug"

// version is what the Go toolchain derived from the repository's tags and commit, where it could.
func version() string {
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" && info.Main.Version != "(devel)" {
		return info.Main.Version
	}
	return "v0.1.0-dev"
}
