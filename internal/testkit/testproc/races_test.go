//go:build race

package testproc

import (
	"fmt"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"
)

type errorRecorder struct {
	testing.TB
	errors string
}

func (r *errorRecorder) Errorf(format string, args ...any) { r.errors += fmt.Sprintf(format, args...) }

func TestARaceInAKilledChildFailsTheTest(t *testing.T) {
	if os.Getenv("BE_THE_CHILD") != "" {
		count, done := 0, make(chan struct{})
		go func() {
			count++
			close(done)
		}()
		count++
		<-done
		t.Fatal(syscall.Kill(os.Getpid(), syscall.SIGKILL))
	}
	r, name := &errorRecorder{}, t.Name()
	t.Run("parent", func(t *testing.T) {
		r.TB = t
		child := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+name+"$")
		child.Env = []string{"BE_THE_CHILD=1", "GORACE=" + FailOnRaces(r)}
		if err := child.Run(); err == nil {
			t.Error("the child was not killed")
		}
	})
	if !strings.Contains(r.errors, "DATA RACE") {
		t.Errorf("the test's errors are %q", r.errors)
	}
}
