package host

import (
	"errors"
	"math"
	"slices"
	"strings"
	"testing"

	"searchd/core"
	"searchd/internal/testkit/check"
	"searchd/internal/testkit/tinybert"
)

// frozenModel has the files that the frozen embedders and the frozen reranker read.
func frozenModel() map[string]string {
	table := tinybert.Tensor{Shape: []int{4, 4}}
	for i := range 16 {
		table.Values = append(table.Values, float32(i*7%11-5)/4)
	}
	tensors := map[string]tinybert.Tensor{"table": table, "gain": {Shape: []int{4}, Values: []float32{1, 0.5, -1, 2}}}
	return map[string]string{"version": "7", "model.safetensors": tinybert.Safetensors(tensors, "F32")}
}

func openFrozenEmbedder(t *testing.T, module string, files map[string]string) core.Embedder {
	decl := Plugin{Module: frozenFolder + module, Options: map[string]string{"model": tinybert.Write(t, files)}}
	return check.Must(openHost(t, Options{Plugins: map[string]Plugin{"frozen": decl}}).Embedder("frozen"))
}

func vectorsWithin(distance float64, got, want []core.Vector) bool {
	near := func(x, y float32) bool { return math.Abs(float64(x-y)) < distance }
	return slices.EqualFunc(got, want, func(a, b core.Vector) bool { return slices.EqualFunc(a, b, near) })
}

func TestTheFrozenEmbedderOfVersion1StillRuns(t *testing.T) {
	e := openFrozenEmbedder(t, "embedder.wasm", frozenModel())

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
		if err != nil || !vectorsWithin(1e-4, got, want) {
			t.Errorf("got %v, %v; want %v", got, err, want)
		}
	}
	_, err = openFrozenEmbedder(t, "embedder.wasm", map[string]string{"version": "7"}).Describe(t.Context())
	if !errors.Is(err, core.ErrEmbedderUnavailable) || !strings.Contains(err.Error(), "it has no weights") {
		t.Errorf("without weights, got %v", err)
	}
}

func TestTheFrozenRotaryEmbedderStillRunsInBothPrecisions(t *testing.T) {
	e := openFrozenEmbedder(t, "embedder-rotary.wasm", frozenModel())
	check.Equal(t, check.Must(e.Describe(t.Context())).Precision, core.Int8)
	// These come from the formulas of docs/abi.md, worked out in float64 and with no rounding to integers.
	for _, c := range []struct {
		texts  core.Texts
		within float64
		want   []core.Vector
	}{
		{core.Texts{}, 1e-3, []core.Vector{{-16.85475, 3.78282, -18.97845, 10.2522, 0}, {-8.04137, 1.71442, -14.32616, 7.30435, 0}}},
		{core.Texts{Unprompted: true}, 1e-3, []core.Vector{{-1.21538, 0.20211, -10.08616, 4.87837, 0}, {-2.9891, 0.55573, -11.48853, 5.57981, 0}}},
		{core.Texts{Precision: core.Int8}, 0.25, []core.Vector{{-16.85475, 3.78282, -18.97845, 10.2522, 1}, {-8.04137, 1.71442, -14.32616, 7.30435, 1}}},
	} {
		c.texts.Items = []string{"hi", "past the window"}
		if got, err := e.Embed(t.Context(), c.texts); err != nil || !vectorsWithin(c.within, got, c.want) {
			t.Errorf("%+v: got %v, %v; want %v", c.texts, got, err, c.want)
		}
	}
}
