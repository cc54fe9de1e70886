package core

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"
)

// BenchmarkPlainSearch times searches that set no optional key, on a scope so
// small that a fixed cost shows. Compare two commits to see what a key costs
// those who do not use it.
func BenchmarkPlainSearch(b *testing.B) {
	r, random := newFixture(b, tempStore(b), Options{}), rand.New(rand.NewPCG(1, 1))
	space := &Space{Model: "noise", Dimensions: 32}
	words := func(n int) string {
		all := make([]string, n)
		for i := range all {
			for rank := int(math.Exp(9 * random.Float64())); rank > 0; rank /= 20 {
				all[i] += string("bcdfghjklmnpqrtvwxzo"[rank%20]) + "a"
			}
		}
		return strings.Join(all, " ")
	}
	vector := func() (v Vector) {
		for range space.Dimensions {
			v = append(v, random.Float32()-0.5)
		}
		return v
	}
	var upserts []Upsert
	for i := range 5000 {
		chunks := []Chunk{{Text: words(60), Vector: vector()}, {Text: words(60), Vector: vector()}}
		upserts = append(upserts, Upsert{Source: fmt.Sprint(i), Title: words(3), Space: space, Sections: []Section{{ID: "s", Chunks: chunks[:1+i%2]}}})
	}
	r.commit(Batch{Ops: puts(upserts...)})
	r.must(r.Compact(r.ctx))
	queries := make([]Query, 100)
	for i := range queries {
		queries[i] = Query{Q: words(4), Vector: vector(), Space: space}
	}
	for _, mode := range []Mode{Lexical, Hybrid} {
		for _, bare := range []bool{false, true} {
			b.Run(fmt.Sprintf("%s/bare=%v", mode, bare), func(b *testing.B) {
				b.ReportAllocs()
				for i := 0; b.Loop(); i++ {
					q := queries[i%len(queries)]
					q.Mode, q.Bare = mode, bare
					if _, err := r.Search(r.ctx, q); err != nil {
						b.Fatal(err)
					}
				}
			})
		}
	}
}
