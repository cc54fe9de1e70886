package vectors

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"strconv"
	"time"

	"golang.org/x/sync/errgroup"

	"searchd/benchmarks/internal/corpus"
	"searchd/benchmarks/internal/work"
	"searchd/core"
	"searchd/core/storage/dir"
)

const (
	// Scope is the name of the scope that holds a set.
	Scope = "default"
	// DefaultEffort is the setting of searchd's knob, in hundredths, that stands for effort 1.
	DefaultEffort = 100
	batchSize     = 10_000
)

// Space returns the space of the set's vectors.
func (s *Set) Space() *core.Space { return &core.Space{Model: s.Name, Dimensions: s.Dimensions} }

// Upsert returns a paragraph and its vector as a source with one chunk.
func (s *Set) Upsert(p corpus.Paragraph, vector []float32) *core.Upsert {
	chunk := core.Chunk{Text: p.Text, Vector: vector}
	if p.Text == "" {
		// Chunks with equal hashes may share a vector, and the default hash is the text's.
		chunk.Hash = work.Hash([]byte(p.ID))
	}
	return &core.Upsert{
		Source: p.ID, Title: p.Title, Space: s.Space(),
		Sections: []core.Section{{ID: "0", Heading: p.Heading, Chunks: []core.Chunk{chunk}}},
	}
}

// WithScope calls use with the Scope of the storage directory at path.
func WithScope(path string, use func(*core.Scope) error) (err error) {
	store, err := dir.Open(path)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, store.Close()) }()
	engine, err := core.Open(context.Background(), store, core.Options{})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, engine.Close()) }()
	scope, err := engine.Scope(Scope)
	if err != nil {
		return err
	}
	return use(scope)
}

// Ingest writes the loaded set to a storage directory and compacts it. With no texts, a
// source is an id and a vector, as it is for hnswlib and FAISS.
func (s *Set) Ingest(path string, texts []corpus.Paragraph) error {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(s.env.Threads))
	return WithScope(path, func(scope *core.Scope) error {
		writers, ctx := errgroup.WithContext(context.Background())
		writers.SetLimit(s.env.Threads)
		for first := 0; first < s.Count; first += batchSize {
			writers.Go(func() error {
				var batch core.Batch
				for row := first; row < min(first+batchSize, s.Count); row++ {
					p := corpus.Paragraph{ID: strconv.Itoa(row)}
					if texts != nil {
						p = texts[row]
					}
					batch.Ops = append(batch.Ops, core.Op{Upsert: s.Upsert(p, s.Base(row))})
				}
				_, err := scope.Batch(ctx, batch)
				return err
			})
		}
		if err := writers.Wait(); err != nil {
			return err
		}
		return scope.Compact(context.Background())
	})
}

// Searchd returns the path of a storage directory that Ingest made with today's code.
func (s *Set) Searchd(texts []corpus.Paragraph) (string, error) {
	code, err := s.env.CodeHash()
	if err != nil {
		return "", err
	}
	name := "searchd"
	if texts != nil {
		name = "searchd-texts"
	}
	return s.Path(name), s.step(name, code, func(path string) error {
		if err := s.Load(); err != nil {
			return err
		}
		return s.Ingest(path, texts)
	})
}

// Semantic returns the scope's vector search, on one thread, garbage collection included.
func (s *Set) Semantic(scope *core.Scope) Variant {
	space := s.Space()
	v := Searches("in process", func(q int, effort float64) (core.Answer, error) {
		return scope.Search(context.Background(), core.Query{
			Mode: core.Semantic, Vector: s.Query(q), Space: space, Limit: Top, Bare: true, Effort: effort,
		})
	})
	run := v.Run
	v.Run = func(setting, count int) (Pass, error) {
		defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
		return run(setting, count)
	}
	return v
}

// Searches makes a variant of one way to ask searchd.
func Searches(name string, search func(q int, effort float64) (core.Answer, error)) Variant {
	run := func(setting, count int) (Pass, error) {
		var pass Pass
		for q := range count {
			start := time.Now()
			answer, err := search(q, float64(setting)/DefaultEffort)
			pass.Seconds += time.Since(start).Seconds()
			if err != nil {
				return pass, err
			}
			for rank := range Top {
				row := -1
				if rank < len(answer.Results) {
					if row, err = strconv.Atoi(answer.Results[rank].Source); err != nil {
						return pass, fmt.Errorf("a hit is not of the set: %w", err)
					}
				}
				pass.Rows = append(pass.Rows, row)
			}
		}
		return pass, nil
	}
	return Variant{Family: "searchd", Name: name, Knob: "effort in %", Least: core.MinEffort * DefaultEffort, Most: core.MaxEffort * DefaultEffort, Run: run}
}

// Tuned returns searchd's variant at its cheapest setting.
func (s *Set) Tuned(v Variant) (_ Variant, err error) {
	if v.Setting, err = s.LowestSetting(v); err == nil && v.Setting == 0 {
		err = fmt.Errorf("no effort gives searchd recall %g on %s", TargetRecall, s.Name)
	}
	return v, err
}
