package host

import (
	"context"
	"encoding/binary"
	"errors"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"searchd/core"
	"searchd/internal/testkit/check"
	w "searchd/internal/testkit/wasmtest"
)

// The imports of a reranker's guest, by number.
const (
	rerankerScore = iota
	rerankerArg
)

func scoring(value float64) w.Code {
	return w.Do(binary.LittleEndian.AppendUint32(w.Code{0x43}, math.Float32bits(float32(value))), w.Call(rerankerScore))
}

func loadReranker(t *testing.T, body w.Code) core.Reranker {
	m := w.Module{
		Data:    "query",
		Imports: []w.Func{{Module: "searchd_v1", Name: "score", Params: 1, Float: 1}, {Module: "searchd_v1", Name: "arg", Params: 4, Results: 1}},
		Funcs:   []w.Func{{Name: "searchd_abi_v1"}, {Name: "searchd_rerank", Results: 1, Body: w.Do(body, w.Const(0))}},
	}
	return check.Must(openHost(t, Options{Plugins: map[string]Plugin{"guest": {Module: m.Save(t)}}}).Reranker("guest"))
}

func TestARerankerNeedsNeitherTheSDKNorAModel(t *testing.T) {
	const toFloat = 0xb2
	queryLength := w.Do(w.Call(rerankerArg, 0, 5, 0, 0), w.Code{toFloat}, w.Call(rerankerScore))
	// Two of these fill a call.
	texts := slices.Repeat([]string{strings.Repeat("x", defaultBatchBytes/2)}, 4)
	scores, err := loadReranker(t, w.Do(scoring(-0.5), queryLength)).Rerank(t.Context(), core.Candidates{Query: "tea", Texts: texts})
	if err != nil || !slices.Equal(scores, []float32{-0.5, 3, -0.5, 3}) {
		t.Fatalf("got %v, %v", scores, err)
	}
}

func TestARerankerMustGiveOneFiniteScoreForEachText(t *testing.T) {
	for words, body := range map[string]w.Code{
		"0 scores for 1 texts": nil,
		"more scores":          w.Do(scoring(1), scoring(2)),
		"a NaN":                scoring(math.NaN()),
		"an infinity":          scoring(math.Inf(1)),
	} {
		_, err := loadReranker(t, body).Rerank(t.Context(), core.Candidates{Texts: []string{"a"}})
		if !errors.Is(err, core.ErrPluginFailed) || !strings.Contains(err.Error(), words) {
			t.Errorf("got %v, want %q", err, words)
		}
	}
}

func TestARerankerThatNeverEndsIsStoppedWithItsSearch(t *testing.T) {
	ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	if _, err := loadReranker(t, w.Forever()).Rerank(ctx, core.Candidates{Texts: []string{"a"}}); !errors.Is(err, context.DeadlineExceeded) {
		t.Fatalf("got %v", err)
	}
}
