package lexical

import (
	"slices"

	"searchd/core/internal/rank"
)

// A booster stands between a walk and its Top. The walk knows only scores before their boost, so
// it is given the least of those that could win in its window.
type booster struct {
	top  *rank.Top
	leaf *rank.Leaf
	// bound is that of the window's factors.
	bound float64
	least int32
}

// through returns the collector by which a leaf's rows reach top.
func (b *booster) through(top *rank.Top, leaf *rank.Leaf) collector {
	if leaf.Boost == nil {
		return top
	}
	*b = booster{top: top, leaf: leaf}
	return b
}

// leastIn returns the score that a row in [from, to) must reach, and makes that top's Least.
func leastIn(top collector, from, to uint32) int32 {
	if b, ok := top.(*booster); ok {
		b.bound = b.leaf.Boost.Bound(from, to)
		b.least = rank.LeastUnboosted(b.top.Least(), b.bound)
	}
	return top.Least()
}

// dropUnboosted drops the candidates whose own factors are too low for them to win, even if
// other words add rest.
func (w *walk) dropUnboosted(top collector, rest int32) {
	if b, ok := top.(*booster); ok {
		f := w.found
		w.bounds = slices.Grow(w.bounds[:0], f.n)
		f.n = b.leaf.Boost.Keep(f.rows[:f.n], f.scores[:f.n], rest, float64(rank.ToFloat(b.top.Least())), w.bounds)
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
