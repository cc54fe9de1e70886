package core

import (
	"fmt"
	"math/rand/v2"
	"testing"
)

// BenchmarkBatch measures the write path for a batch of 500 sources, in a new scope and
// in one that has them all already.
func BenchmarkBatch(b *testing.B) {
	random := rand.New(rand.NewPCG(1, 1))
	upserts := make([]Upsert, 500)
	for i := range upserts {
		upserts[i] = point(fmt.Sprint(i), someWords(random, 100), random.Float32(), random.Float32())
	}
	batch := Batch{Ops: puts(upserts...)}
	r := newFixture(b, tempStore(b), Options{})
	b.Run("new", func(b *testing.B) {
		b.ReportAllocs()
		for b.Loop() {
			r.otherScope(fmt.Sprint(random.Uint64())).commit(batch)
		}
	})
	b.Run("unchanged", func(b *testing.B) {
		b.ReportAllocs()
		r.commit(batch)
		for b.Loop() {
			r.commit(batch)
		}
	})
}
