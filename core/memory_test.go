package core

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"

	"searchd/core/internal/fakestore"
	"searchd/core/internal/write"
)

// longTitled is a small request that indexes 1,000 words for each of its chunks.
func longTitled(source string, chunks int) Upsert {
	return Upsert{Source: source, Title: strings.Repeat("w ", 1000), Sections: []Section{{ID: "s", Chunks: make([]Chunk, chunks)}}}
}

func withMemory(t *testing.T, size int64, test func(*fixture, *fakestore.Store)) {
	synctest.Test(t, func(t *testing.T) {
		store := fakestore.New()
		test(newFixture(t, store, Options{WriteMemory: size}), store)
	})
}

func TestWriteThatCouldNeverFitIsRefusedWithTheLimit(t *testing.T) {
	withMemory(t, 1<<20, func(r *fixture, _ *fakestore.Store) {
		r.equal(strings.Contains(r.refuse(longTitled("a", 66), ErrInvalid).Message, "write_memory allows 1 MiB"), true)
		wide := Upsert{Source: "a", Space: &Space{Model: "m", Dimensions: 4096}, Sections: []Section{{ID: "s", Chunks: make([]Chunk, 22)}}}
		r.refuse(wide, ErrInvalid)
		r.equal(len(r.objects("")), 0)
		r.put(longTitled("a", 62))
	})
}

func TestWritesPastTheMemoryWaitAndThenAreBusyWhileReadsGoOn(t *testing.T) {
	withMemory(t, 1<<20, func(r *fixture, store *fakestore.Store) {
		r.put(note("a", "r1"))
		other, err := r.engine.Scope("other")
		r.must(err)
		resume := stallNextUpload(store)
		var writers sync.WaitGroup
		writers.Go(func() { r.put(longTitled("stalls", 40)) })
		synctest.Wait()
		_, err = other.Upsert(r.ctx, longTitled("refused", 40))
		r.refused(err, ErrBusy)

		done := false
		writers.Go(func() { _, err = other.Upsert(r.ctx, longTitled("waits", 40)); done = true })
		advanceClock(write.MemoryWait / 2)
		r.equal([]any{done, len(r.search(Query{Q: "about"}))}, []any{false, 1})
		resume()
		writers.Wait()
		page, _ := other.Sources(r.ctx, SourcesQuery{})
		r.equal([]any{err, len(page.Sources)}, []any{nil, 1})
	})
}

func TestWritesThatOutgrowTheirShareDoNotDeadlockOrLeak(t *testing.T) {
	withMemory(t, 1<<20, func(r *fixture, _ *fakestore.Store) {
		var writers sync.WaitGroup
		for i := range 24 {
			writers.Go(func() { r.put(longTitled(fmt.Sprint(i), 2*i+10)) })
		}
		writers.Wait()
		all := r.engine.shared.Memory.Lease()
		r.equal([]any{r.status().Sources, all.Grow(1 << 20)}, []any{24, true})
	})
}

// A swellingChunker makes so many pieces of 1 KiB from any text, and counts them.
type swellingChunker struct {
	Plugins
	pieces int
	// asFields makes them the items of a field, and unasked reserves no memory for them.
	asFields, unasked bool
	made              atomic.Int64
}

func (c *swellingChunker) Chunker(_, _ string) (Chunker, error) { return c, nil }
func (c *swellingChunker) Identity() string                     { return "swelling" }

func (c *swellingChunker) Chunk(_ context.Context, doc Document) (Chunked, error) {
	piece := strings.Repeat("x", 1<<10)
	for range c.pieces {
		if !c.unasked && doc.Reserve(len(piece)) != nil {
			return Chunked{}, errors.New("an error of its own")
		}
		c.made.Add(1)
	}
	if c.asFields {
		return Chunked{Fields: Fields{"a": slices.Repeat([]any{piece}, c.pieces)}}, nil
	}
	return Chunked{Sections: []Section{{ID: "s", Chunks: slices.Repeat([]Chunk{{Text: piece}}, c.pieces)}}}, nil
}

func withChunker(t *testing.T, chunker *swellingChunker, test func(*fixture, *fakestore.Store)) {
	synctest.Test(t, func(t *testing.T) {
		store := fakestore.New()
		test(newFixture(t, store, Options{WriteMemory: 1 << 20, Plugins: chunker}), store)
	})
}

func oneByte(source string) Upsert { return Upsert{Source: source, Text: new("x"), WordsOnly: true} }

func TestAChunkerIsStoppedAsSoonAsItsOutputCouldNeverFit(t *testing.T) {
	chunker := &swellingChunker{pieces: 8000}
	withChunker(t, chunker, func(r *fixture, _ *fakestore.Store) {
		r.equal(strings.Contains(r.refuse(oneByte("a"), ErrInvalid).Message, "write_memory allows 1 MiB"), true)
		r.equal(chunker.made.Load(), int64(1<<10/3))
		chunker.pieces = 300
		r.equal(r.put(oneByte("a")).Chunks, 300)
	})
}

func TestTheOutputsOfABatchAreChargedTogether(t *testing.T) {
	for name, chunker := range map[string]*swellingChunker{
		"chunks":                {pieces: 200},
		"chunks without asking": {pieces: 200, unasked: true},
		"fields without asking": {pieces: 200, unasked: true, asFields: true},
	} {
		t.Run(name, func(t *testing.T) {
			withChunker(t, chunker, func(r *fixture, _ *fakestore.Store) {
				var upserts []Upsert
				for i := range 300 {
					upserts = append(upserts, oneByte(fmt.Sprint(i)))
				}
				_, err := r.Batch(r.ctx, Batch{Ops: puts(upserts...)})
				r.refused(err, ErrInvalid)
				if made := int(chunker.made.Load()); made > (1+runtime.GOMAXPROCS(0))*chunker.pieces {
					r.t.Errorf("%d pieces were made", made)
				}
			})
		})
	}
}

func TestAChunkerThatFindsTheMemoryInUseStartsAgainOnceItIsFree(t *testing.T) {
	chunker := &swellingChunker{pieces: 250}
	withChunker(t, chunker, func(r *fixture, _ *fakestore.Store) {
		others := r.engine.shared.Memory.Lease()
		r.equal(others.Grow(900<<10), true)
		r.refuse(oneByte("a"), ErrBusy)
		r.equal(chunker.made.Load(), int64(124/3))

		var writer sync.WaitGroup
		writer.Go(func() { r.equal(r.put(oneByte("a")).Chunks, 250) })
		synctest.Wait()
		others.Release()
		writer.Wait()
		r.equal(others.Grow(1<<20), true)
	})
}
