// Package embedding compares searchd's embedder with ONNX Runtime and OpenVINO, on the same
// chunks. Nothing is timed until their vectors agree.
package embedding

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"time"

	"searchd/benchmarks/internal/bench"
	"searchd/benchmarks/internal/corpus"
	"searchd/core"
	"searchd/host"
	"searchd/internal/kernel"
	"searchd/simd"
)

const (
	paragraphs = 512
	// A full chunk is this many paragraphs, and so nearly always more than the window.
	perFullChunk = 8
	// Query is the short query of every row that has one.
	Query       = "how does the scheduler choose the next task"
	queryTrials = 31
)

// A rival is a peer in one precision.
type rival struct {
	name, title, precision string
	target                 float64
	// leastCosine is that of each side's vectors to searchd's in float32, on average.
	leastCosine float64
}

var rivals = []rival{
	{"onnx-int8", "ONNX Runtime int8", core.Int8, 1.2, 0.95},
	{"openvino-int8", "OpenVINO int8", core.Int8, 1, 0.95},
	{"onnx-float32", "ONNX Runtime float32", core.Float32, 0.9, 0.99999},
}

// Setup installs the peers, and has searchd fetch its models.
func Setup(env *bench.Env) error {
	texts, err := Sample(env, paragraphs)
	if err != nil {
		return err
	}
	return errors.Join(installPeers(env, texts), withEmbedders(env, func(embedders map[string]core.Embedder) (err error) {
		for _, e := range embedders {
			_, failure := e.Describe(context.Background())
			err = errors.Join(err, failure)
		}
		return err
	}))
}

// withEmbedders gives use the built-in ones, with granite cut to MiniLM's window.
func withEmbedders(env *bench.Env, use func(map[string]core.Embedder) error) (err error) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(env.Threads))
	granite, _ := host.Builtin("granite")
	granite.Options["window"] = "256"
	plugins, err := host.New(host.Options{CacheDir: cached(env, "compiled"), Plugins: map[string]host.Plugin{"granite": granite}})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, plugins.Close()) }()
	embedders := map[string]core.Embedder{}
	for _, name := range host.Builtins("embedder") {
		if embedders[name], err = plugins.Embedder(name); err != nil {
			return err
		}
	}
	return use(embedders)
}

// Run reports the rate of chunks, and how a query fares beside them.
func Run(env *bench.Env) error {
	short, err := Sample(env, env.Scaled(paragraphs))
	if err != nil {
		return err
	}
	more, err := Sample(env, env.Scaled(paragraphs/4)*perFullChunk)
	if err != nil {
		return err
	}
	var full []string
	for some := range slices.Chunk(more, perFullChunk) {
		full = append(full, strings.Join(some, "\n"))
	}
	return withEmbedders(env, func(embedders map[string]core.Embedder) (err error) {
		minilm := embedders["minilm"]
		for _, r := range rivals {
			err = errors.Join(err, r.race(env, minilm, "paragraphs", short))
			if r.precision == core.Int8 {
				err = errors.Join(err, r.race(env, minilm, "full chunks", full))
			}
		}
		err = errors.Join(err, compareGranite(env, embedders["granite"], minilm, "paragraphs", short), compareGranite(env, embedders["granite"], minilm, "full chunks", full))
		if err != nil || env.Quick {
			return err
		}
		return timeQueries(env, minilm, core.Texts{Items: short, Precision: core.Int8})
	})
}

// Sample takes paragraphs at even steps, each under its title and heading.
func Sample(env *bench.Env, count int) (texts []string, err error) {
	c, err := env.Corpus()
	if err != nil {
		return nil, err
	}
	line := 0
	for p, err := range corpus.Read(c.Path) {
		if err != nil {
			return nil, err
		}
		if line == len(texts)*c.Count/count {
			texts = append(texts, strings.Join([]string{p.Title, p.Heading, p.Text}, "\n"))
		}
		line++
	}
	return texts, nil
}

func (r rival) race(env *bench.Env, e core.Embedder, what string, texts []string) (err error) {
	p, err := startPeer(env, r.name, texts)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, p.close()) }()
	batch := core.Texts{Items: texts, Precision: r.precision}
	exact, exactErr := e.Embed(context.Background(), core.Texts{Items: texts, Precision: core.Float32})
	vectors, err := e.Embed(context.Background(), batch)
	if err = errors.Join(exactErr, err); err != nil {
		return err
	}
	ours, theirs := meanCosine(exact, slices.Concat(vectors...)), meanCosine(exact, p.vectors)
	if !(min(ours, theirs) >= r.leastCosine) {
		return fmt.Errorf("%s: the mean cosine to float32 is %f for searchd and %f for the peer", r.title, ours, theirs)
	}
	row, err := takeTurns(env, rate(len(texts), embedding(e, batch)), rate(len(texts), p.time))
	row.Name, row.Target, row.Unit = fmt.Sprintf("MiniLM %s a second, against %s", what, r.title), r.target, "chunks/s"
	row.Note = fmt.Sprintf("%d chunks; %s; peer %s", len(texts), kernel.Instructions(), p.settings)
	if r.precision == core.Int8 {
		row.Note += fmt.Sprintf("; mean cosine to float32 %.4f, and the peer's %.4f", ours, theirs)
	}
	env.Report(row)
	return err
}

// meanCosine takes the others end to end. It is 0 if they are too few or too many.
func meanCosine(vectors []core.Vector, others []float32) (mean float64) {
	width := len(vectors[0])
	for i := 0; i < len(vectors) && len(others) == len(vectors)*width; i++ {
		mean += float64(simd.Dot(vectors[i], others[i*width:][:width])) / float64(len(vectors))
	}
	return mean
}

// compareGranite goes by tokens, since the two tokenisers cut the same texts differently.
func compareGranite(env *bench.Env, granite, minilm core.Embedder, what string, texts []string) error {
	var turns [2]turn
	for i, e := range []core.Embedder{granite, minilm} {
		tokens := 0
		for _, text := range texts {
			count, err := e.CountTokens(context.Background(), "", text)
			if err != nil {
				return err
			}
			tokens += min(count+2, 256)
		}
		turns[i] = rate(tokens, embedding(e, core.Texts{Items: texts, Precision: core.Int8}))
	}
	row, err := takeTurns(env, turns[0], turns[1])
	row.Name, row.Target, row.Unit = "Granite tokens a second in "+what+", against searchd's MiniLM", 0.334, "tokens/s"
	env.Report(row)
	return err
}

// A turn does one side's work once, and gives a figure.
type turn func() (float64, error)

// embedding gives the seconds that e takes.
func embedding(e core.Embedder, texts core.Texts) turn {
	return func() (float64, error) {
		start := time.Now()
		_, err := e.Embed(context.Background(), texts)
		return time.Since(start).Seconds(), err
	}
}

func rate(count int, seconds turn) turn {
	return func() (float64, error) {
		took, err := seconds()
		return float64(count) / took, err
	}
}

// takeTurns compares the medians of two rates.
func takeTurns(env *bench.Env, ours, theirs turn) (bench.Row, error) {
	rounds := 7
	if env.Quick {
		rounds = 3
	}
	var a, b, ratios []float64
	for range rounds {
		x, err := ours()
		y, peerErr := theirs()
		if err = errors.Join(err, peerErr); err != nil {
			return bench.Row{}, err
		}
		a, b, ratios = append(a, x), append(b, y), append(ratios, x/y)
	}
	return bench.Row{Ours: bench.Median(a), Peer: bench.Median(b), Ratio: bench.Median(a) / bench.Median(b), Spread: bench.Spread(ratios)}, nil
}

func timeQueries(env *bench.Env, e core.Embedder, texts core.Texts) error {
	report := func(name string) error {
		var times []float64
		for range queryTrials {
			// Late waking counts, as it would for a request that arrives.
			due := time.Now().Add(10 * time.Millisecond)
			time.Sleep(time.Until(due))
			if _, err := e.Embed(context.Background(), core.Texts{Queries: true, Items: []string{Query}, Precision: core.Int8}); err != nil {
				return err
			}
			times = append(times, time.Since(due).Seconds()*1e3)
		}
		env.Report(bench.Row{Name: name, Ours: bench.Median(times), Unit: "ms"})
		return nil
	}
	if err := report("MiniLM query, idle"); err != nil {
		return err
	}
	ctx, stop := context.WithCancel(context.Background())
	ended := make(chan error)
	go func() {
		var err error
		for err == nil {
			_, err = e.Embed(ctx, texts)
		}
		ended <- err
	}()
	err := report("MiniLM query, while chunks fill every thread")
	stop()
	if bulk := <-ended; !errors.Is(bulk, context.Canceled) {
		return errors.Join(err, bulk)
	}
	return err
}
