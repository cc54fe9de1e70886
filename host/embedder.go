package host

import (
	"context"
	"crypto/rand"
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"searchd/core"
	"searchd/host/internal/model"
	"searchd/host/internal/model/hub"
	"searchd/host/internal/model/tensors"
)

const (
	describeEntry = "searchd_describe"
	embedEntry    = "searchd_embed"
	countEntry    = "searchd_count_tokens"

	maxEmbedText  = 256 << 20
	maxBatchTexts = 256
	// maxFetches bounds the files that one call may have downloaded.
	maxFetches = 64
	// bulkReserve is how many other scopes may embed documents while every core does.
	bulkReserve = 2
)

var embedderKind = &kind{
	name:    "embedder",
	entries: []string{describeEntry, embedEntry, countEntry},
	imports: slices.Concat(embedderImports, httpImports),
	memory:  512 << 20,
	timeout: 2 * time.Minute,
	// Documents take one instance a core and bulkReserve more, which leaves some for
	// queries and counting.
	spare: 4,
	// A new instance must read its vocabulary, which takes ten times a query.
	keepWarm: 128 << 20,
}

// Embedder implements core.Plugins.
func (h *Host) Embedder(name string) (core.Embedder, error) {
	p, err := h.plugin(name, embedderKind)
	if err != nil {
		return nil, err
	}
	e := share(p, func() *embedder { return newEmbedder(p) })
	if e == nil {
		return nil, errClosed
	}
	return e, nil
}

// An embedder is what all instances of one embedder plugin share.
type embedder struct {
	plugin  *plugin
	weights *tensors.Weights
	workers sync.Pool // of *kernels.Worker
	// bulk has a turn for each batch of documents in flight.
	bulk   *gate
	poller poller

	// life outlasts any caller, so that one who gives up ends no download.
	life context.Context
	end  context.CancelFunc

	mu      sync.Mutex
	files   *model.Model
	attempt *attempt
}

// An attempt is one run of searchd_describe, shared by all who wait for it. One
// that succeeds is kept.
type attempt struct {
	done chan struct{}
	description
	err error
}

type description struct {
	core.Model
	batchBytes int
}

func newEmbedder(p *plugin) *embedder {
	e := &embedder{plugin: p, bulk: newGate(runtime.GOMAXPROCS(0), bulkReserve)}
	e.life, e.end = context.WithCancel(context.Background())
	e.weights = tensors.NewWeights(e.open)
	e.workers.New = func() any { return &tensors.Worker{Weights: e.weights} }
	return e
}

// Close runs once the instances are gone.
func (e *embedder) Close() error {
	e.end()
	e.mu.Lock()
	a := e.attempt
	e.mu.Unlock()
	if a != nil {
		<-a.done
	}
	e.poller.close()
	return e.weights.Close()
}

// makeWay lets searches in between two kernels of a document, since Go seldom
// manages to preempt assembly. While a core is idle, that one watches the network.
func (e *embedder) makeWay() {
	if e.bulk.full() {
		e.poller.yield()
	} else {
		runtime.Gosched()
	}
}

func (e *embedder) Describe(ctx context.Context) (core.Model, error) {
	d, err := e.describe(ctx)
	return d.Model, err
}

func (e *embedder) describe(ctx context.Context) (description, error) {
	e.mu.Lock()
	a := e.attempt
	if a == nil {
		a = &attempt{done: make(chan struct{})}
		e.attempt = a
		go func() {
			defer close(a.done)
			if a.description, a.err = e.askDescription(); a.err != nil {
				e.mu.Lock()
				defer e.mu.Unlock()
				e.attempt = nil
			}
		}()
	}
	e.mu.Unlock()
	select {
	case <-a.done:
		return a.description, a.err
	case <-ctx.Done():
		return description{}, ctx.Err()
	}
}

func (e *embedder) askDescription() (description, error) {
	k, err := e.run(e.life, embedding{entry: describeEntry, described: description{batchBytes: defaultBatchBytes}})
	switch {
	case e.life.Err() != nil:
		return description{}, errClosed
	case err != nil:
		return description{}, err
	case k.described.Space.Model == "" || k.described.Space.Dimensions == 0 || k.described.Window == 0:
		return description{}, e.plugin.failed("%s must give model, dimensions and window", describeEntry)
	}
	d := k.described
	if d.Identity = rand.Text(); d.Digest == "" {
		if d.Digest, err = e.weights.Digest(e.sum); err != nil {
			return description{}, e.unavailable(err)
		}
	}
	return d, nil
}

// Embed spreads small batches over the cores.
func (e *embedder) Embed(ctx context.Context, texts core.Texts) ([]core.Vector, error) {
	if err := checkTexts(texts.Items...); err != nil {
		return nil, err
	}
	d, err := e.describe(ctx)
	if err != nil {
		return nil, err
	}
	vectors := make([]core.Vector, len(texts.Items))
	group, groupCtx := errgroup.WithContext(ctx)
	group.SetLimit(e.bulk.shared)
	for from := 0; from < len(vectors) && groupCtx.Err() == nil; {
		to := from + batchSize(texts.Items[from:], d.batchBytes)
		batch := embedding{call: call{scope: texts.Scope}, entry: embedEntry, texts: texts.Items[from:to], queries: texts.Queries, described: d}
		out := vectors[from:to]
		group.Go(func() error { return e.embedBatch(groupCtx, batch, out) })
		from = to
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	return vectors, nil
}

// batchSize is how many texts fit in limit bytes, and at least one.
func batchSize(texts []string, limit int) int {
	texts = texts[:min(len(texts), maxBatchTexts)]
	for i, text := range texts {
		if limit -= len(text); limit < 0 {
			return max(i, 1)
		}
	}
	return len(texts)
}

func (e *embedder) embedBatch(ctx context.Context, batch embedding, out []core.Vector) error {
	if !batch.queries {
		if err := e.bulk.enter(ctx, batch.scope); err != nil {
			return err
		}
		defer e.bulk.leave(batch.scope)
	}
	k, err := e.run(ctx, batch)
	if err != nil {
		return err
	}
	if len(k.vectors) != len(out) {
		return e.plugin.failed("it gave %d vectors for %d texts", len(k.vectors), len(out))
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
	k, err := e.run(ctx, embedding{call: call{scope: scope}, entry: countEntry, texts: []string{text}})
	if err != nil {
		return 0, err
	}
	if len(k.counts) == 0 {
		return 0, e.plugin.failed("it gave no count of tokens")
	}
	return k.counts[0], nil
}

func checkTexts(texts ...string) error {
	for _, text := range texts {
		if len(text) > maxEmbedText {
			return invalid("a text has %d bytes, and an embedder takes at most %s: split it", len(text), formatSize(maxEmbedText))
		}
	}
	return nil
}

// run makes one call. A guest that asks for a file that is not cached is
// stopped, and called afresh once the file is there, so that a download neither
// holds an instance nor counts against the timeout.
func (e *embedder) run(ctx context.Context, request embedding) (*embedding, error) {
	// A weights file that is cut short while mapped must fail only the call.
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	request.embedder, request.worker = e, e.workers.Get().(*tensors.Worker)
	defer e.workers.Put(request.worker)
	input := frame(request.texts)
	for fetches := 0; ; fetches++ {
		k := request
		k.call = call{scope: request.scope, input: input, arg: k.argument, state: &k}
		err := e.plugin.run(ctx, k.entry, &k.call)
		if !errors.Is(err, hub.ErrNotCached) {
			return &k, err
		}
		if fetches == maxFetches {
			return nil, e.plugin.failed("it asked for more than %d files of its model", maxFetches)
		}
		files, err := e.model()
		if err == nil {
			err = files.Fetch(ctx, k.wanted)
		}
		if ctx.Err() != nil {
			return nil, ctx.Err()
		}
		if err != nil {
			return nil, e.unavailable(err)
		}
	}
}

// frame puts each text's length before it.
func frame(texts []string) string {
	var b strings.Builder
	for _, text := range texts {
		text = strings.ToValidUTF8(text, "\ufffd")
		var size [4]byte
		binary.LittleEndian.PutUint32(size[:], uint32(len(text)))
		b.Grow(len(size) + len(text))
		b.Write(size[:])
		b.WriteString(text)
	}
	return b.String()
}

// model finds the files that the options grant. It waits for a guest to ask,
// since to a remote embedder the option model means something else.
func (e *embedder) model() (*model.Model, error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.files == nil {
		settings, options := hub.FromEnv(os.Getenv), e.plugin.decl.Options
		settings.Progress = e.plugin.host.opts.Progress
		files, err := model.Find(options["model"], options["revision"], settings)
		if err != nil {
			return nil, err
		}
		e.files = files
	}
	return e.files, nil
}

func (e *embedder) open(file string) (*os.File, int64, error) {
	files, err := e.model()
	if err != nil {
		// Not wrapped: a missing folder must not pass for a missing file.
		return nil, 0, errors.New(err.Error())
	}
	return files.Open(file)
}

func (e *embedder) sum(file string) (string, error) {
	files, err := e.model()
	if err != nil {
		return "", err
	}
	return files.SHA256(file)
}

func (e *embedder) unavailable(cause error) error {
	return &core.Error{
		Code:    core.ErrEmbedderUnavailable,
		Message: fmt.Sprintf("embedder %q cannot get the model %q: %s", e.plugin.name, e.plugin.decl.Options["model"], printable(cause.Error())),
	}
}
