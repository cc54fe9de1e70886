package host

import (
	"cmp"
	"context"
	"crypto/rand"
	"slices"
	"strconv"
	"sync/atomic"
	"time"

	"golang.org/x/sync/singleflight"

	"searchd/core"
	"searchd/host/internal/model"
	"searchd/host/internal/model/tensors"
	"searchd/host/internal/runtime"
	"searchd/internal/limits"
)

const (
	describeEntry = "searchd_describe"
	embedEntry    = "searchd_embed"
	countEntry    = "searchd_count_tokens"

	maxEmbedText      = 256 << 20
	maxModelName      = 256
	defaultBatchBytes = 1 << 10
	maxBatchBytes     = 16 << 20
)

var embedderKind = &runtime.Kind{
	Name:    "embedder",
	Entries: []string{describeEntry, embedEntry, countEntry},
	Imports: slices.Concat(model.Imports, runtime.HTTPImports, []runtime.Import{
		runtime.During(describeEntry, "describe", "iiii", "", (*embedderCall).describe),
		runtime.During(embedEntry, "vector", "ii", "", (*embedderCall).vector),
		runtime.During(countEntry, "token_count", "i", "", (*embedderCall).tokenCount),
	}),
	Memory:  512 << 20,
	Timeout: 2 * time.Minute,
	// Documents take at most one instance for each core and two more, which leaves
	// some for queries and for counting tokens.
	SpareInstances: 4,
	// A new instance must read its vocabulary, which takes ten times as long as a query.
	KeepWarm: 128 << 20,
}

// Embedder implements core.Plugins.
func (h *Host) Embedder(name string) (core.Embedder, error) {
	p, err := h.plugin(name, embedderKind)
	if err != nil {
		return nil, err
	}
	return h.embedderOf(p)
}

func (h *Host) embedderOf(p *runtime.Plugin) (core.Embedder, error) {
	return runtime.Shared(p, func() core.Embedder {
		e := &embedder{plugin: p, model: model.New(p, h.opts.Progress)}
		e.background, e.cancel = context.WithCancel(context.Background())
		return e
	})
}

// An embedder is what all instances of one embedder plugin share.
type embedder struct {
	plugin *runtime.Plugin
	model  *model.Model

	// background lasts until Close, so that a caller who gives up ends no download.
	background context.Context
	cancel     context.CancelFunc

	// describing shares one run of searchd_describe among all who wait for it, and
	// described keeps the first that succeeds.
	describing singleflight.Group
	described  atomic.Pointer[description]
}

type description struct {
	core.Model
	batchBytes int
}

// Close runs once the instances are gone.
func (e *embedder) Close() error {
	e.cancel()
	// This waits for a run that is under way, which may be using the model.
	<-e.describing.DoChan("", func() (any, error) { return description{}, runtime.ErrClosed })
	return e.model.Close()
}

func (e *embedder) Describe(ctx context.Context) (core.Model, error) {
	d, err := e.describe(ctx)
	return d.Model, err
}

func (e *embedder) describe(ctx context.Context) (description, error) {
	if d := e.described.Load(); d != nil {
		return *d, nil
	}
	select {
	case result := <-e.describing.DoChan("", func() (any, error) { return e.askDescription() }):
		return result.Val.(description), result.Err
	case <-ctx.Done():
		return description{}, ctx.Err()
	}
}

func (e *embedder) askDescription() (description, error) {
	if d := e.described.Load(); d != nil { // A run has ended since the caller looked.
		return *d, nil
	}
	k, err := e.run(e.background, describeEntry, "", embedderCall{described: description{batchBytes: defaultBatchBytes}})
	switch {
	case e.background.Err() != nil:
		return description{}, runtime.ErrClosed
	case err != nil:
		return description{}, err
	case k.described.Space.Model == "" || k.described.Space.Dimensions == 0 || k.described.Window == 0:
		return description{}, e.plugin.Failed("%s must give model, dimensions and window", describeEntry)
	}
	d := k.described
	d.Identity = rand.Text()
	if d.Digest == "" {
		if d.Digest, err = e.model.Digest(); err != nil {
			return description{}, err
		}
	}
	e.described.Store(&d)
	return d, nil
}

// Embed cuts the texts into small batches, and runs those on all cores.
func (e *embedder) Embed(ctx context.Context, texts core.Texts) ([]core.Vector, error) {
	if err := checkTexts(texts.Items...); err != nil {
		return nil, err
	}
	d, err := e.describe(ctx)
	if err != nil {
		return nil, err
	}
	vectors := make([]core.Vector, len(texts.Items))
	err = e.model.InBatches(ctx, texts.Items, d.batchBytes, func(ctx context.Context, from, to int) error {
		batch := embedderCall{texts: texts.Items[from:to], described: d, precision: cmp.Or(texts.Precision, core.Float32), unprompted: texts.Unprompted}
		batch.Urgent = texts.Queries
		return e.embedBatch(ctx, texts.Scope, batch, vectors[from:to])
	})
	if err != nil {
		return nil, err
	}
	return vectors, nil
}

func (e *embedder) embedBatch(ctx context.Context, scope string, batch embedderCall, out []core.Vector) error {
	turns := e.model.Bulk
	if batch.Urgent {
		turns = e.model.Searches
	}
	if turns != nil {
		if err := turns.Acquire(ctx, scope); err != nil {
			return err
		}
		defer turns.Release(scope)
	}
	k, err := e.run(ctx, embedEntry, scope, batch)
	if err != nil {
		return err
	}
	if len(k.vectors) != len(out) {
		return e.plugin.Failed("it gave %d vectors for %d texts", len(k.vectors), len(out))
	}
	copy(out, k.vectors)
	return nil
}

func (e *embedder) CountTokens(ctx context.Context, scope, text string) (int, error) {
	if err := checkTexts(text); err != nil {
		return 0, err
	}
	if _, err := e.describe(ctx); err != nil {
		return 0, err
	}
	k, err := e.run(ctx, countEntry, scope, embedderCall{texts: []string{text}})
	if err != nil {
		return 0, err
	}
	if len(k.counts) == 0 {
		return 0, e.plugin.Failed("it gave no count of tokens")
	}
	return k.counts[0], nil
}

func checkTexts(texts ...string) error {
	for _, text := range texts {
		if len(text) > maxEmbedText {
			return invalid("a text has %d bytes, and a model takes at most %s: split it", len(text), runtime.FormatSize(maxEmbedText))
		}
	}
	return nil
}

// run calls an entry point with a copy of request, and returns that with its output.
func (e *embedder) run(ctx context.Context, entry, scope string, request embedderCall) (k *embedderCall, err error) {
	request.Entry, request.Scope, request.Input, request.embedder = entry, scope, model.Frame(request.texts), e
	err = e.model.Run(ctx, func() *model.Call {
		k = new(request)
		k.Arg, k.State = k.argument, k
		return &k.Call
	})
	return k, err
}

// An embedderCall is one call of an embedder, and what it has produced so far.
type embedderCall struct {
	model.Call
	embedder   *embedder
	texts      []string
	precision  string
	unprompted bool

	described description
	vectors   []core.Vector
	counts    []int
}

// argument tells queries by their being the only urgent calls.
func (k *embedderCall) argument(key string) (string, bool) {
	switch {
	case key == "role" && k.Urgent:
		return "query", true
	case key == "role" && k.Entry == embedEntry:
		return "document", true
	case key == "precision" && k.Entry == embedEntry:
		return k.precision, true
	case key == "unprompted" && k.unprompted:
		return "true", true
	}
	return k.embedder.model.Argument(key)
}

func (k *embedderCall) describe(stack []uint64) {
	key := k.Text("a key", maxModelName, stack[0], stack[1])
	value := k.Text("the value of "+strconv.Quote(key), maxModelName, stack[2], stack[3])
	number := func(limit int) int {
		n, err := strconv.Atoi(value)
		if err != nil || n < 1 || n > limit {
			k.Refuse("%s is %q, and must be a number from 1 to %d", key, value, limit)
		}
		return n
	}
	if value != runtime.Printable(value) && key != "query_prefix" && key != "document_prefix" {
		k.Refuse("the value of %q holds a control character, or starts or ends with a space", key)
	}
	switch d := &k.described; key {
	case "model":
		d.Space.Model = value
	case "version":
		d.Space.Version = &value
	case "dimensions":
		d.Space.Dimensions = number(limits.Dimensions)
	case "window":
		d.Window = number(limits.Tokens)
	case "batch_bytes":
		d.batchBytes = number(maxBatchBytes)
	case "digest":
		d.Digest = value
	case "pooling":
		d.Pooling = value
	case "query_prefix":
		d.QueryPrefix = value
	case "document_prefix":
		d.DocumentPrefix = value
	case "precision":
		d.Precision = value
		if value != core.Int8 && value != core.Float32 {
			k.Refuse("precision is %q, and must be int8 or float32", value)
		}
	case "remote":
		d.Remote = value == "true"
		if !d.Remote && value != "false" {
			k.Refuse("remote is %q, and must be true or false", value)
		}
	default:
		k.Refuse("it described the unknown key %q", key)
	}
}

func (k *embedderCall) vector(stack []uint64) {
	values, err := tensors.Memory(k.Memory()).Floats(uint32(stack[0]), uint32(stack[1]))
	switch {
	case err != nil:
		k.Refuse("%v", err)
	case len(values) != k.described.Space.Dimensions:
		k.Refuse("it gave a vector of %d values, and described %d dimensions", len(values), k.described.Space.Dimensions)
	case len(k.vectors) == len(k.texts):
		k.Refuse("it gave more vectors than the %d texts", len(k.texts))
	case slices.ContainsFunc(values, func(v float32) bool { return v-v != 0 }):
		k.Refuse("it gave a vector that holds a NaN or an infinity")
	}
	k.vectors = append(k.vectors, slices.Clone(values))
	if k.described.Remote {
		// A batch may take several requests, and each may have to wait out a rate limit.
		k.WithoutTimeout(func() {})
	}
}

func (k *embedderCall) tokenCount(stack []uint64) {
	count := int(int32(stack[0]))
	if count < 0 || len(k.counts) == len(k.texts) {
		k.Refuse("it gave a negative count of tokens, or more counts than texts")
	}
	k.counts = append(k.counts, count)
}
