package main

import (
	"os"
	"runtime/debug"
)

// preferGCPercent sets how far the heap grows between collections, unless the
// user has chosen with GOGC.
func preferGCPercent(percent int) {
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(percent)
	}
}
