package fuel

import (
	"context"
	"os"
	"os/exec"
	"runtime"
	"sync/atomic"
	"testing"
	"time"
	"unsafe"

	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/api"

	w "searchd/internal/testkit/wasmtest"
)

// These tests pin the two behaviours of wazero that the guard rests on. Without
// either the process freezes, so each runs in one of its own.

// inOwnProcess reports whether the caller is that process. If not, it runs the test there.
func inOwnProcess(t *testing.T) bool {
	const marker = "SEARCHD_TEST_OWN_PROCESS"
	if os.Getenv(marker) != "" {
		return true
	}
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	child := exec.CommandContext(ctx, os.Args[0], "-test.run=^"+t.Name()+"$")
	child.Env = append(os.Environ(), marker+"=1")
	if out, err := child.CombinedOutput(); err != nil {
		t.Errorf("it failed or froze: %v\n%s", err, out)
	}
	return false
}

// startLooping returns once "run" has stored 1 at address 0, with a channel for its result.
func startLooping(t *testing.T, m api.Module) (word *atomic.Uint32, result <-chan error) {
	memory, _ := m.Memory().Read(0, 4)
	word = (*atomic.Uint32)(unsafe.Pointer(&memory[0]))
	done := make(chan error, 1)
	go func() {
		_, err := m.ExportedFunction("run").Call(t.Context())
		done <- err
	}()
	for word.Load() == 0 {
		runtime.Gosched()
	}
	return word, done
}

func TestGrowingMemoryByNothingLetsGoPreemptAGuest(t *testing.T) {
	if !inOwnProcess(t) {
		return
	}
	// The module is not rewritten. It loops until the host clears address 0.
	body := w.Do(w.Const(0, 1), w.Store, w.Code{opLoop, emptyBlock}, w.Const(0), w.MemoryGrow, w.Drop, w.Const(0), w.Load, w.Code{0x0d, 0, opEnd})
	m := instantiate(t, newRuntime(t, wazero.NewRuntimeConfig()), w.Module{Funcs: []w.Func{{Name: "run", Body: body}}}.Bytes())
	word, result := startLooping(t, m)
	runtime.GC()
	word.Store(0)
	if err := <-result; err != nil {
		t.Error(err)
	}
}

func TestRunningCodeSeesAGlobalThatTheHostSets(t *testing.T) {
	if !inOwnProcess(t) {
		return
	}
	wasm := w.Module{Funcs: []w.Func{{Name: "run", Body: w.Do(w.Const(0, 1), w.Store, w.Forever())}}}.Bytes()
	m := instantiate(t, newRuntime(t, wazero.NewRuntimeConfig()), rewrite(t, wasm))
	_, result := startLooping(t, m)
	m.ExportedGlobal(Stop).(api.MutableGlobal).Set(1)
	if err := <-result; err == nil {
		t.Error("the guest did not trap")
	}
}
