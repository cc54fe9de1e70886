package boost

import (
	"math"
	"slices"

	"searchd/core/internal/packed"
	"searchd/internal/kernel"
)

// levelCount is the number of levels that rows are sorted into by their measures. A level is one
// byte, so that those of a million rows stay in the processor's cache.
const levelCount = 64

// rounding leaves room for that of a boosted score.
const rounding = 1 - 1e-6

// setLevels makes the levels narrowest at the top, where the rows that can win are.
func (m *measures) setLevels(sample []float64) {
	m.levelTops[levelCount-1] = m.greatest(0, uint32(len(m.byRow)))
	for level, fromTop := levelCount-2, 0; level >= 0; level-- {
		m.levelTops[level] = sample[max(len(sample)-1-fromTop, 0)]
		fromTop += 1 + fromTop/8
	}
	m.levels = make([]uint8, len(m.byRow))
	for row, measure := range m.byRow {
		level, _ := slices.BinarySearch(m.levelTops[:], measure)
		m.levels[row] = uint8(level)
	}
}

// Keep moves to the front the rows that may reach least with their boost, if their scores gain
// up to rest first, and returns their number. It is much quicker than Of for each, since it
// reads less, and no branch waits for that. Scratch must have room for the rows.
func (f *Factors) Keep(rows []uint32, scores []int32, rest int32, least float64, scratch []float64) (kept int) {
	if least *= rounding; least <= math.MaxInt32*leastProduct { // The bounds below know no least product.
		return len(rows)
	}
	scores = scores[:len(rows)]
	bounds := scratch[:len(rows)]
	for i, score := range scores {
		bounds[i] = float64(score + rest)
	}
	for i := range f.rules {
		f.rules[i].multiply(bounds, rows, &f.rules[i].levelFactors)
	}
	for i, bound := range bounds {
		if bound >= least {
			rows[kept], scores[kept] = rows[i], scores[i]
			kept++
		}
	}
	return kept
}

// Prefetch tells the processor that Of will be asked about some rows.
func (f *Factors) Prefetch(rows []uint32) {
	for i := range f.rules {
		if m := f.rules[i].measures; m != nil {
			for _, row := range rows {
				kernel.PrefetchBytes(packed.Bytes(m.byRow[row : row+1]))
			}
		}
	}
}

// Floors sets for each row a product that its own is not below. Like Keep, it reads only levels.
func (f *Factors) Floors(products []float64, rows []uint32) {
	products = products[:len(rows)]
	for i := range products {
		products[i] = 1
	}
	for i := range f.rules {
		r := &f.rules[i]
		floors := [levelCount]float64{1}
		for level := 1; r.Where == nil && level < levelCount; level++ {
			floors[level] = r.levelFactors[level-1] * rounding
		}
		r.multiply(products, rows, &floors)
	}
	for i, product := range products {
		products[i] = min(max(product, leastProduct), greatestProduct)
	}
}

// multiply takes into products each row's factor by a filter, or else that of its level.
func (r *leafRule) multiply(products []float64, rows []uint32, byLevel *[levelCount]float64) {
	products = products[:len(rows)]
	if r.Where != nil {
		factors := [2]float64{1, r.Factor}
		for i, row := range rows {
			products[i] *= factors[r.passing[row/64]>>(row%64)&1]
		}
		return
	}
	levels := r.levels
	for i, row := range rows {
		products[i] *= byLevel[levels[row]%levelCount]
	}
}
