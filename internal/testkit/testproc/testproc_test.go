package testproc

import (
	"errors"
	"io/fs"
	"os"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"searchd/internal/testkit/check"
)

func TestKillEndsTheServerAndRemovesItsFolder(t *testing.T) {
	dir := t.TempDir()
	p := check.Must(Start(dir, []string{"WORD=ready"}, "sh", "-c", `echo "$WORD as $$" >&2; exec sleep 600`))
	pid := check.Must(strconv.Atoi(check.Must(p.AwaitLog(`ready as (\d+)`))))
	check.NoError(t, p.Kill())
	if err := syscall.Kill(pid, 0); !errors.Is(err, syscall.ESRCH) {
		t.Errorf("asking for the process gives %v", err)
	}
	if _, err := os.Stat(dir); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("asking for its folder gives %v", err)
	}
	check.NoError(t, p.Kill())
}

func TestAServerThatEndsBeforeItIsReadyShowsItsLog(t *testing.T) {
	p := check.Must(Start(t.TempDir(), nil, "sh", "-c", "echo no such option"))
	if _, err := p.AwaitLog("listening"); err == nil || !strings.Contains(err.Error(), "no such option") {
		t.Errorf("got %v", err)
	}
}
