package testproc

import (
	"os"
	"path/filepath"
	"testing"
)

// FailOnRaces returns a value of GORACE for the test's child processes. If one of them has
// the race detector and finds a race, the test fails at its end. An exit status would not
// tell: the detector changes only a status of 0, and a killed process has none.
func FailOnRaces(t testing.TB) string {
	dir := t.TempDir()
	t.Cleanup(func() {
		reports, _ := filepath.Glob(filepath.Join(dir, "race.*")) // The pattern is sound.
		for _, path := range reports {
			report, _ := os.ReadFile(path) // The file's existence is the failure.
			t.Errorf("a child process had a data race:\n%.8000s", report)
		}
	})
	// By default the detector sleeps for a second at every exit.
	return `atexit_sleep_ms=0 log_path="` + filepath.Join(dir, "race") + `"`
}
