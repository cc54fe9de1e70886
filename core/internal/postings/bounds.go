package postings

import (
	"math"

	"searchd/internal/kernel"
)

// Weights multiply each field's frequencies and lengths.
type Weights [Fields]float32

// Sum returns the weighted sum of counts, rounded exactly as the kernels do.
func (w Weights) Sum(counts [Fields]uint32) (sum float32) {
	for f, count := range counts {
		sum += float32(w[f] * float32(count))
	}
	return sum
}

// Bounds says what a segment's block floors were computed under.
//
// A posting scores W / (1 + A·x + B·y), where x = 1/tf and y = len/tf, and B
// moves with the scope's average length. A block stores three floors over its
// postings: of x, of y, and of x + Ratio·y. Any A·x + B·y is a non-negative
// mix of those three, so the same mix of the floors bounds the score for every
// average, and is tight while B/A stays near Ratio.
type Bounds struct {
	// Weights are above zero for the fields that the segment has, which come first.
	Weights Weights
	Ratio   float32
}

// Fields returns how many the segment has.
func (b *Bounds) Fields() int {
	n := BaseFields
	for n < Fields && b.Weights[n] > 0 {
		n++
	}
	return n
}

// A Ceiling turns a block's floors into a score that none of its postings exceeds.
type Ceiling struct {
	weight float32
	mix    [3]float32
}

// Ceiling prepares for scoring with p under weights. Used says which fields
// hold any word in the segment.
func (b Bounds) Ceiling(p kernel.BM25, weights Weights, used [Fields]bool) Ceiling {
	// Other weights raise tf by at most the largest ratio, and lower len by at
	// most the smallest.
	low, high := float32(math.MaxFloat32), float32(0)
	for f, w := range weights[:b.Fields()] {
		if used[f] {
			low, high = min(low, w/b.Weights[f]), max(high, w/b.Weights[f])
		}
	}
	if high == 0 {
		return Ceiling{}
	}
	x, y := p.Base/high, p.Slope*low/high
	both := min(x, y/b.Ratio)
	const rounding = 1 + 1e-5
	return Ceiling{weight: p.Weight * rounding, mix: [3]float32{x - both, max(y-both*b.Ratio, 0), both}}
}

// Of returns the bound of block i of a list with more than one block.
func (c *Ceiling) Of(l *List, i int) int32 {
	return c.score(c.mix[0]*l.floors[0][i] + c.mix[1]*l.floors[1][i] + c.mix[2]*l.floors[2][i])
}

// Over returns the highest bound of the blocks in [from, to).
func (c *Ceiling) Over(l *List, from, to int) int32 {
	return c.score(kernel.LeastMix(l.floors[0][from:to], l.floors[1][from:to], l.floors[2][from:to], &c.mix))
}

func (c *Ceiling) score(mix float32) int32 { return int32(c.weight/(1+mix)) + 1 }
