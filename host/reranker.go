package host

import (
	"context"
	"math"
	"slices"
	"strings"
	"time"

	"searchd/core"
	"searchd/host/internal/model"
	"searchd/host/internal/runtime"
)

const (
	rerankEntry = "searchd_rerank"
	// remoteBatchBytes is how much text one call gets if the plugin may use HTTP.
	remoteBatchBytes = 1 << 20
)

var rerankerKind = &runtime.Kind{
	Name:    "reranker",
	Entries: []string{rerankEntry},
	Imports: slices.Concat(model.Imports, runtime.HTTPImports, []runtime.Import{
		runtime.During(rerankEntry, "score", "f", "", (*rerankerCall).score),
	}),
	Memory:         512 << 20,
	Timeout:        2 * time.Minute,
	SpareInstances: 4,
	KeepWarm:       128 << 20,
}

// Reranker implements core.Rerankers.
func (h *Host) Reranker(name string) (core.Reranker, error) {
	p, err := h.plugin(name, rerankerKind)
	if err != nil {
		return nil, err
	}
	return runtime.Shared(p, func() core.Reranker { return &reranker{plugin: p, model: model.New(p, h.opts.Progress)} })
}

// A reranker is what all instances of one reranker plugin share.
type reranker struct {
	plugin *runtime.Plugin
	model  *model.Model
}

// Close runs once the instances are gone.
func (r *reranker) Close() error { return r.model.Close() }

// Rerank shares the cores among scopes as indexing does, and like it makes way for other
// searches between two kernels.
func (r *reranker) Rerank(ctx context.Context, c core.Candidates) ([]float32, error) {
	if err := checkTexts(c.Texts...); err != nil {
		return nil, err
	}
	turns, bytes := r.model.Searches, remoteBatchBytes
	if len(r.plugin.AllowHosts) == 0 {
		turns, bytes = r.model.Bulk, defaultBatchBytes
	}
	query, scores := strings.ToValidUTF8(c.Query, "\ufffd"), make([]float32, len(c.Texts))
	err := r.model.InBatches(ctx, c.Texts, bytes, func(ctx context.Context, from, to int) error {
		if turns != nil {
			if err := turns.Acquire(ctx, c.Scope); err != nil {
				return err
			}
			defer turns.Release(c.Scope)
		}
		return r.rerankBatch(ctx, c.Scope, query, c.Texts[from:to], scores[from:to])
	})
	if err != nil {
		return nil, err
	}
	return scores, nil
}

func (r *reranker) rerankBatch(ctx context.Context, scope, query string, texts []string, out []float32) error {
	var k *rerankerCall
	input := model.Frame(texts)
	err := r.model.Run(ctx, func() *model.Call {
		k = &rerankerCall{model: r.model, query: query, missing: out}
		k.Entry, k.Scope, k.Input, k.Arg, k.State = rerankEntry, scope, input, k.argument, k
		return &k.Call
	})
	if err == nil && len(k.missing) > 0 {
		return r.plugin.Failed("it gave %d scores for %d texts", len(out)-len(k.missing), len(out))
	}
	return err
}

// A rerankerCall is one call of a reranker.
type rerankerCall struct {
	model.Call
	model *model.Model
	query string
	// missing is the room for the scores that are still to come.
	missing []float32
}

func (k *rerankerCall) argument(key string) (string, bool) {
	if key == "query" {
		return k.query, true
	}
	return k.model.Argument(key)
}

func (k *rerankerCall) score(stack []uint64) {
	switch value := math.Float32frombits(uint32(stack[0])); {
	case len(k.missing) == 0:
		k.Refuse("it gave more scores than there are texts")
	case value-value != 0:
		k.Refuse("it gave a score that is a NaN or an infinity")
	default:
		k.missing[0], k.missing = value, k.missing[1:]
	}
}
