package search

import (
	"cmp"
	"context"
	"math"
	"strings"

	"searchd/core/internal/fault"
	"searchd/core/internal/query"
	"searchd/core/internal/rank"
	"searchd/internal/limits"
)

// merge takes in the ranking of some scopes, in any order, and keeps no more of a leg
// than the request's depth. It returns the new candidates that are still in the running.
func (d *driver) merge(r *query.Ranking) (kept []*query.Candidate) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if r.Coverage < d.summary.Coverage {
		return nil
	}
	if r.Coverage > d.summary.Coverage { // These matches have more of the words than all before.
		d.summary, d.legs = query.Summary{Coverage: r.Coverage}, [rank.Legs][]*query.Candidate{}
	}
	d.shareUnit(r)
	d.addSummary(&r.Summary)
	for leg, found := range r.Legs {
		earlier := d.legs[leg]
		merged := make([]*query.Candidate, min(len(earlier)+len(found), d.Depth))
		for i := range merged {
			if len(found) == 0 || len(earlier) > 0 && d.compareInLeg(earlier[0], &found[0]) < 0 {
				merged[i], earlier = earlier[0], earlier[1:]
				continue
			}
			// A copy, so that one survivor does not hold a whole ranking in memory.
			merged[i], found = new(found[0]), found[1:]
			kept = append(kept, merged[i])
		}
		d.legs[leg] = merged
	}
	return kept
}

// shareUnit puts a ranking's lexical scores and the earlier ones on the coarser of their scales.
// Those differ if the scopes' rules for words made different terms of the query.
func (d *driver) shareUnit(r *query.Ranking) {
	unit := max(d.summary.Unit, r.Unit)
	rescale := func(c *query.Candidate, from float64) {
		c.Score, c.SectionScore = int32(math.Ceil(float64(c.Score)*from/unit)), int32(math.Ceil(float64(c.SectionScore)*from/unit))
	}
	if d.summary.Unit < unit {
		for _, c := range d.legs[rank.Lexical] {
			rescale(c, d.summary.Unit)
		}
	}
	if r.Unit < unit {
		for i := range r.Legs[rank.Lexical] {
			rescale(&r.Legs[rank.Lexical][i], r.Unit)
		}
	}
	d.summary.Unit = unit
}

// adopt is merge for the only ranking, which the driver then uses in place.
func (d *driver) adopt(r *query.Ranking) {
	d.summary = r.Summary
	for leg, found := range r.Legs {
		for i := range found {
			d.legs[leg] = append(d.legs[leg], &found[i])
		}
	}
}

func (d *driver) addSummary(s *query.Summary) {
	sum := &d.summary
	sum.Listed, sum.Sort, sum.Total = s.Listed, s.Sort, sum.Total+s.Total
	for i, counts := range s.Facets {
		if i == len(sum.Facets) {
			sum.Facets = append(sum.Facets, query.FacetCounts{})
		}
		d.uncharged += sum.Facets[i].Add(counts)
	}
}

// chargeSums charges what the sums of several scopes' counts have grown by.
func (d *driver) chargeSums(ctx context.Context) error {
	d.mu.Lock()
	grown := d.uncharged
	d.uncharged = 0
	d.mu.Unlock()
	return query.Charge(ctx, grown)
}

func (d *driver) compareInLeg(a, b *query.Candidate) int {
	if d.summary.Sort.By != "" && a.Leg == rank.Lexical {
		return d.compareSortKeys(a, b)
	}
	return cmp.Or(cmp.Compare(b.Score, a.Score), d.compareIDs(a, b))
}

func (d *driver) compareSortKeys(a, b *query.Candidate) int {
	return cmp.Or(d.summary.Sort.Compare(a.SortKey, b.SortKey), d.compareIDs(a, b))
}

// compareIDs breaks ties as one scope does, and then by the scope's name.
func (d *driver) compareIDs(a, b *query.Candidate) int {
	return cmp.Or(strings.Compare(a.Source, b.Source), strings.Compare(a.Section, b.Section), strings.Compare(d.Scopes[a.Scope], d.Scopes[b.Scope]))
}

// finish adds the counts to the page, and hands the answer over.
func (d *driver) finish(ctx context.Context, page []*Hit, use func(*Answer)) error {
	a := &d.answer
	a.Hits, a.Sorted, a.Total = page, d.summary.Sort.By != "", d.summary.Total
	a.Facets = zeroed(a.Facets, len(d.Facets))
	facets, total := query.AnswerSize{}, 0
	for i, counts := range d.summary.Facets {
		var err error
		if a.Facets[i], err = counts.Commonest(limits.FacetValues); err != nil {
			damaged := fault.Errorf(fault.ErrCorrupt, "the stored fields of a scope that was searched are damaged: find it with searchd check")
			damaged.Cause = err
			return damaged
		}
		size := 0
		for _, facet := range a.Facets[i] {
			size += query.ValueSize(facet.Value)
		}
		if err := facets.Add(ctx, size, len(a.Facets)-i-1); err != nil {
			return err
		}
		total += size
	}
	// Each scope has charged for its own hits, but could not see those of the others.
	for _, hit := range page {
		if hit.Best.Content != nil {
			total += hit.Best.Content.Size
		}
	}
	if err := query.CheckAnswer(total); err != nil {
		return err
	}
	use(a)
	return nil
}
