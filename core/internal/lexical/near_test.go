package lexical

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/RoaringBitmap/roaring/v2"

	"searchd/core/internal/postings"
	"searchd/core/internal/rank"
)

// withNearTerms gives some of a query's words near terms, and its phrases fields.
func withNearTerms(r *rand.Rand, q *Query) *Query {
	var words []Word
	for i, word := range q.Words {
		words = append(words, word)
		for n := []int{1, 3, 30}[r.IntN(3)]; n > 0 && (i == 0 || r.IntN(9) > 0); n-- {
			words = append(words, Word{Term: randomWord(r, r.Int()), Distance: 1 + r.IntN(3)})
		}
	}
	for _, phrase := range slices.Concat(q.Phrases, q.Excluded) {
		in := []FieldSet{0, 1, 8}[r.IntN(3)]
		for i := range phrase {
			phrase[i].In = in
		}
	}
	q.Words = words
	return q
}

func TestNearTermsPrunedEqualExhaustiveScoring(t *testing.T) {
	var s Searcher
	var top rank.Top
	hits, seeds := 0, uint64(4)
	if testing.Short() {
		seeds = 1
	}
	for seed := range seeds {
		r := rand.New(rand.NewPCG(seed, 9))
		leaves, rows := randomParts(t, r)
		for round := range 40 {
			p := Params{Weights: [postings.Fields]float64{4, 3, float64(r.IntN(3)), float64(min(r.IntN(5), 1))}, K1: float64(r.IntN(4)), B: 0.75}
			for i := range leaves {
				leaves[i].Allowed = nil
				if round%5 == 0 {
					leaves[i].Allowed = roaring.New()
				}
			}
			for _, x := range rows {
				if round%5 == 0 && r.IntN(1+round) == 0 {
					leaves[x.entry.Leaf].Allowed.Add(x.entry.Row)
				}
			}
			q, k := withNearTerms(r, randomQuery(r)), []int{1, 10, 100, 3000}[r.IntN(4)]
			s.Prepare(leaves, q, p)
			want := exhaustive(&s, rows, k, top.Group)
			hits += len(want)
			top.Reset(leaves, k, 1)
			if err := s.Search(t.Context(), &top); err != nil {
				t.Fatal(err)
			}
			if got := top.Sorted(); !slices.Equal(got, want) {
				t.Fatalf("seed %d, round %d: got %d hits, want %d\n%v\n%v", seed, round, len(got), len(want), got[:min(len(got), 10)], want[:min(len(want), 10)])
			}
		}
	}
	if hits < 1000 {
		t.Errorf("the queries found only %d hits, which tests little", hits)
	}
}
