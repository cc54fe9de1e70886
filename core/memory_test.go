package core

import (
	"fmt"
	"strings"
	"sync"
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
