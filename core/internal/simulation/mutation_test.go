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

// Each mutation takes one rule out of the commit protocol.
var mutations = []struct{ rule, file, from, to string }{
	{"confirm by listing", "../catalog/log.go", "if l.local && sent == nil {", "if sent == nil {"},
	{"a fenced writer abandons its uploads", "../catalog/log.go", "\tclear(l.inFlight)\n", ""},
	{"collect only after a commit of one's own", "../catalog/log.go", "l.ownedSince = time.Time{}", "l.ownedSince = time.Now()"},
}

func TestRemovingARuleLosesData(t *testing.T) {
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

		const loss = "lost or invented"
		out, err := exec.Command(testenv.Program(t, "go"), "test", "-overlay", overlay, "-vet=off", "-run", "TestPromisesHoldUnderFaults", ".",
			"-seeds", "3000", "-until", loss).CombinedOutput()
		if err == nil || !strings.Contains(string(out), "-seeds 1: "+loss) {
			t.Errorf("without the rule %q, the simulation found no loss:\n%s", m.rule, out)
			continue
		}
		t.Logf("without the rule %q:\n%s", m.rule, out)
	}
}
