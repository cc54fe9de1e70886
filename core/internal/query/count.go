package query

import (
	"cmp"
	"context"
	"slices"

	"searchd/core/internal/rank"
	"searchd/core/internal/segment"
)

// FacetCounts has the number of matching sources for each of a field's keys.
type FacetCounts map[string]int

// A Facet is a field's value, and the number of sources that have it.
type Facet struct {
	Value any
	Count int
}

// count fills in the total and the facets, if the request asks for either.
func (s *Searcher) count(ctx context.Context, out *Summary) error {
	fields := s.request.Facets
	if !s.request.Count && len(fields) == 0 {
		return nil
	}
	sources := make([][]uint32, len(s.leaves))
	err := s.eachMatch(ctx, func(best rank.Entry, section uint32) {
		out.Total++
		if len(fields) == 0 {
			return
		}
		source, seen := s.leaves[best.Leaf].SourceOf(section), sources[best.Leaf]
		if len(seen) == 0 || seen[len(seen)-1] != source {
			sources[best.Leaf] = append(seen, source)
		}
	})
	if err != nil {
		return err
	}
	for range fields {
		out.Facets = append(out.Facets, FacetCounts{})
	}
	for i, leaf := range s.leaves {
		if err := ctx.Err(); err != nil {
			return err
		}
		if len(sources[i]) > 0 {
			countKeys(out.Facets, fields, leaf.FieldIndex(), sources[i])
		}
	}
	return nil
}

// countKeys counts by a segment's numbers for keys, and then reads each key once.
func countKeys(facets []FacetCounts, names []string, index *segment.FieldIndex, sources []uint32) {
	type field struct {
		from   int
		counts []uint32
	}
	fields := make([]field, len(names))
	for i, name := range names {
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
				facets[i][string(index.Keys.At(f.from+j))] += int(n)
			}
		}
	}
}

// Commonest returns up to limit values, by count and then by value. It fails if a key is
// damaged.
func (counts FacetCounts) Commonest(limit int) ([]Facet, error) {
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
	return facets, segment.Guard(func() error {
		for i := range facets {
			facets[i] = Facet{segment.FieldValue(all[i].key), all[i].count}
		}
		return nil
	})
}
