package core

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"searchd/internal/kernel"
)

// BenchmarkExactSearch reports a whole semantic search of 600 MB of mapped
// vectors as a share of one thread's memory bandwidth. Search and read take
// turns, and each is given its best time.
func BenchmarkExactSearch(b *testing.B) {
	const dimensions, batches, perBatch = 384, 40, 10_000
	r, random := newFixture(b, tempStore(b), Options{}), rand.New(rand.NewPCG(1, 1))
	space := &Space{Model: "noise", Dimensions: dimensions}
	values := make([]float32, batches*perBatch*dimensions)
	for i := range values {
		values[i] = random.Float32() - 0.5
	}
	for batch := range slices.Chunk(values, perBatch*dimensions) {
		var upserts []Upsert
		for vector := range slices.Chunk(batch, dimensions) {
			id := fmt.Sprint(random.Uint64())
			upserts = append(upserts, Upsert{Source: id, Space: space, Sections: []Section{{ID: "s", Chunks: []Chunk{{Text: id, Vector: vector}}}}})
		}
		r.commit(Batch{Ops: puts(upserts...)})
	}
	r.must(r.Compact(r.ctx))
	read, _ := kernel.FastestRead(values)
	search := func() { r.search(Query{Mode: Semantic, Exact: true, Vector: values[:dimensions], Space: space}) }
	seconds := func(f func()) float64 {
		start := time.Now()
		f()
		return time.Since(start).Seconds()
	}
	defer kernel.Use(kernel.Active())
	for _, level := range kernel.Supported() {
		kernel.Use(level)
		b.Run(level.String(), func(b *testing.B) {
			searchTime, readTime := math.Inf(1), math.Inf(1)
			for b.Loop() {
				readTime, searchTime = min(readTime, seconds(read)), min(searchTime, seconds(search))
			}
			b.ReportMetric(1e9*searchTime, "ns/op")
			b.ReportMetric(float64(4*len(values))/1e9/readTime, "read-GB/s")
			b.ReportMetric(readTime/searchTime, "search/read")
		})
	}
}
