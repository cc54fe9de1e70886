package runtime

import (
	"testing"

	"searchd/internal/fuel"
	w "searchd/internal/testkit/wasmtest"
)

func FuzzExportNames(f *testing.F) {
	f.Add(w.Module{Funcs: []w.Func{{Name: abiMarker}}}.Bytes())
	f.Fuzz(func(t *testing.T, wasm []byte) {
		if names := fuel.ExportNames(wasm); len(names) > len(wasm) {
			t.Errorf("%d names in %d bytes", len(names), len(wasm))
		}
	})
}
