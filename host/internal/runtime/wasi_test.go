package runtime

import (
	"log/slog"
	"os"
	"path/filepath"
	"testing"
	"time"

	w "searchd/internal/testkit/wasmtest"
)

// newTestPlugin returns a plugin of a kind that has these imports and one entry point.
func newTestPlugin(t testing.TB, source, entry string, imports ...Import) *Plugin {
	module, err := ReadModule(source)
	if err != nil {
		t.Fatal(err)
	}
	kind := &Kind{Name: "test plugin", Entries: []string{entry}, Imports: imports, Memory: 512 << 20, Timeout: time.Minute}
	p := New(Config{Name: "guest", Kind: kind, Module: module, CacheDir: t.TempDir(), Logger: slog.New(slog.DiscardHandler)})
	t.Cleanup(func() {
		if err := p.Close(); err != nil {
			t.Error(err)
		}
	})
	return p
}

func TestEveryCallSeesTheSameClockAndRandomBytes(t *testing.T) {
	const wasi, randomGet, clockTimeGet = "wasi_snapshot_preview1", 0, 1
	body := w.Do(w.Call(randomGet, 0, 8), w.Drop)
	for clock := range int32(2) {
		// The arguments are the clock, an i64 precision and an address.
		body = w.Do(body, w.Const(clock), w.Code{0x42, 0}, w.Call(clockTimeGet, 8+8*clock), w.Drop)
	}
	guest := w.Module{
		Imports: []w.Func{
			{Module: wasi, Name: "random_get", Params: 2, Results: 1},
			{Module: wasi, Name: "clock_time_get", Params: 3, Results: 1, Wide: 2},
		},
		Funcs: []w.Func{{Name: abiMarker}, {Name: "run", Results: 1, Body: w.Do(body, w.Const(0))}},
	}
	path := filepath.Join(t.TempDir(), "guest.wasm")
	if err := os.WriteFile(path, guest.Bytes(), 0o600); err != nil {
		t.Fatal(err)
	}
	p := newTestPlugin(t, path, "run")
	var seen []string
	for range 2 {
		if err := p.Run(t.Context(), &Call{Entry: "run"}); err != nil {
			t.Fatal(err)
		}
		seen = append(seen, string(p.pool.idle[0].memory.Live[:24]))
	}
	const zeros = "\x00\x00\x00\x00\x00\x00\x00\x00"
	if s := seen[0]; s != seen[1] || s[:8] == zeros || s[8:16] == zeros || s[16:] == zeros {
		t.Errorf("two calls saw %x", seen)
	}
}
