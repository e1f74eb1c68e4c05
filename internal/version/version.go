// Package version tells which build of Howdah is running.
package version

import "runtime/debug"

// release is set by the linker in `make dist`.
var release string

// String returns the release's version, or else the module's as the Go tool stamped it, or "devel".
func String() string {
	if release != "" {
		return release
	}
	if build, ok := debug.ReadBuildInfo(); ok && build.Main.Version != "" && build.Main.Version != "(devel)" {
		return build.Main.Version
	}
	return "devel"
}
