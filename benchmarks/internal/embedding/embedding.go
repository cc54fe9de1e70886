// Package embedding compares searchd's embedder with ONNX Runtime, on the same
// chunks. Nothing is timed until their vectors agree.
package embedding

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"strings"
	"time"

	"searchd/benchmarks/internal/bench"
	"searchd/benchmarks/internal/corpus"
	"searchd/core"
	"searchd/host"
	"searchd/simd"
)

const (
	chunks      = 512
	leastCosine = 0.9999
	query       = "how does the scheduler choose the next task"
	queryTrials = 31
)

// Setup installs the peer, and has searchd fetch its model.
func Setup(env *bench.Env) error {
	_, err := env.Corpus()
	return errors.Join(err, installPeer(env), withEmbedder(env, func(e core.Embedder) error {
		_, err := e.Describe(context.Background())
		return err
	}))
}

func withEmbedder(env *bench.Env, use func(core.Embedder) error) error {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(env.Threads))
	plugins, err := host.New(host.Options{CacheDir: cached(env, "compiled")})
	if err != nil {
		return err
	}
	e, err := plugins.Embedder("minilm")
	if err == nil {
		err = use(e)
	}
	return errors.Join(err, plugins.Close())
}

// Run reports the rate of chunks, and how a query fares beside them.
func Run(env *bench.Env) error {
	texts, err := sample(env)
	if err != nil {
		return err
	}
	p, err := startPeer(env, texts)
	if err != nil {
		return err
	}
	err = withEmbedder(env, func(e core.Embedder) error {
		if err := compare(env, e, p, core.Texts{Items: texts}); err != nil || env.Quick {
			return err
		}
		return timeQueries(env, e, core.Texts{Items: texts})
	})
	return errors.Join(err, p.close())
}

// sample takes paragraphs at even steps, each under its title and heading.
func sample(env *bench.Env) (texts []string, err error) {
	c, err := env.Corpus()
	if err != nil {
		return nil, err
	}
	count, line := env.Scaled(chunks), 0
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

func compare(env *bench.Env, e core.Embedder, p *peer, texts core.Texts) error {
	vectors, err := e.Embed(context.Background(), texts)
	if err != nil {
		return err
	}
	width := len(vectors[0])
	if len(p.vectors) != len(vectors)*width {
		return fmt.Errorf("the peer gave %d values for %d texts", len(p.vectors), len(vectors))
	}
	for i, v := range vectors {
		if cosine := simd.Dot(v, p.vectors[i*width:][:width]); !(cosine >= leastCosine && cosine <= 1/leastCosine) {
			return fmt.Errorf("the two vectors of %q have a cosine of %f", texts.Items[i], cosine)
		}
	}
	rounds := 5
	if env.Quick {
		rounds = 3
	}
	var ours, theirs, ratios []float64
	for round := range rounds {
		start := time.Now()
		if _, err := e.Embed(context.Background(), texts); err != nil {
			return err
		}
		ours = append(ours, float64(len(vectors))/time.Since(start).Seconds())
		seconds, err := p.time()
		if err != nil {
			return err
		}
		theirs = append(theirs, float64(len(vectors))/seconds)
		ratios = append(ratios, ours[round]/theirs[round])
	}
	env.Report(bench.Row{
		Name: "MiniLM chunks a second, against ONNX Runtime float32", Target: 0.9, Unit: "chunks/s",
		Ours: bench.Median(ours), Peer: bench.Median(theirs), Ratio: bench.Median(ours) / bench.Median(theirs), Spread: bench.Spread(ratios),
		Note: fmt.Sprintf("%d chunks; ONNX Runtime %s", len(vectors), p.settings),
	})
	return nil
}

func timeQueries(env *bench.Env, e core.Embedder, texts core.Texts) error {
	report := func(name string) error {
		var times []float64
		for range queryTrials {
			// Late waking counts, as it would for a request that arrives.
			due := time.Now().Add(10 * time.Millisecond)
			time.Sleep(time.Until(due))
			if _, err := e.Embed(context.Background(), core.Texts{Queries: true, Items: []string{query}}); err != nil {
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
