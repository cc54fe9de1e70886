package boost

import (
	"cmp"
	"slices"

	"searchd/internal/kernel"
)

// A Sieve passes the rows that one rule lifts. It has a bit for each row, so it is much quicker
// to read than the lengths that a score needs.
type Sieve struct {
	// rows has those that pass, or with flip the others.
	rows rowSet
	flip bool
	rest float64
}

// A tier is the rows whose measures are above a number.
type tier struct {
	rows  rowSet
	above float64
}

// A tier has about one row in so many.
var tierShares = [...]int{2, 8, favouredShare, 128}

const favouredShare = 32

// leastLead is the ratio of the greatest product to a sieve's rest from which its rows are favoured.
const leastLead = 1.25

// setTiers takes an ascending sample of the measures.
func (m *measures) setTiers(sample []float64) {
	for _, share := range tierShares {
		t := tier{make(rowSet, (len(m.byRow)+63)/64), sample[len(sample)-1-len(sample)/share]}
		for row, measure := range m.byRow {
			if measure > t.above {
				t.rows[row/64] |= 1 << (row % 64)
			}
		}
		m.tiers = append(m.tiers, t)
	}
}

// addSieves makes those of every rule, with the greatest rest first.
func (f *Factors) addSieves() {
	f.sieves = make([]Sieve, 0, len(f.rules)*len(tierShares))
	all := 1.0
	for i := range f.rules {
		all *= f.rules[i].greatestFactor()
	}
	for i := range f.rules {
		r := &f.rules[i]
		add := func(rows rowSet, flip bool, factor float64, mayFavour bool) {
			s := Sieve{rows, flip, max(all/r.greatestFactor()*factor, leastProduct)}
			f.sieves = append(f.sieves, s)
			if mayFavour && s.rest*leastLead <= all && (f.favoured.rows == nil || s.rest < f.favoured.rest) {
				f.favoured = s
			}
		}
		switch {
		case r.Where == nil:
			for i, t := range r.tiers {
				add(t.rows, false, r.factor(t.above, f.now), tierShares[i] == favouredShare)
			}
		case r.Factor > 1:
			add(r.passing, false, 1, true)
		case r.Factor < 1:
			add(r.passing, true, r.Factor, true)
		}
	}
	slices.SortFunc(f.sieves, func(a, b Sieve) int { return cmp.Compare(b.rest, a.rest) })
}

func (r *leafRule) greatestFactor() float64 {
	if r.Where != nil {
		return max(r.Factor, 1)
	}
	return r.levelFactors[levelCount-1]
}

// Favoured returns the sieve of the rows that are worth ranking before all others, or nil.
func (f *Factors) Favoured() *Sieve {
	if f.favoured.rows == nil {
		return nil
	}
	return &f.favoured
}

// SieveFor returns one that passes every row whose boost can lift score to least, or nil if
// there is none.
func (f *Factors) SieveFor(score int32, least float64) *Sieve {
	for i := range f.sieves {
		if f.sieves[i].rest*float64(score) < least*rounding {
			return &f.sieves[i]
		}
	}
	return nil
}

// Rest returns a product that no row exceeds unless it passes, but for rounding.
func (s *Sieve) Rest() float64 { return s.rest }

// Keep moves to the front the rows that pass, or else those that do not, and returns their number.
func (s *Sieve) Keep(rows []uint32, scores []int32, passing bool) (kept int) {
	for i, row := range rows {
		if s.rows.has(row) == (passing != s.flip) {
			rows[kept], scores[kept] = row, scores[i]
			kept++
		}
	}
	return kept
}

// Passing returns a bit for each of a block's rows in [from, to), which is set if that passes.
func (s *Sieve) Passing(rows *kernel.Rows, from, to int) kernel.Places {
	return kernel.InSet(rows, from, to, s.rows, s.flip)
}
