package runtime

import (
	"bytes"
	"context"
	"encoding/gob"
	"errors"
	"io"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"searchd/internal/limits"
	"searchd/internal/testkit/check"
	w "searchd/internal/testkit/wasmtest"
)

func jobOf(f w.Func) *job {
	p := &Plugin{Config: Config{Name: "slow", Module: &Module{source: "slow.wasm"}, Memory: 1 << 20}}
	return p.newJob("", w.Module{Funcs: []w.Func{f}}.Bytes())
}

func tangledJob() *job { return jobOf(w.Func{Locals: 2000, Body: w.Tangle(2000)}) }

func wantRefusal(t *testing.T, j *job, phrases ...string) {
	t.Helper()
	_, err := j.runInChild(t.Context())
	for _, phrase := range phrases {
		if err == nil || !strings.Contains(err.Error(), phrase) {
			t.Errorf("got %v, want %q", err, phrase)
		}
	}
}

func TestCompilingStopsAtTheLimitOnTime(t *testing.T) {
	j := tangledJob()
	j.TimeLimit, j.MemoryLimit = 300*time.Millisecond, 8<<30
	wantRefusal(t, j, "compiling slow.wasm", "limit of 300ms of processor time", "plugins.slow.timeout")
}

func TestCompilingStopsAtTheLimitOnMemory(t *testing.T) {
	j := tangledJob()
	j.MemoryLimit = 32 << 20
	wantRefusal(t, j, "compiling slow.wasm", "limit of 32 MiB of memory", "plugins.slow.memory")

	small := jobOf(w.Func{Locals: 20, Body: w.Tangle(20)})
	small.MemoryLimit = j.MemoryLimit
	_, err := small.runInChild(t.Context())
	check.NoError(t, err)
}

func TestValidatingIsWithinTheLimitsToo(t *testing.T) {
	// Each call of two bytes leaves 1,000 values, which makes the function invalid only at its end.
	j := jobOf(w.Func{Results: 1000, Body: bytes.Repeat(w.Call(0), 100_000)})
	j.MemoryLimit = 32 << 20
	wantRefusal(t, j, "limit of 32 MiB of memory")
}

func TestTheLimitsOnCompilingRiseWithTheSettingsAndTheModule(t *testing.T) {
	p := &Plugin{Config: Config{Module: &Module{}, Memory: 1 << 20, Timeout: time.Second}}
	least := p.newJob("", make([]byte, 1<<20-1))
	check.Equal(t, least.MemoryLimit, limits.CompileMemory)
	check.Equal(t, least.TimeLimit, limits.CompileTime*raceSlowdown)

	p.Memory, p.Timeout = 1<<30, time.Hour
	raised := p.newJob("", make([]byte, 1<<20))
	check.Equal(t, raised.MemoryLimit, 1<<30+limits.CompileMemoryPerByte<<20)
	check.Equal(t, raised.TimeLimit, time.Hour*raceSlowdown)
}

func TestTheChildEndsWhenItsParentHasGone(t *testing.T) {
	replies, childEnd, err := os.Pipe()
	check.NoError(t, err)
	defer replies.Close()
	var sent bytes.Buffer
	check.NoError(t, gob.NewEncoder(&sent).Encode(tangledJob()))
	child := exec.CommandContext(t.Context(), check.Must(ownExecutable()), childFlag)
	child.Stdin, child.ExtraFiles = &sent, []*os.File{childEnd}
	check.NoError(t, errors.Join(child.Run(), childEnd.Close()))
	if said := check.Must(io.ReadAll(replies)); !bytes.Contains(said, []byte("its parent has gone")) {
		t.Errorf("it said %q", said)
	}
}

func TestCompilingInThisProcessIsNotWaitedFor(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	_, err := abandonOnCancel(ctx, func() (*program, error) {
		cancel()
		<-t.Context().Done()
		return nil, nil
	})
	check.Equal(t, err, context.Canceled)
}
