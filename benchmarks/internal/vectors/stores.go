package vectors

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"strconv"
	"time"

	"golang.org/x/sync/errgroup"

	"searchd/benchmarks/internal/bench"
	"searchd/benchmarks/internal/corpus"
	"searchd/benchmarks/internal/work"
	"searchd/core"
	"searchd/core/storage/dir"
	"searchd/host"
)

const (
	// storeRecipe must change whenever a store would be written in another way.
	storeRecipe = "stores 1"
	// filteredField holds a source's row modulo 1,000.
	filteredField   = "bucket"
	defaultEmbedder = "minilm"
	bulkBatch       = 10_000
)

func (s *Set) space() *core.Space { return &core.Space{Model: s.Name, Dimensions: s.Dimensions} }

// WithScope calls use with the default scope of the storage directory at path.
func WithScope(path string, use func(*core.Scope) error) error { return withScope(path, nil, use) }

func withScope(path string, plugins core.Plugins, use func(*core.Scope) error) (err error) {
	store, err := dir.Open(path)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, store.Close()) }()
	settings := core.DefaultSettings()
	// Erasure is put off for as long as it can be, so that removed vectors stay in their segments.
	settings.EraseWithin = 720 * time.Hour
	engine, err := core.Open(context.Background(), store, core.Options{Plugins: plugins, Settings: func(string) core.Settings { return settings }})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, engine.Close()) }()
	scope, err := engine.Scope("default")
	if err != nil {
		return err
	}
	return use(scope)
}

// store returns the path of a storage directory, which fill makes unless today's code already has.
func (s *Set) store(name string, fill func(path string) error) (string, error) {
	code, err := s.env.CodeOfStore(s.Path(name))
	if err != nil {
		return "", err
	}
	return s.Path(name), s.step(name, storeRecipe+code, func(path string) error {
		if err := s.Load(); err != nil {
			return err
		}
		return fill(path)
	})
}

// write applies the operations from 0 to count, in batches.
func (s *Set) write(scope *core.Scope, count, perBatch int, op func(i int) core.Op) error {
	writers, ctx := errgroup.WithContext(context.Background())
	writers.SetLimit(s.env.Threads)
	for first := 0; first < count; first += perBatch {
		writers.Go(func() error {
			var batch core.Batch
			for i := first; i < min(first+perBatch, count); i++ {
				batch.Ops = append(batch.Ops, op(i))
			}
			_, err := scope.Batch(ctx, batch)
			return err
		})
	}
	return writers.Wait()
}

// vectorOnly upserts a source that has no text, with the vector of a row.
func (s *Set) vectorOnly(id, row int) core.Op {
	// Chunks with equal hashes may share a vector, and the default hash is the text's.
	chunk := core.Chunk{Vector: s.Base(row), Hash: work.Hash(fmt.Append(nil, id, row))}
	return core.Op{Upsert: &core.Upsert{
		Source: strconv.Itoa(id), Space: s.space(), Fields: core.Fields{filteredField: id % Unfiltered},
		Sections: []core.Section{{ID: "0", Chunks: []core.Chunk{chunk}}},
	}}
}

// Ingest writes the loaded set's vectors to a storage directory, and compacts it.
func (s *Set) Ingest(path string) error {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(s.env.Threads))
	return WithScope(path, func(scope *core.Scope) error {
		if err := s.write(scope, s.Count, bulkBatch, func(row int) core.Op { return s.vectorOnly(row, row) }); err != nil {
			return err
		}
		return scope.Compact(context.Background())
	})
}

// CompactedStore returns the path of a store that Ingest made.
func (s *Set) CompactedStore() (string, error) { return s.store("searchd", s.Ingest) }

// StoreInService returns the path of a store that was written in a hundred batches and never
// compacted. Then a twentieth of its sources were replaced and as many deleted, which leaves
// exactly the set. So the set's true neighbours hold for it too.
func (s *Set) StoreInService() (string, error) {
	const every = 20
	changed, perBatch := s.Count/every, max(1, s.Count/100)
	// Each run of so many rows has one that starts with a wrong vector, and is followed by a source to be deleted.
	first := func(i int) core.Op {
		run, place := i/(every+1), i%(every+1)
		row := run*every + place
		switch {
		case run < changed && place == every:
			return s.vectorOnly(s.Count+run, (row+s.Count/3)%s.Count)
		case run < changed && place == 0:
			return s.vectorOnly(row, (row+s.Count/2+1)%s.Count)
		}
		return s.vectorOnly(row, row)
	}
	change := func(i int) core.Op {
		run := i / 2
		if i%2 == 0 {
			return s.vectorOnly(run*every, run*every)
		}
		return core.Op{Delete: &core.Delete{Source: strconv.Itoa(s.Count + run)}}
	}
	return s.store("searchd-in-service", func(path string) error {
		return WithScope(path, func(scope *core.Scope) error {
			if err := s.write(scope, s.Count+changed, perBatch, first); err != nil {
				return err
			}
			// Merges that were still behind would drop the removed vectors.
			if err := bench.AwaitMerges(); err != nil {
				return err
			}
			if err := s.write(scope, 2*changed, perBatch, change); err != nil {
				return err
			}
			return bench.AwaitMerges()
		})
	})
}

// Upsert returns a paragraph and its vector as a source with one chunk.
func Upsert(p corpus.Paragraph, vector []float32, space *core.Space) *core.Upsert {
	return &core.Upsert{
		Source: p.ID, Title: p.Title, Space: space,
		Sections: []core.Section{{ID: "0", Heading: p.Heading, Chunks: []core.Chunk{{Text: p.Text, Vector: vector}}}},
	}
}

// StoreOfTexts returns the path of a compacted store that has the default embedder, which must be
// the set's model. The vectors are given with the texts, as an import gives them.
func (s *Set) StoreOfTexts() (string, error) {
	return s.store("searchd-texts", func(path string) (err error) {
		texts, err := s.Texts()
		if err != nil {
			return err
		}
		plugins, err := host.New(host.Options{CacheDir: tool(s.env, "compiled")})
		if err != nil {
			return err
		}
		defer func() { err = errors.Join(err, plugins.Close()) }()
		embedder, err := plugins.Embedder(defaultEmbedder)
		if err != nil {
			return err
		}
		model, err := embedder.Describe(context.Background())
		if err != nil {
			return err
		}
		return withScope(path, plugins, func(scope *core.Scope) error {
			err := s.write(scope, s.Count, bulkBatch, func(row int) core.Op {
				upsert := Upsert(texts.Base[row], s.Base(row), &model.Space)
				upsert.Embedder = defaultEmbedder
				return core.Op{Upsert: upsert}
			})
			if err != nil {
				return err
			}
			return scope.Compact(context.Background())
		})
	})
}
