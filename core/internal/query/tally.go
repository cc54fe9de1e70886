package query

import (
	"cmp"
	"context"
	"slices"

	"searchd/core/internal/rank"
	"searchd/core/internal/segment"
)

// A Tally describes all that the words and the filters match.
type Tally struct {
	Sections int
	// Facets has the values of each of the Request's Facets, commonest first.
	Facets [][]Facet
}

// A Facet is a field's value, and the number of sources that have it.
type Facet struct {
	Value any
	Count int
}

// Tally returns the counts, if the Request asked for any.
func (h Hits) Tally() Tally { return h.search.tally.with(h.search.byField, h.search.FacetLimit) }

func (t Tally) with(byField []map[string]int, limit int) Tally {
	for _, counts := range byField {
		t.Facets = append(t.Facets, commonest(counts, limit))
	}
	return t
}

func (s *search) count(ctx context.Context) error {
	if !s.Count && len(s.Facets) == 0 {
		return nil
	}
	sources := make([][]uint32, len(s.leaves))
	err := s.eachMatch(ctx, func(best rank.Entry, section uint32) {
		s.tally.Sections++
		if len(s.Facets) == 0 {
			return
		}
		source, seen := s.leaves[best.Leaf].SourceOf(section), sources[best.Leaf]
		if len(seen) == 0 || seen[len(seen)-1] != source {
			sources[best.Leaf] = append(seen, source)
		}
	})
	if err != nil || len(s.Facets) == 0 {
		return err
	}
	byField := make([]map[string]int, len(s.Facets))
	for i := range byField {
		byField[i] = map[string]int{}
	}
	for i, leaf := range s.leaves {
		if err := ctx.Err(); err != nil {
			return err
		}
		if len(sources[i]) > 0 {
			s.countKeys(byField, leaf.FieldIndex(), sources[i])
		}
	}
	s.byField = byField
	return nil
}

// countKeys counts by a segment's numbers for keys, and then reads each key once.
func (s *search) countKeys(byField []map[string]int, index *segment.FieldIndex, sources []uint32) {
	type field struct {
		from   int
		counts []uint32
	}
	fields := make([]field, len(s.Facets))
	for i, name := range s.Facets {
		from, to := index.Scalars(name)
		fields[i] = field{from, make([]uint32, to-from)}
	}
	var keys []uint32
	for _, source := range sources {
		keys = index.KeysOf(keys[:0], source)
		for _, f := range fields {
			at, _ := slices.BinarySearch(keys, uint32(f.from))
			for _, key := range keys[at:] {
				if i := int(key) - f.from; uint(i) < uint(len(f.counts)) {
					f.counts[i]++
				}
			}
		}
	}
	for i, f := range fields {
		for j, n := range f.counts {
			if n > 0 {
				byField[i][string(index.Keys.At(f.from+j))] += int(n)
			}
		}
	}
}

func commonest(counts map[string]int, limit int) []Facet {
	type counted struct {
		key   string
		count int
	}
	all := make([]counted, 0, len(counts))
	for key, n := range counts {
		all = append(all, counted{key, n})
	}
	slices.SortFunc(all, func(a, b counted) int { return cmp.Or(cmp.Compare(b.count, a.count), cmp.Compare(a.key, b.key)) })
	facets := make([]Facet, min(len(all), limit))
	for i := range facets {
		facets[i] = Facet{segment.FieldValue(all[i].key), all[i].count}
	}
	return facets
}
