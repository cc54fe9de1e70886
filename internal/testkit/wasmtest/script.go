package wasmtest

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// A Step is a call of an import that takes only strings: its name, and then those. "fail" also
// returns the status 1. The steps "trap" and "spin" are no imports, and never return.
type Step []string

// Script returns a plugin whose one entry point takes the steps, whatever its input. With repeat
// it takes them without end.
func Script(entry string, repeat bool, steps ...Step) Module {
	var m Module
	var body Code
	var data strings.Builder
	for _, step := range steps {
		if ending := map[string]Code{"trap": Unreachable, "spin": Forever()}[step[0]]; ending != nil {
			body = Do(body, ending)
			continue
		}
		var args []int32
		for _, text := range step[1:] {
			args = append(args, int32(data.Len()), int32(len(text)))
			data.WriteString(text)
		}
		index := slices.IndexFunc(m.Imports, func(f Func) bool { return f.Name == step[0] })
		if index < 0 {
			index, m.Imports = len(m.Imports), append(m.Imports, Func{Module: "searchd_v1", Name: step[0], Params: len(args)})
		}
		if body = Do(body, Call(index, args...)); step[0] == "fail" {
			body = Do(body, Const(1), Code{0x0f})
		}
	}
	if repeat {
		body = Forever(body)
	}
	m.Data, m.Pages = data.String(), data.Len()>>16+1
	m.Funcs = []Func{{Name: "searchd_abi_v1"}, {Name: entry, Results: 1, Body: Do(body, Const(0))}}
	return m
}

// Reader saves a reader that takes the steps once, and returns its path.
func Reader(t testing.TB, steps ...Step) string {
	return Script("searchd_read", false, steps...).Save(t)
}

// Chunker is Reader for a chunker.
func Chunker(t testing.TB, steps ...Step) string {
	return Script("searchd_chunk", false, steps...).Save(t)
}

// Save writes the module to a file that lasts as long as the test, and returns its path.
func (m Module) Save(t testing.TB) string {
	t.Helper()
	return Save(t, m.Bytes())
}

// Save is Module.Save for any bytes.
func Save(t testing.TB, wasm []byte) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "guest.wasm")
	if err := os.WriteFile(path, wasm, 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}
