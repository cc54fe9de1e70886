// Package boost works out the factors by which a search multiplies scores, and bounds them over
// ranges of rows, so that the lexical leg can still pass over what cannot win. It reads
// segments, and so runs under segment.Guard.
package boost

import (
	"context"
	"math"
	"slices"

	"searchd/core/internal/filter"
	"searchd/core/internal/segment"
)

// A Rule is one factor of a boost. It is of one of three kinds:
//
//	Where is set     Factor where that holds, and otherwise 1
//	HalfLife is set  1 + Weight · ½^(age / HalfLife), by the latest time in Field
//	neither          1 + Weight · ln(1 + value), by the greatest number in Field
//
// What has no such value, or a number below 0, gets 1. A time to come has an age of 0.
type Rule struct {
	Where  *filter.Condition
	Factor float64

	Field  string
	Weight float64
	// HalfLife is in seconds.
	HalfLife float64
}

// A product is kept within these bounds, so that a boosted score fits a float32.
const (
	leastProduct    = 1e-28
	greatestProduct = 1e28
)

// Factors are some rules as they apply to one segment.
type Factors struct {
	rules    []leafRule
	sieves   []Sieve
	favoured Sieve
	// now is in seconds since 1970.
	now float64
}

// A leafRule has either the rows that pass its filter, or its field's measures.
type leafRule struct {
	*Rule
	passing rowSet
	*measures
	// levelFactors has the factor of each of the levelTops.
	levelFactors [levelCount]float64
}

// New prepares rules for a segment, at a time in seconds since 1970.
func New(ctx context.Context, rules []Rule, now float64, v *segment.View, hold segment.Hold) (_ *Factors, err error) {
	f := &Factors{rules: make([]leafRule, len(rules)), now: now}
	for i := range rules {
		r := &f.rules[i]
		if r.Rule = &rules[i]; r.Where != nil {
			r.passing, err = r.Where.RowBits(ctx, v, hold)
		} else {
			r.measures, err = measuresOf(r.Rule, v.Segment, hold)
		}
		if err != nil {
			return nil, err
		}
		for level := 0; r.measures != nil && level < levelCount; level++ {
			r.levelFactors[level] = r.factor(r.levelTops[level], now)
		}
	}
	f.addSieves()
	return f, nil
}

// Of returns the product of a row's factors. The rows of a section have the same.
func (f *Factors) Of(row uint32) float64 {
	product := 1.0
	for i := range f.rules {
		product *= f.rules[i].of(row, f.now)
	}
	return min(max(product, leastProduct), greatestProduct)
}

// Each returns a row's factor by each rule.
func (f *Factors) Each(row uint32) []float64 {
	factors := make([]float64, len(f.rules))
	for i := range f.rules {
		factors[i] = f.rules[i].of(row, f.now)
	}
	return factors
}

// Bound returns a product that no row in [from, to) exceeds, but for rounding.
func (f *Factors) Bound(from, to uint32) float64 {
	product := 1.0
	for i := range f.rules {
		product *= f.rules[i].bound(from, to, f.now)
	}
	return min(max(product, leastProduct), greatestProduct)
}

func (r *leafRule) of(row uint32, now float64) float64 {
	switch {
	case r.Where == nil:
		return r.factor(r.byRow[row], now)
	case r.passing.has(row):
		return r.Factor
	}
	return 1
}

func (r *leafRule) bound(from, to uint32, now float64) float64 {
	switch {
	case r.Where == nil:
		return r.factor(r.greatest(from, to), now)
	case r.Factor > 1 && r.passing.anyDiffers(from, to, 0), r.Factor < 1 && !r.passing.anyDiffers(from, to, math.MaxUint64):
		return r.Factor
	}
	return 1
}

// factor never falls as the measure rises. The conversions keep processors that can fuse a
// multiplication with an addition from rounding otherwise than the rest.
func (r *Rule) factor(measure, now float64) float64 {
	if r.HalfLife > 0 {
		measure = math.Exp2(min(measure-now, 0) / r.HalfLife)
	}
	return 1 + float64(r.Weight*measure)
}

// A rowSet has a bit for each row of a segment.
type rowSet []uint64

func (s rowSet) has(row uint32) bool { return s[row/64]>>(row%64)&1 != 0 }

// anyDiffers reports whether any word that overlaps [from, to) is not this one.
func (s rowSet) anyDiffers(from, to uint32, word uint64) bool {
	return slices.ContainsFunc(overlapping(s, 64, from, to), func(w uint64) bool { return w != word })
}

// overlapping returns the items that cover [from, to), where each stands for so many rows.
func overlapping[T any](items []T, rows int, from, to uint32) []T {
	end := min((int(to)+rows-1)/rows, len(items))
	return items[min(int(from)/rows, end):end]
}
