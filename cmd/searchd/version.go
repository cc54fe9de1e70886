package main

import (
	"cmp"
	"fmt"
	"runtime"
	"runtime/debug"
	"strings"

	"searchd/internal/kernel"
	"searchd/simd"
)

// release is set by deploy/release.
var release string

type versionCommand struct{}

func (versionCommand) Run() error {
	// The go command derives the version from the commit, and the tag if any.
	version := "(devel)"
	if build, ok := debug.ReadBuildInfo(); ok && build.Main.Version != "" {
		version = build.Main.Version
	}
	var levels []string
	for _, level := range kernel.Supported() {
		levels = append(levels, level.String())
	}
	_, err := fmt.Printf("searchd %s, built with %s for %s/%s\nkernels: %s (this machine can run: %s)\n",
		cmp.Or(release, version), runtime.Version(), runtime.GOOS, runtime.GOARCH, simd.Level(), strings.Join(levels, ", "))
	return err
}
