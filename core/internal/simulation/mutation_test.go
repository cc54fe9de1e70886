package simulation

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"searchd/internal/testkit/check"
	"searchd/internal/testkit/testenv"
)

const loss = "lost or invented"

// Each mutation takes one rule out of the engine, and must lead to its violation.
var mutations = []struct{ rule, file, from, to, violation string }{
	{"confirm by listing", "../catalog/log.go", "if l.local && sent == nil {", "if sent == nil {", loss},
	{"a fenced writer abandons its uploads", "../catalog/log.go", "\tclear(l.inFlight)\n", "", loss},
	{"collect only after a commit of one's own", "../catalog/log.go", "l.ownedSince = time.Time{}", "l.ownedSince = time.Now()", loss},
	{"what a backup holds may be a segment", "../audit/examine.go", "t.state == Current && !t.held &&", "t.state == Current &&", falseAlarm},
}

func TestRemovingARuleIsNoticed(t *testing.T) {
	if testing.Short() {
		t.Skip("it builds the engine once for each rule")
	}
	for _, m := range mutations {
		original, err := filepath.Abs(m.file)
		check.NoError(t, err)
		source, err := os.ReadFile(original)
		check.NoError(t, err)
		if n := strings.Count(string(source), m.from); n != 1 {
			t.Fatalf("%s: %s has %q %d times, not once: bring the mutation up to date", m.rule, m.file, m.from, n)
		}
		folder := t.TempDir()
		mutant, overlay := filepath.Join(folder, "mutant.go"), filepath.Join(folder, "overlay.json")
		check.NoError(t, os.WriteFile(mutant, []byte(strings.Replace(string(source), m.from, m.to, 1)), 0o600))
		replace, err := json.Marshal(map[string]any{"Replace": map[string]string{original: mutant}})
		check.NoError(t, err)
		check.NoError(t, os.WriteFile(overlay, replace, 0o600))

		out, err := exec.Command(testenv.Program(t, "go"), "test", "-overlay", overlay, "-vet=off", "-run", "TestPromisesHoldUnderFaults", ".",
			"-seeds", "3000", "-until", m.violation).CombinedOutput()
		if err == nil || !strings.Contains(string(out), "-seeds 1: "+m.violation) {
			t.Errorf("without the rule %q, the simulation did not report %q:\n%s", m.rule, m.violation, out)
			continue
		}
		t.Logf("without the rule %q:\n%s", m.rule, out)
	}
}
