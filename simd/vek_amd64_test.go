package simd_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/viterin/vek/vek32"

	"searchd/core"
	"searchd/core/storage/dir"
	"searchd/internal/kernel"
	"searchd/internal/testkit/check"
	"searchd/internal/testkit/floattest"
	"searchd/simd"
)

const dimensions = 384

var space = &core.Space{Model: "topics", Dimensions: dimensions}

// A corpus draws chunks whose words and vectors both follow one of its topics.
type corpus struct {
	*rand.Rand
	topics [][]float32
}

func newCorpus(topics int) corpus {
	c := corpus{Rand: floattest.Seeded()}
	for range topics {
		c.topics = append(c.topics, floattest.Random(c.Rand, dimensions))
	}
	return c
}

func (c corpus) chunk(words int) core.Chunk {
	topic := c.IntN(len(c.topics))
	vector, other := floattest.Random(c.Rand, dimensions), c.topics[c.IntN(len(c.topics))]
	for i := range vector {
		vector[i] += c.topics[topic][i] + other[i]/2
	}
	simd.Normalize(vector)
	var text strings.Builder
	for range words {
		fmt.Fprintf(&text, "w%d ", 20*topic+c.IntN(60))
	}
	return core.Chunk{Text: text.String(), Vector: vector}
}

// scope returns a compacted scope in a directory, and the vector of each source.
func (c corpus) scope(t testing.TB, size int) (*core.Scope, map[string]core.Vector) {
	store, err := dir.Open(t.TempDir())
	check.NoError(t, err)
	t.Cleanup(func() { check.NoError(t, store.Close()) })
	engine, err := core.Open(t.Context(), store, core.Options{})
	check.NoError(t, err)
	t.Cleanup(func() { check.NoError(t, engine.Close()) })
	scope, err := engine.Scope("corpus")
	check.NoError(t, err)

	vectors := map[string]core.Vector{}
	for len(vectors) < size {
		var batch core.Batch
		for range min(size-len(vectors), 10_000) {
			id, chunk := fmt.Sprint(len(vectors)), c.chunk(30)
			vectors[id] = chunk.Vector
			sections := []core.Section{{ID: "s", Chunks: []core.Chunk{chunk}}}
			batch.Ops = append(batch.Ops, core.Op{Upsert: &core.Upsert{Source: id, Space: space, Sections: sections}})
		}
		_, err := scope.Batch(t.Context(), batch)
		check.NoError(t, err)
	}
	check.NoError(t, scope.Compact(t.Context()))
	return scope, vectors
}

// A searchKind is one way in which a search comes to score vectors.
type searchKind struct {
	name  string
	mode  core.Mode
	exact bool
}

var searchKinds = []searchKind{{"semantic", core.Semantic, false}, {"hybrid", core.Hybrid, false}, {"exact", core.Semantic, true}}

func (k searchKind) query(like core.Chunk) core.Query {
	return core.Query{Mode: k.mode, Exact: k.exact, Q: like.Text, Vector: like.Vector, Space: space}
}

// useAVX2 lowers the level until the test ends.
func useAVX2(t testing.TB) {
	if !slices.Contains(kernel.Supported(), kernel.AVX2) || !vek32.Info().Acceleration {
		t.Skip("vek does not use AVX2 on this machine")
	}
	was := kernel.Active()
	t.Cleanup(func() { kernel.Use(was) })
	kernel.Use(kernel.AVX2)
}

// vek rounds differently once its assembly is turned off. So scores that equal its
// products to the bit, both before and after that, can only have come from vek.
func TestSearchesOnAVX2AreScoredByVek(t *testing.T) {
	useAVX2(t)
	defer vek32.SetAcceleration(true)
	c := newCorpus(20)
	scope, vectors := c.scope(t, 1000)
	like := c.chunk(3)
	for _, kind := range searchKinds {
		var scores [2][]float32
		for i, accelerated := range []bool{true, false} {
			vek32.SetAcceleration(accelerated)
			query := kind.query(like)
			query.Include = []core.Include{core.IncludeScores}
			answer, err := scope.Search(t.Context(), query)
			check.NoError(t, err)
			for _, hit := range answer.Results {
				if hit.Scores.Semantic == nil {
					continue
				}
				got, want := float32(*hit.Scores.Semantic), vek32.Dot(like.Vector, vectors[hit.Source])
				if got != want {
					t.Errorf("%s: source %s scores %v, and vek gives %v", kind.name, hit.Source, got, want)
				}
				scores[i] = append(scores[i], got)
			}
		}
		if slices.Equal(scores[0], scores[1]) {
			t.Errorf("%s: turning vek's assembly off changed none of %v", kind.name, scores[0])
		}
	}
}

// BenchmarkVek compares whole searches on AVX2, with vek and with our own kernels.
// The two take turns on small groups of queries, timed by the thread's CPU clock.
// A side's time is the sum, over the groups, of the median of its rounds.
func BenchmarkVek(b *testing.B) {
	useAVX2(b)
	// The vectors fit the L2 cache and have no index, fit the L3 cache, and fit neither.
	for _, size := range []int{200, 5000, 100_000} {
		b.Run(fmt.Sprint(size), func(b *testing.B) {
			c := newCorpus(size/100 + 10)
			scope, _ := c.scope(b, size)
			for _, kind := range searchKinds {
				groups, perGroup := 32, 16
				if kind.exact && size > 1000 {
					groups, perGroup = 4, 1+50_000/size
				}
				var queries []core.Query
				for range groups * perGroup {
					queries = append(queries, kind.query(c.chunk(3)))
				}
				b.Run(kind.name, func(b *testing.B) { compare(b, scope, slices.Collect(slices.Chunk(queries, perGroup))) })
			}
		})
	}
}

func compare(b *testing.B, scope *core.Scope, groups [][]core.Query) {
	search := func(group int) float64 {
		return floattest.CPUSeconds(b, func() {
			for _, query := range groups[group] {
				_, err := scope.Search(b.Context(), query)
				check.NoError(b, err)
			}
		}) / float64(len(groups)*len(groups[group]))
	}
	vek, own := make([][]float64, len(groups)), make([][]float64, len(groups))
	for b.Loop() {
		for i := range groups {
			vek[i] = append(vek[i], search(i))
			// Another group, so that neither side finds the other's rows in the cache.
			j := (i + len(groups)/2) % len(groups)
			simd.WithoutVek(func() { own[j] = append(own[j], search(j)) })
		}
	}
	total := func(times [][]float64) (sum float64) {
		for _, rounds := range times {
			slices.Sort(rounds)
			sum += rounds[len(rounds)/2]
		}
		return sum
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(1e6*total(vek), "vek-µs")
	b.ReportMetric(1e6*total(own), "own-µs")
	b.ReportMetric(total(vek)/total(own), "vek/own")
}
