package core

import (
	"context"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"searchd/core/storage/dir"
)

// A meteredStore counts the bytes of the objects that it stores.
type meteredStore struct {
	*dir.Store
	written atomic.Int64
}

func (s *meteredStore) Create(ctx context.Context, key string, write func(io.Writer) error) error {
	err := s.Store.Create(ctx, key, write)
	if info, missing := os.Stat(s.Path(key)); missing == nil {
		s.written.Add(info.Size())
	}
	return err
}

func cpuSeconds(r *fixture) float64 {
	var usage syscall.Rusage
	r.must(syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano()).Seconds()
}

// BenchmarkErasureOnABusyScope deletes, writes and searches for 20 seconds in a
// scope of one large segment, and waits for the last erasure. Use -benchtime 1x.
func BenchmarkErasureOnABusyScope(b *testing.B) {
	const sources, within, busyFor = 15_000, 30 * time.Second, 20 * time.Second
	random, store := rand.New(rand.NewPCG(1, 2)), &meteredStore{Store: tempStore(b)}
	r := newFixture(b, store, Options{Settings: func(string) Settings {
		s := DefaultSettings()
		s.EraseWithin = within
		return s
	}})
	source := func(n int) Upsert {
		chunks := make([]Chunk, 10)
		for i := range chunks {
			chunks[i] = Chunk{Text: fmt.Sprint(n, i, random.Perm(20)), Vector: make(Vector, 384)}
			for j := range chunks[i].Vector {
				chunks[i].Vector[j] = random.Float32()
			}
		}
		return Upsert{Source: fmt.Sprint(n), Space: &Space{Model: "m", Dimensions: 384}, Sections: []Section{{ID: "s", Chunks: chunks}}}
	}
	for n := 0; n < sources; {
		var ops []Op
		for range 1000 {
			ops, n = append(ops, puts(source(n))...), n+1
		}
		r.commit(Batch{Ops: ops})
	}
	r.must(r.Compact(r.ctx))

	size, written, cpu := r.status().Bytes, store.written.Load(), cpuSeconds(r)
	var oldest time.Duration
	deletes := 0
	for start := time.Now(); time.Since(start) < busyFor || r.engine.Busy(); time.Sleep(100 * time.Millisecond) {
		if time.Since(start) < busyFor {
			r.equal(r.remove(fmt.Sprint(deletes*61)), true)
			r.put(source(sources + deletes))
			deletes++
			_, err := r.Search(r.ctx, Query{Q: fmt.Sprint(random.IntN(sources)), Mode: Lexical})
			r.must(err)
		}
		if due := r.status().Erasure.DueAt; due != nil {
			oldest = max(oldest, within-time.Until(*due))
		}
	}
	b.ReportMetric(float64(size)/1e6, "scope-MB")
	b.ReportMetric(float64(deletes), "deletes")
	b.ReportMetric(oldest.Seconds(), "slowest-erasure-s")
	b.ReportMetric(float64(store.written.Load()-written)/1e6, "written-MB")
	b.ReportMetric(cpuSeconds(r)-cpu, "cpu-s")
}
