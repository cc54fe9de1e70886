package postings

import (
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"

	"searchd/core/internal/corrupt"
	"searchd/internal/kernel"
)

type posting struct {
	row       uint32
	freqs     [Fields]uint32
	positions []uint32
}

var testBounds = Bounds{Weights: Weights(slices.Repeat([]float32{4, 3, 2, 1}, Fields/4)), Ratio: 0.05}

// randomList returns postings, every row's field lengths, and the encoding.
func randomList(r *rand.Rand) ([]posting, [][Fields]uint32, []byte) {
	var list []posting
	row, gap := uint32(r.IntN(50)), 1<<r.IntN(7)
	oneIn := []int{1 << 30, 1 << 30, 2000, 5}[r.IntN(4)] // of the further fields has the term
	for range 1 + r.IntN(1<<r.IntN(11)) {
		p := posting{row: row}
		for len(p.positions) == 0 {
			for f := range p.freqs {
				if f < BaseFields && (r.IntN(4) <= f-1 || r.IntN(40) == 0) || r.IntN(oneIn) == 0 {
					p.freqs[f] = 1 + r.Uint32N(1<<r.IntN(4))
				}
				for i := range p.freqs[f] {
					p.positions = append(p.positions, i*7+r.Uint32N(7))
				}
			}
		}
		list = append(list, p)
		row += 1 + uint32(r.IntN(gap))
	}
	words, lengths := make([][Fields]uint32, row), make([]float32, row)
	w := NewWriter(testBounds, lengths)
	for _, p := range list {
		for f, freq := range p.freqs {
			words[p.row][f] = freq + r.Uint32N(30)
		}
		lengths[p.row] = testBounds.Weights.Sum(words[p.row])
		w.Add(p.row, &p.freqs, p.positions)
	}
	data, _ := w.Finish()
	return list, words, append(data, make([]byte, kernel.Slack)...)
}

func decode(l *List) (all []posting) {
	var b Block
	var rows, ends kernel.Rows
	for i := range l.Blocks() {
		b.Load(l, i)
		b.Rows(&rows)
		b.PositionEnds(&ends)
		skip := 0
		for j, row := range rows[:b.N] {
			if b.IsBitset() && b.Find(row) != j {
				corrupt.Fail("Find disagrees with Rows")
			}
			all = append(all, posting{row, b.Freqs(j), b.Positions(nil, skip, min(int(ends[j])-skip, 1000))})
			skip = int(ends[j])
		}
	}
	return all
}

func TestListsGiveBackTheirPostings(t *testing.T) {
	r := rand.New(rand.NewPCG(2, 2))
	for range 300 {
		want, words, data := randomList(r)
		l := Open(data, len(want), len(words))
		if got := decode(&l); !reflect.DeepEqual(got, want) {
			t.Fatalf("got %v, want %v", got, want)
		}
		if l.Last != nil {
			row := r.Uint32N(uint32(len(words)) + 5)
			if block, _ := slices.BinarySearch(l.Last, row); l.Seek(r.IntN(block+1), row) != block {
				t.Fatalf("Seek(%d) in %v is not %d", row, l.Last, block)
			}
		}
	}
}

func TestCeilingsHoldForAnyAverageAndWeights(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 3))
	for range 400 {
		list, words, data := randomList(r)
		l := Open(data, len(list), len(words))
		if l.Last == nil {
			continue
		}
		weights, own := testBounds.Weights, r.IntN(2) == 0
		p := kernel.BM25{Weight: 1 << 28, Base: 0.3, Slope: 0.3 * testBounds.Ratio}
		if !own {
			p.Base, p.Slope = r.Float32()*2+1e-20, r.Float32()/float32(1+r.IntN(500))
			for f := range weights {
				weights[f] = float32(r.IntN(6)) / 2
			}
		}
		c := testBounds.Ceiling(p, weights, [Fields]bool(slices.Repeat([]bool{true}, Fields)))
		for i := range l.Blocks() {
			var best int32
			for _, posting := range list[i*BlockSize : min((i+1)*BlockSize, len(list))] {
				best = max(best, p.Score(weights.Sum(posting.freqs), weights.Sum(words[posting.row])))
			}
			if bound := c.Of(&l, i); bound < best || c.Over(&l, i, l.Blocks()) < best || own && float64(bound) > float64(best)*1.0001 {
				t.Fatalf("the bound is %d and the best score %d, with %+v and %v", bound, best, p, weights)
			}
		}
	}
}

func FuzzList(f *testing.F) {
	r := rand.New(rand.NewPCG(4, 4))
	for range 12 {
		list, words, data := randomList(r)
		f.Add(data, len(list), len(words))
	}
	f.Fuzz(func(t *testing.T, data []byte, count, rows int) {
		_ = corrupt.Guard(func() error {
			l := Open(data, count, rows)
			for _, p := range decode(&l) {
				if int(p.row) >= rows {
					t.Fatalf("row %d of %d", p.row, rows)
				}
			}
			return nil
		})
	})
}
