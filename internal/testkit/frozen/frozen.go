// Package frozen compares the interfaces that searchd offers to programs with the
// record of the released ones, in testdata/frozen. A record only grows.
package frozen

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"searchd/internal/testkit/testenv"
)

// recordVariable, if set, has Check add what is new to the record.
const recordVariable = "SEARCHD_RECORD"

// Check fails a test unless the named record has just these lines. Each states one
// thing that a program may rely on, so a change shows as a line that is gone.
func Check(t testing.TB, name string, offered []string) {
	t.Helper()
	path := filepath.Join(testenv.Root(t), "testdata", "frozen", name+".txt")
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	promised := strings.FieldsFunc(string(text), func(r rune) bool { return r == '\n' || r == '\r' })
	if gone := without(promised, offered); len(gone) > 0 {
		t.Errorf("these were released, and must keep working:\n%s", strings.Join(gone, "\n"))
	}
	switch added := without(offered, promised); {
	case len(added) == 0:
	case os.Getenv(recordVariable) == "":
		t.Errorf("these are new; to promise them for ever, run this test with %s=1:\n%s", recordVariable, strings.Join(added, "\n"))
	default:
		all := slices.Sorted(slices.Values(append(promised, added...)))
		if err := os.WriteFile(path, []byte(strings.Join(all, "\n")+"\n"), 0o644); err != nil {
			t.Fatal(err)
		}
	}
}

// without returns, in order and once each, the lines that others lacks.
func without(lines, others []string) []string {
	others = slices.Sorted(slices.Values(others))
	return slices.DeleteFunc(slices.Compact(slices.Sorted(slices.Values(lines))), func(line string) bool {
		_, found := slices.BinarySearch(others, line)
		return found
	})
}
