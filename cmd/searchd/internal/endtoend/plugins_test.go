package endtoend

import (
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"searchd/cmd/searchd/internal/ops"
	"searchd/cmd/searchd/internal/wire"
	"searchd/core"
	"searchd/internal/testkit/check"
	w "searchd/internal/testkit/wasmtest"
)

// chunkerModule returns a chunker that runs body, in which function 0 is the import chunk.
func chunkerModule(locals int, body ...w.Code) string {
	return string(w.Module{
		Imports: []w.Func{{Module: "searchd_v1", Name: "chunk", Params: 4}},
		Funcs:   []w.Func{{Name: "searchd_abi_v1"}, {Name: "searchd_chunk", Results: 1, Locals: locals, Body: w.Do(w.Do(body...), w.Const(0))}},
	}.Bytes())
}

// repeatingChunker returns one that makes so many chunks of 32 KiB of zero bytes.
func repeatingChunker(chunks int) string {
	return chunkerModule(0, w.Code(strings.Repeat(string(w.Call(0, 0, 32<<10, 0, 0)), chunks)))
}

func withChunker(t *testing.T, module string) *Server {
	s := New(t, Options{Config: "limits.write_memory = '64MiB'\ndefaults = { embedder = 'none', chunker = 'mine' }\nplugins.mine.module = 'mine.wasm'"})
	s.writeFile("mine.wasm", module)
	s.Start()
	return s
}

func wantRefusal(t *testing.T, err error, code core.Code, phrase string) {
	t.Helper()
	if !errors.Is(err, code) || !strings.Contains(err.Error(), phrase) {
		t.Errorf("got %v, want %s with %q", err, code, phrase)
	}
}

func TestAChunkerThatSwellsIsStoppedAtWriteMemory(t *testing.T) {
	t.Parallel()
	// Left to run, it would meet the limit of the ABI, whose error is another.
	s := withChunker(t, chunkerModule(0, w.Forever(w.Call(0, 0, 32<<10, 0, 0))))
	refusals := make(chan error)
	for i := range 8 {
		go func() {
			_, err := s.Upsert(t.Context(), "notes", core.Upsert{Source: fmt.Sprint(i), Text: new("x")})
			refusals <- err
		}()
	}
	for range 8 {
		wantRefusal(t, <-refusals, core.ErrInvalid, "write_memory allows 48 MiB")
	}
	_, err := ops.Cut.Call(t.Context(), s, "", wire.Cut{Source: "a.txt", Body: []byte("x"), Chunker: "mine"})
	wantRefusal(t, err, core.ErrInvalid, "5461 KiB that write_memory has room for")
}

func TestACutIsChargedForItsJSONAndForAllOfItsRecords(t *testing.T) {
	t.Parallel()
	// Its 512 KiB are 3 MiB as JSON, for which there is room once.
	s := withChunker(t, repeatingChunker(16))
	const cut, record = "POST /v1/_plugins/cut?source=a.jsonl&chunker=mine ", `{"text": "x"}` + "\n"
	check.Equal(t, s.exchange(cut+record+record).Status, http.StatusBadRequest)
	check.Equal(t, s.exchange(cut+record).Status, http.StatusOK)
}

// reloadTangled starts a reload with a module that takes minutes to compile, and returns
// once that has begun.
func (s *Server) reloadTangled(reload func()) {
	s.t.Helper()
	cached := func() (folders int) {
		_ = filepath.WalkDir(s.home, func(_ string, entry fs.DirEntry, err error) error {
			if err == nil && strings.HasPrefix(entry.Name(), "wasm-") {
				folders++
			}
			return nil
		})
		return folders
	}
	before := cached()
	s.writeFile("mine.wasm", chunkerModule(2000, w.Tangle(2000)))
	reload()
	check.Eventually(s.t, func() error {
		if cached() == before {
			return errors.New("nothing is being compiled")
		}
		return nil
	})
}

func TestAReloadTakesBackAModuleThatIsStillBeingCompiled(t *testing.T) {
	t.Parallel()
	s := withChunker(t, repeatingChunker(1))
	wantChunks := func(source string, want int) error {
		result, err := s.Upsert(t.Context(), "notes", core.Upsert{Source: source, Text: new("x")})
		if err == nil && result.Chunks != want {
			err = fmt.Errorf("got %d chunks, want %d", result.Chunks, want)
		}
		return err
	}
	hangUp := func() { s.must(s.process.Process.Signal(syscall.SIGHUP)) }
	s.reloadTangled(hangUp)
	s.must(wantChunks("meanwhile", 1))

	s.writeFile("mine.wasm", repeatingChunker(2))
	hangUp()
	check.Eventually(t, func() error { return wantChunks("afterwards", 2) })
	if log := s.Log(); strings.Contains(log, "cannot reload") {
		t.Errorf("the first reload ran to its limit: %s", log)
	}
}

func TestAStopDoesNotWaitForAReloadThatIsCompiling(t *testing.T) {
	t.Parallel()
	s, ended := withChunker(t, repeatingChunker(1)), make(chan error, 1)
	s.reloadTangled(func() {
		go func() {
			_, err := ops.Reload.Call(t.Context(), s, "", ops.None{})
			ended <- err
		}()
	})
	s.must(s.end(syscall.SIGTERM))
	if err := <-ended; err == nil {
		t.Error("the reload succeeded")
	}
	if log := s.Log(); !strings.Contains(log, "the server is stopping") {
		t.Errorf("the stop did not end the reload: %s", log)
	}
}
