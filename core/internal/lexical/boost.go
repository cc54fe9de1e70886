package lexical

import (
	"math/bits"
	"slices"

	"searchd/core/internal/boost"
	"searchd/core/internal/rank"
	"searchd/internal/kernel"
)

// A booster stands between a walk and its Top. The walk knows only scores before their boost, so
// it is given the least of those that could win in its window.
type booster struct {
	top  *rank.Top
	leaf *rank.Leaf
	// With favoured, it takes only the rows that pass that, or with others only those that do not.
	favoured *boost.Sieve
	others   bool
	// bound is that of the window's factors.
	bound float64
	least int32
}

// through returns the collector by which a leaf's rows reach top.
func (b *booster) through(top *rank.Top, leaf *rank.Leaf, favoured *boost.Sieve, others bool) collector {
	if leaf.Boost == nil {
		return top
	}
	*b = booster{top: top, leaf: leaf, favoured: favoured, others: others}
	return b
}

// leastIn returns the score that a row in [from, to) must reach, and makes that top's Least.
func leastIn(top collector, from, to uint32) int32 {
	if b, ok := top.(*booster); ok {
		b.bound = b.leaf.Boost.Bound(from, to)
		if b.favoured != nil && b.others {
			b.bound = min(b.bound, b.favoured.Rest())
		}
		b.least = rank.LeastUnboosted(b.top.Least(), b.bound)
	}
	return top.Least()
}

// scoredPostings is cursor.next with scores, for a word to which the others add up to rest. With
// a boost it leaves out, unscored, most rows whose own factors are too low for them to win.
func (w *walk) scoredPostings(c *cursor, from, to uint32, least, rest int32) (rows []uint32, scores []int32) {
	b := w.boosted
	if b == nil {
		return c.next(from, to, least-rest, blockHasScores)
	}
	if rows, _ = c.next(from, to, least-rest, blockHasRows); rows == nil {
		return nil, nil
	}
	start := c.at - len(rows)
	sieve := b.leaf.Boost.SieveFor(c.blockCeiling(c.index)+rest, float64(rank.ToFloat(b.top.Least())))
	if b.favoured != nil && !b.others && (sieve == nil || sieve.Rest() < b.favoured.Rest()) {
		sieve = b.favoured
	}
	if sieve == nil {
		c.decode(blockHasScores)
		return rows, c.scores[start:c.at]
	}
	return w.sifted.take(c, start, sieve.Passing(&c.rows, start, c.at))
}

// sifted has the postings of one block that passed a sieve.
type sifted struct {
	rows    [kernel.BlockSize]uint32
	scores  [kernel.BlockSize]int32
	lengths [kernel.BlockSize]float32
	places  [kernel.BlockSize]uint8
}

// manySifted is the number of postings from which scoring their whole block is faster.
const manySifted = 24

// take scores the postings of a cursor's block that have their bits set, counting from start.
func (s *sifted) take(c *cursor, start int, passing kernel.Places) (rows []uint32, scores []int32) {
	n := 0
	for i, word := range passing {
		for ; word != 0; word &= word - 1 {
			at := start + 64*i + bits.TrailingZeros64(word)
			s.places[n], s.rows[n] = uint8(at), c.rows[at]
			n++
		}
	}
	if n >= manySifted || c.state == blockHasScores {
		c.decode(blockHasScores)
		for i, at := range s.places[:n] {
			s.scores[i] = c.scores[at]
		}
		return s.rows[:n], s.scores[:n]
	}
	// In a loop of their own, the lengths come from memory side by side.
	for i, row := range s.rows[:n] {
		s.lengths[i] = c.length(row)
	}
	for i, at := range s.places[:n] {
		s.scores[i] = c.scoring.Score(kernel.Frequency(c.block.Data, c.fields, int(at)), s.lengths[i])
	}
	return s.rows[:n], s.scores[:n]
}

// Either of two passes keeps few rows of a block. So while at most fewForLongWindows words are essential,
// a window takes in furtherBlocks of each after the present one.
const furtherBlocks, fewForLongWindows = 3, 4

// longWindowEnd is windowEnd for those passes, and otherwise 0.
func (w *walk) longWindowEnd(from uint32) uint32 {
	if b := w.boosted; b == nil || b.favoured == nil {
		return 0
	}
	reach, essential := uint32(kernel.NoRow), 0
	for _, c := range w.words {
		if c.essential {
			reach = min(reach, c.last[min(c.index+furtherBlocks, len(c.last)-1)]+1)
			essential++
		}
	}
	if essential > fewForLongWindows {
		return 0
	}
	return max(reach, from+window)
}

// dropUnboosted drops the candidates whose own factors are too low for them to win, even if
// other words add rest, and those that belong to the other pass.
func (w *walk) dropUnboosted(rest int32) {
	if b := w.boosted; b != nil {
		f := w.found
		w.bounds = slices.Grow(w.bounds[:0], f.n)
		f.n = b.leaf.Boost.Keep(f.rows[:f.n], f.scores[:f.n], rest, float64(rank.ToFloat(b.top.Least())), w.bounds)
		if b.favoured != nil {
			f.n = b.favoured.Keep(f.rows[:f.n], f.scores[:f.n], !b.others)
		}
		if rest == 0 {
			b.leaf.Boost.Prefetch(f.rows[:f.n])
		}
	}
}

func (b *booster) Least() int32 { return b.least }

func (b *booster) Offer(e rank.Entry) {
	if e.Score = rank.Boosted(e.Score, b.leaf.Boost.Of(e.Row)); e.Score >= b.top.Least() {
		b.top.Offer(e)
		b.least = rank.LeastUnboosted(b.top.Least(), b.bound)
	}
}
