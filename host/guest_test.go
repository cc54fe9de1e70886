package host

import (
	"errors"
	goruntime "runtime"
	"strings"
	"testing"
	"time"

	"searchd/core"
	"searchd/host/internal/runtime"
	"searchd/internal/linear"
	w "searchd/internal/testkit/wasmtest"
)

// These are names and limits that docs/abi.md promises to a guest.
const (
	abiMarker        = "searchd_abi_v1"
	initializeExport = "_initialize"
	initExport       = "searchd_init"
	pageSize         = linear.PageSize
	maxLogLines      = 100
	maxExchanges     = 8
	idleLimit        = time.Minute
	reservedSlots    = 8
)

// poolSize is how many calls of one scope a plugin of a kind runs at once.
func poolSize(k *runtime.Kind) int { return goruntime.GOMAXPROCS(0) + k.SpareInstances }

func instances(c core.Chunker) int { return c.(chunker).plugin.Stats().Instances }

// The functions of a testGuest, by number.
const (
	fnInputLen = iota
	fnInputRead
	fnArg
	fnFail
	fnLog
	fnSection
	fnSet
	fnChunk
	fnCountTokens
	fnRandom
	fnPoll
	fnExit
	fnMarker
	fnEntry
	fnExtra
)

// testGuest returns a chunker with data at address 0 that runs body and succeeds.
func testGuest(data string, body ...w.Code) w.Module {
	const wasi = "wasi_snapshot_preview1"
	m := w.Module{Data: data, Funcs: []w.Func{
		{Name: abiMarker},
		{Name: chunkEntry, Results: 1, Body: w.Do(w.Do(body...), w.Const(0))},
	}}
	add := func(module, name string, params, results int) {
		m.Imports = append(m.Imports, w.Func{Module: module, Name: name, Params: params, Results: results})
	}
	add("searchd_v1", "input_len", 0, 1)
	add("searchd_v1", "input_read", 3, 1)
	add("searchd_v1", "arg", 4, 1)
	add("searchd_v1", "fail", 2, 0)
	add("searchd_v1", "log", 3, 0)
	add("searchd_v1", "section", 2, 0)
	add("searchd_v1", "set", 4, 0)
	add("searchd_v1", "chunk", 4, 0)
	add("searchd_v1", "count_tokens", 2, 1)
	add(wasi, "random_get", 2, 1)
	add(wasi, "poll_oneoff", 4, 1)
	add(wasi, "proc_exit", 1, 0)
	return m
}

// returning ends the entry point with a status.
func returning(status int32) w.Code { return w.Do(w.Const(status), w.Code{0x0f}) }

// setting returns a guest that sets each key to the value after it.
func setting(pairs ...string) w.Module {
	var data string
	var body []w.Code
	for i := 0; i < len(pairs); i += 2 {
		at, key, value := int32(len(data)), int32(len(pairs[i])), int32(len(pairs[i+1]))
		body = append(body, w.Call(fnSet, at, key, at+key, value))
		data += pairs[i] + pairs[i+1]
	}
	return testGuest(data, body...)
}

// loadGuest declares m as the chunker "guest", in a host of its own.
func loadGuest(t testing.TB, m w.Module, decl Plugin, opts Options) core.Chunker {
	t.Helper()
	decl.Module = m.Save(t)
	opts.Plugins = map[string]Plugin{"guest": decl}
	return findChunker(t, openHost(t, opts), "guest", "")
}

func runGuest(t testing.TB, m w.Module, input string) (core.Chunked, error) {
	t.Helper()
	return loadGuest(t, m, Plugin{}, Options{}).Chunk(t.Context(), documentOf(input))
}

func wantFailure(t testing.TB, err error, phrases ...string) {
	t.Helper()
	if !errors.Is(err, core.ErrPluginFailed) {
		t.Fatalf("got %v, want plugin_failed with %q", err, phrases)
	}
	for _, phrase := range phrases {
		if !strings.Contains(err.Error(), phrase) {
			t.Errorf("%q lacks %q", err, phrase)
		}
	}
}
