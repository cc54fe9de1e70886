package search

import (
	"bytes"
	"cmp"
	"context"
	"math"
	"slices"
	"strings"

	"searchd/core/internal/fault"
	"searchd/core/internal/query"
	"searchd/core/internal/rank"
	"searchd/core/internal/segment"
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
		merged, seen := make([]*query.Candidate, 0, min(len(earlier)+len(found), d.Depth)), seenCandidates{query.SeenValues{}, query.SeenValues{}}
		for len(merged) < d.Depth && len(earlier)+len(found) > 0 {
			if len(found) == 0 || len(earlier) > 0 && d.compareInLeg(earlier[0], &found[0]) < 0 {
				if !seen.repeats(earlier[0]) {
					merged = append(merged, earlier[0])
				}
				earlier = earlier[1:]
				continue
			}
			if !seen.repeats(&found[0]) {
				// A copy, so that one survivor does not hold a whole ranking in memory.
				c := new(found[0])
				merged, kept = append(merged, c), append(kept, c)
			}
			found = found[1:]
		}
		d.legs[leg] = merged
	}
	return kept
}

// seenCandidates has the values and the words that have their candidate in a leg.
type seenCandidates struct{ values, digests query.SeenValues }

func (s seenCandidates) repeats(c *query.Candidate) bool {
	return s.values.Repeats(c.GroupValue) || s.digests.Repeats(c.Digest)
}

// shareUnit puts a ranking's lexical scores and the earlier ones on the coarser of their scales.
// Those differ if the scopes' rules for words made different terms of the query.
func (d *driver) shareUnit(r *query.Ranking) {
	unit := max(d.summary.Unit, r.Unit)
	rescale := func(c *query.Candidate, from float64) {
		if c.SectionScore = int32(math.Ceil(float64(c.SectionScore) * from / unit)); d.Boost == nil {
			c.Score = int32(math.Ceil(float64(c.Score) * from / unit))
		} else {
			c.Score = rank.FromFloat(float32(d.linear(rank.Lexical, c.Score) * from / unit))
		}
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
	sum.Listed, sum.Sorted, sum.Total = s.Listed, s.Sorted, sum.Total+s.Total
	d.addNumbers(s)
	for i, counts := range s.Facets {
		if i == len(sum.Facets) {
			sum.Facets = append(sum.Facets, query.FacetCounts{})
		}
		d.uncharged += sum.Facets[i].Add(counts)
	}
}

// addNumbers also gives the summary its zeros, if no scope has yet.
func (d *driver) addNumbers(s *query.Summary) {
	sum := &d.summary
	if sum.Stats == nil {
		sum.Stats, sum.Ranges = d.NoNumbers()
	}
	for i, stats := range s.Stats {
		sum.Stats[i].Add(stats)
	}
	for i, counts := range s.Ranges {
		for j, n := range counts {
			sum.Ranges[i][j] += n
		}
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
	if d.summary.Sorted && a.Leg == rank.Lexical {
		return d.compareSortKeys(a, b)
	}
	return cmp.Or(cmp.Compare(b.Score, a.Score), d.compareIDs(a, b))
}

func (d *driver) compareSortKeys(a, b *query.Candidate) int {
	return cmp.Or(bytes.Compare(a.SortKey, b.SortKey), d.compareIDs(a, b))
}

// compareIDs breaks ties as one scope does, and then by the scope's name.
func (d *driver) compareIDs(a, b *query.Candidate) int {
	return cmp.Or(strings.Compare(a.Source, b.Source), strings.Compare(a.Section, b.Section), cmp.Compare(a.Chunk, b.Chunk), strings.Compare(d.Scopes[a.Scope], d.Scopes[b.Scope]))
}

// finish adds the counts to the page, and hands the answer over.
func (d *driver) finish(ctx context.Context, page []*Hit, use func(*Answer)) error {
	a := &d.answer
	a.Hits, a.Sorted, a.Total = page, d.summary.Sorted, d.summary.Total
	a.Facets = slices.Grow(a.Facets[:0], len(d.Facets))[:len(d.Facets)]
	defer func() { // The next search reuses their memory.
		for i, values := range a.Facets {
			clear(values)
			a.Facets[i] = values[:0]
		}
	}()
	if err := d.finishNumbers(); err != nil {
		return damagedFields(err)
	}
	facets, total := query.AnswerSize{}, 0
	for i, counts := range d.summary.Facets {
		values, size, err := counts.Commonest(a.Facets[i], limits.FacetValues)
		if a.Facets[i] = values; err != nil {
			return damagedFields(err)
		}
		if err := facets.Add(ctx, size, len(a.Facets)-i-1); err != nil {
			return err
		}
		total += size
	}
	// Each scope has charged for its own hits, but could not see those of the others.
	for _, hit := range page {
		if hit.creditNear(); hit.Best.Content != nil {
			total += hit.Best.Content.Size
		}
	}
	if err := query.CheckAnswer(total); err != nil {
		return err
	}
	use(a)
	return nil
}

// finishNumbers gives the answer its stats and ranges. It fails if a key is damaged.
func (d *driver) finishNumbers() error {
	d.addNumbers(new(query.Summary))
	a := &d.answer
	if a.Stats, a.Ranges = zeroed(a.Stats, len(d.Stats)), d.summary.Ranges; len(d.Stats) == 0 {
		return nil
	}
	return segment.Guard(func() error {
		for i, s := range d.summary.Stats {
			if s.Count > 0 {
				a.Stats[i] = Stats{segment.FieldValue(string(s.Min)), segment.FieldValue(string(s.Max)), s.Count}
			}
		}
		return nil
	})
}

func damagedFields(cause error) error {
	damaged := fault.Errorf(fault.ErrCorrupt, "the stored fields of a scope that was searched are damaged: find it with searchd check")
	damaged.Cause = cause
	return damaged
}
