package vector

import (
	"bytes"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"

	"github.com/RoaringBitmap/roaring/v2"

	"searchd/core/internal/analysis"
	"searchd/core/internal/rank"
	"searchd/core/internal/segment"
	"searchd/internal/kernel"
	"searchd/internal/testkit/check"
)

// manyRows is enough rows for an index of several lists.
const manyRows = 18_000

// A generator draws vectors that mix two of its topics, with noise.
type generator struct {
	*rand.Rand
	topics [][]float32
	noise  float32
}

func newGenerator(dimensions, topics int, noise float32) generator {
	c := generator{Rand: rand.New(rand.NewPCG(uint64(dimensions), 1)), noise: noise}
	for range topics {
		c.topics = append(c.topics, c.jitter(make([]float32, dimensions), 1))
	}
	return c
}

func (c generator) jitter(v []float32, by float32) []float32 {
	v = slices.Clone(v)
	for i := range v {
		v[i] += by * float32(c.NormFloat64())
	}
	return v
}

func (c generator) draw(n int) [][]float32 {
	vectors := make([][]float32, n)
	for i := range vectors {
		vectors[i] = c.jitter(c.topics[c.IntN(len(c.topics))], c.noise)
		for d, x := range c.topics[c.IntN(len(c.topics))] {
			vectors[i][d] += x / 2
		}
	}
	return vectors
}

func open(t testing.TB, data *bytes.Buffer) *segment.View {
	s, err := segment.FromBytes(data.Bytes())
	check.NoError(t, err)
	return segment.NewView(s, nil)
}

// unindexed returns a segment without an index, in which each source is one section.
func unindexed(t testing.TB, name string, vectors [][]float32, chunks int) *segment.View {
	var sources []*segment.Source
	for group := range slices.Chunk(vectors, chunks) {
		var section segment.Section
		for _, v := range group {
			section.Chunks = append(section.Chunks, segment.Chunk{Vector: v})
		}
		sources = append(sources, &segment.Source{ID: fmt.Sprint(name, len(sources)), Sections: []segment.Section{section}})
	}
	analyser, err := analysis.New("none")
	check.NoError(t, err)
	var data bytes.Buffer
	check.NoError(t, segment.Write(&data, segment.Analyse(analyser, sources), segment.Params{Dimensions: len(vectors[0])}))
	return open(t, &data)
}

func merged(t testing.TB, v *segment.View) *segment.View {
	var data bytes.Buffer
	check.NoError(t, segment.Merge(t.Context(), &data, []*segment.View{v}, segment.Params{Dimensions: v.Dimensions(), Workers: 2}))
	v = open(t, &data)
	if v.Index() == nil {
		t.Fatal("the merge built no index")
	}
	return v
}

// searchers are reused from test to test, as they are from search to search.
var searchers = sync.Pool{New: func() any { return new(Searcher) }}

func search(t testing.TB, leaves []rank.Leaf, query []float32, k int, effort float64) []rank.Entry {
	searcher := searchers.Get().(*Searcher)
	defer searchers.Put(searcher)
	var top rank.Top
	top.Reset(leaves, k, Least)
	check.NoError(t, searcher.Search(t.Context(), leaves, query, effort, &top))
	return top.Sorted()
}

// recall compares with the exact scan. Both must have as many hits, each of
// another section, and a row has one score.
func recall(t *testing.T, leaves []rank.Leaf, queries [][]float32, k int, effort float64) float64 {
	t.Helper()
	found, wanted := 0, 0
	for _, query := range queries {
		got, want := search(t, leaves, query, k, effort), search(t, leaves, query, k, Exact)
		sections := map[[2]uint32]bool{}
		for _, e := range got {
			sections[[2]uint32{uint32(e.Leaf), leaves[e.Leaf].SectionOf(e.Row)}] = true
			if slices.Contains(want, e) {
				found++
			}
		}
		wanted += len(want)
		if len(got) != len(want) || len(sections) != len(want) {
			t.Fatalf("%d hits in %d sections, want %d", len(got), len(sections), len(want))
		}
	}
	return float64(found) / float64(wanted)
}

func wantRecall(t *testing.T, what any, leaves []rank.Leaf, queries [][]float32, k int) {
	t.Helper()
	if got := recall(t, leaves, queries, k, 1); !(got >= 0.95) {
		t.Errorf("%v: recall@%d is %.3f", what, k, got)
	}
}

// orFewer returns all cases, or in a short run, as under an emulator, only some.
func orFewer(all []float64, some ...float64) []float64 {
	if testing.Short() {
		return some
	}
	return all
}

func TestRecallHoldsAcrossSegmentsWithDeadRowsAndSharedSections(t *testing.T) {
	t.Parallel()
	c := newGenerator(96, 300, 0.8)
	leaves := []rank.Leaf{
		{View: merged(t, unindexed(t, "a", c.draw(manyRows), 3))},
		{View: merged(t, unindexed(t, "b", c.draw(manyRows), 1))},
		{View: merged(t, unindexed(t, "flat", c.draw(3000), 2))},
		{View: unindexed(t, "fresh", c.draw(500), 1)},
	}
	queries := c.draw(40)
	for _, deadShare := range orFewer([]float64{0, 0.3, 0.9}, 0.3) {
		for i := range leaves {
			var dead []uint32
			for source := range uint32(leaves[i].Counts().Sources) {
				if c.Float64() < deadShare {
					dead = append(dead, source)
				}
			}
			leaves[i].View = leaves[i].Without(dead)
		}
		for _, k := range []int{1, 10, 100} {
			wantRecall(t, deadShare, leaves, queries, k)
		}
	}
}

func TestRecallHoldsWhateverTheShapeOfTheData(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]generator{
		"no clusters":    newGenerator(64, 1, 100),
		"a narrow cone":  newGenerator(64, 1, 0.2),
		"tight clusters": newGenerator(64, 12, 0.01),
	} {
		leaves := []rank.Leaf{{View: merged(t, unindexed(t, "a", c.draw(manyRows), 1))}}
		wantRecall(t, name, leaves, c.draw(40), 10)
	}
}

func TestEffortTradesForRecall(t *testing.T) {
	t.Parallel()
	c := newGenerator(64, 1, 100)
	leaves, queries := []rank.Leaf{{View: merged(t, unindexed(t, "a", c.draw(manyRows), 1))}}, c.draw(30)
	low, usual, high := recall(t, leaves, queries, 10, 0.1), recall(t, leaves, queries, 10, 1), recall(t, leaves, queries, 10, 100)
	if low >= usual || high != 1 {
		t.Errorf("recall is %v, %v and %v", low, usual, high)
	}
}

func TestRecallHoldsInAnyDimensionAtEachLevel(t *testing.T) {
	defer kernel.Use(kernel.Active())
	for dimensions, rows := range map[int]int{1: manyRows, 2: manyRows, 7: 500, 65: 500, 1000: 300, 4096: 300} {
		c := newGenerator(dimensions, 20, 0.8)
		leaves, queries := []rank.Leaf{{View: merged(t, unindexed(t, "a", c.draw(rows), 1))}}, c.draw(10)
		for _, level := range kernel.Supported() {
			kernel.Use(level)
			wantRecall(t, []any{dimensions, level}, leaves, queries, 10)
		}
	}
}

func TestFilteredSearchFindsAllThatPassAtEverySelectivity(t *testing.T) {
	t.Parallel()
	c := newGenerator(64, 200, 0.8)
	vectors, queries := c.draw(2*manyRows), c.draw(30)
	view := merged(t, unindexed(t, "a", vectors, 1))
	for _, share := range orFewer([]float64{0.0002, 0.01, 0.02, 0.1, 0.5}, 0.01, 0.1) {
		random, aside := roaring.New(), roaring.New()
		// The rows furthest along one axis lie together, away from most queries.
		order := make([]uint32, len(vectors))
		for row := range order {
			order[row] = uint32(row)
			if c.Float64() < share {
				random.Add(uint32(row))
			}
		}
		slices.SortFunc(order, func(a, b uint32) int { return int(math.Copysign(1, float64(vectors[a][0]-vectors[b][0]))) })
		aside.AddMany(order[:int(share*float64(len(order)))])
		for _, k := range []int{10, 100} {
			wantRecall(t, []any{"random", share}, []rank.Leaf{{View: view, Allowed: random}}, queries, k)
			wantRecall(t, []any{"aside", share}, []rank.Leaf{{View: view, Allowed: aside}}, queries, k)
		}
	}
}

func TestANarrowFilterThatComesAgainHasTheHitsOfTheExactScan(t *testing.T) {
	t.Parallel()
	c := newGenerator(40, 30, 0.8)
	vectors := c.draw(8000)
	clear(vectors[0])
	copy(vectors[1], vectors[2])
	for chunks := 1; chunks <= 3; chunks += 2 {
		view := merged(t, unindexed(t, "a", vectors, chunks))
		for range 6 {
			allowed := roaring.BitmapOf(0, 1, 2)
			for n := uint64(64 + c.IntN(60)); allowed.GetCardinality() < n; {
				allowed.Add(uint32(c.IntN(300)))
			}
			leaves := []rank.Leaf{{View: view, Allowed: allowed}}
			for i, query := range append(c.draw(roundAfter+12), vectors[2], c.jitter(vectors[0], 1)) {
				k := 1 + c.IntN(16)
				if got, want := search(t, leaves, query, k, 1), search(t, leaves, query, k, Exact); !slices.Equal(got, want) {
					t.Fatalf("search %d for %d: got %v, want %v", i, k, got, want)
				}
			}
			var searcher Searcher
			if _, ok := searcher.rounded(&leaf{Leaf: &leaves[0], admitted: int(allowed.GetCardinality())}); !ok {
				t.Fatal("the rows were not rounded")
			}
		}
	}
}

func TestTaggedRowsFarFromTheQueryAreFound(t *testing.T) {
	t.Parallel()
	c := newGenerator(32, 2, 0)
	vectors := make([][]float32, 100_000)
	if testing.Short() {
		vectors = vectors[:manyRows]
	}
	for row := range vectors {
		vectors[row] = c.jitter(c.topics[min(row/5000, 1)], 0.3)
	}
	view := merged(t, unindexed(t, "a", vectors, 1))
	for _, want := range []struct{ tagged, limit, hits int }{{12, 10, 10}, {12, 50, 12}, {5000, 10, 10}, {5000, 1000, 1000}} {
		leaves := []rank.Leaf{{View: view, Allowed: roaring.Flip(roaring.New(), 0, uint64(want.tagged))}}
		if got := search(t, leaves, c.topics[1], want.limit, 1); len(got) != want.hits {
			t.Errorf("%+v: %d hits", want, len(got))
		}
		wantRecall(t, want, leaves, c.topics[1:], want.limit)
	}
}

func TestZeroVectorsNeverMatchAndCopiesTieByID(t *testing.T) {
	t.Parallel()
	zero, query := make([]float32, 3), []float32{-1, 0, 0}
	vectors := slices.Repeat([][]float32{zero}, 300)
	if got := search(t, []rank.Leaf{{View: merged(t, unindexed(t, "a", vectors, 1))}}, query, 10, 1); len(got) != 0 {
		t.Errorf("zero vectors gave %v", got)
	}
	for _, copies := range []int{5, 300, manyRows} {
		leaves := []rank.Leaf{{View: merged(t, unindexed(t, "a", append(vectors, slices.Repeat([][]float32{{1, 2, 3}}, copies)...), 1))}}
		if got := recall(t, leaves, [][]float32{query}, 10, 1); got != 1 {
			t.Errorf("%d copies: recall is %v", copies, got)
		}
	}
}

func TestErasureLeavesNothingOfAVectorInTheIndex(t *testing.T) {
	t.Parallel()
	c := newGenerator(64, 100, 0.8)
	for _, rows := range []int{1000, manyRows} {
		// Only the vectors to be erased reach into the last dimension.
		vectors, erased := c.draw(rows), []uint32{0, 1, 500}
		for _, v := range vectors {
			v[63] = 0
		}
		for _, row := range erased {
			vectors[row][63] = 100
		}
		before := merged(t, unindexed(t, "a", vectors, 1))
		after := merged(t, before.Without(erased))
		traces := func(v *segment.View) (n int) {
			for list := range v.Index().Lists() + 1 {
				if v.Index().Direction(list)[63] != 0 {
					n++
				}
			}
			return n
		}
		if traces(before) == 0 || traces(after) > 0 {
			t.Errorf("%d rows: %d centroids had a trace, and %d have", rows, traces(before), traces(after))
		}
		was, is := before.Index().Places(rows, before.List), after.Index().Places(rows, after.List)
		together := func(a, b int) bool { return is[a].Home == is[b].Home }
		for row := 501; row < rows-1; row++ {
			if (was[row].Home == was[row+1].Home) != together(row-3, row-2) {
				t.Fatalf("%d rows: row %d changed its list", rows, row)
			}
		}
		if last := is[rows-3]; int(last.Home) < after.Index().Lists() {
			t.Errorf("%d rows: an erased row has a code in %v", rows, last)
		}
		wantRecall(t, rows, []rank.Leaf{{View: after}}, c.draw(20), 10)
	}
}

func TestSearchDoesNotAllocate(t *testing.T) {
	c := newGenerator(64, 100, 0.8)
	view, query := merged(t, unindexed(t, "a", c.draw(manyRows), 1)), c.draw(1)[0]
	var top rank.Top
	var searcher Searcher
	for _, allowed := range []*roaring.Bitmap{nil, roaring.BitmapOf(1, 5), roaring.Flip(roaring.New(), 0, manyRows/2)} {
		leaves := []rank.Leaf{{View: view, Allowed: allowed}}
		if n := testing.AllocsPerRun(5, func() {
			top.Reset(leaves, 10, Least)
			check.NoError(t, searcher.Search(t.Context(), leaves, query, 1, &top))
		}); n != 0 {
			t.Errorf("%v allocations", n)
		}
	}
}

func BenchmarkSearch(b *testing.B) {
	c := newGenerator(384, 1000, 0.8)
	leaves, queries := []rank.Leaf{{View: merged(b, unindexed(b, "a", c.draw(100_000), 1))}}, c.draw(500)
	for name, effort := range map[string]float64{"exact": Exact, "index": 1} {
		b.Run(name, func(b *testing.B) {
			for i := 0; b.Loop(); i++ {
				search(b, leaves, queries[i%len(queries)], 10, effort)
			}
		})
	}
}
