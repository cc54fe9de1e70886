package host

import (
	"errors"
	"math"
	"slices"
	"strings"
	"testing"

	"searchd/core"
	"searchd/internal/testkit/tinybert"
)

func TestTheFrozenEmbedderOfVersion1StillRuns(t *testing.T) {
	open := func(files map[string]string) core.Embedder {
		decl := Plugin{Module: "../testdata/abi1/embedder.wasm", Options: map[string]string{"model": tinybert.Write(t, files)}}
		e, err := openHost(t, Options{Plugins: map[string]Plugin{"frozen": decl}}).Embedder("frozen")
		if err != nil {
			t.Fatal(err)
		}
		return e
	}
	table := tinybert.Tensor{Shape: []int{4, 4}}
	for i := range 16 {
		table.Values = append(table.Values, float32(i*7%11-5)/4)
	}
	tensors := map[string]tinybert.Tensor{"table": table, "gain": {Shape: []int{4}, Values: []float32{1, 0.5, -1, 2}}}
	e := open(map[string]string{"version": "7", "model.safetensors": tinybert.Safetensors(tensors, "F32")})

	model, err := e.Describe(t.Context())
	if err != nil || !model.Space.Equal(&core.Space{Model: "tiny", Dimensions: 4, Version: new("7")}) || model.Window != 8 ||
		model.Remote || model.Recipe != (core.Recipe{Digest: "frozen", Pooling: "mean", QueryPrefix: "? "}) {
		t.Errorf("got %+v, %v", model, err)
	}
	texts := []string{"hi", "", "past the window"}
	if count, err := e.CountTokens(t.Context(), "", texts[2]); err != nil || count != 15 {
		t.Errorf("got %d tokens, %v", count, err)
	}
	// These come from the formulas of docs/abi.md, worked out in float64.
	for queries, want := range map[bool][]core.Vector{
		false: {{1.62606, 0.24961, -0.18105, 3.38735}, {2.47864, 0.25401, 0.22852, 2.48371}, {1.60282, 0.27647, -0.15248, 3.38350}},
		true:  {{0.63198, 0.34977, -0.58032, 4.17629}, {-0.33907, 0.44030, -0.98218, 4.95258}, {1.28211, 0.30185, -0.28580, 3.65680}},
	} {
		got, err := e.Embed(t.Context(), core.Texts{Items: texts, Queries: queries})
		near := func(x, y float32) bool { return math.Abs(float64(x-y)) < 1e-4 }
		if err != nil || !slices.EqualFunc(got, want, func(a, b core.Vector) bool { return slices.EqualFunc(a, b, near) }) {
			t.Errorf("got %v, %v; want %v", got, err, want)
		}
	}
	_, err = open(map[string]string{"version": "7"}).Describe(t.Context())
	if !errors.Is(err, core.ErrEmbedderUnavailable) || !strings.Contains(err.Error(), "it has no weights") {
		t.Errorf("without weights, got %v", err)
	}
}
