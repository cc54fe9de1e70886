// Package testenv hands tests what they need from outside the checkout: programs,
// Python modules, models, data and the right to mount. Each is tried on a small job
// first, and one that cannot do the job counts as missing. What is missing skips the
// test and says why, except in CI, where it fails the test.
package testenv

import (
	"os"
	"path/filepath"
	"sync"
	"testing"
)

// missing ends a test that lacks something.
func missing(t testing.TB, why string) {
	t.Helper()
	if os.Getenv("CI") == "true" {
		t.Fatalf("CI must provide this: %s", why)
	}
	t.Skip(why)
}

// outcomes holds a func() error for each trial that this process has begun.
var outcomes sync.Map

// require ends the test unless a trial passes. need says what is tried, and each need
// is tried once in a process.
func require(t testing.TB, need string, trial func() error) {
	t.Helper()
	outcome, _ := outcomes.LoadOrStore(need, sync.OnceValue(trial))
	if err := outcome.(func() error)(); err != nil {
		missing(t, "needs "+need+": "+err.Error())
	}
}

// Root returns the top folder of the checkout.
func Root(t testing.TB) string {
	t.Helper()
	dir, err := os.Getwd()
	if err != nil {
		t.Fatal(err)
	}
	for {
		if _, err := os.Stat(filepath.Join(dir, "cmd", "searchd")); err == nil {
			return dir
		}
		parent := filepath.Dir(dir)
		if parent == dir {
			t.Fatal("the test does not run inside a checkout of searchd")
		}
		dir = parent
	}
}

// Shared returns the path of name in the folder of public test data, which
// lies beside the checkout.
func Shared(t testing.TB, name string) string {
	t.Helper()
	path := filepath.Join(Root(t), "..", "shared", filepath.FromSlash(name))
	if _, err := os.Stat(path); err != nil {
		missing(t, "needs ../shared/"+name+" beside the checkout")
	}
	return path
}
