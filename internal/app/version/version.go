// Package version tells which build of edrbench this is.
package version

import "runtime/debug"

// release is set by the packaging script, through the linker.
var release string

// String is the release, or else what the Go toolchain knows of the checkout.
func String() string {
	if release != "" {
		return release
	}
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" && info.Main.Version != "(devel)" {
		return info.Main.Version
	}
	return "devel"
}
