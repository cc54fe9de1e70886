package query

import (
	"bytes"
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
	counted := make([][]keyCounts, len(fields))
	for i, leaf := range s.leaves {
		if len(sources[i]) == 0 {
			continue
		}
		inLeaf, err := s.countKeys(ctx, fields, leaf.FieldIndex(), sources[i])
		if err != nil {
			return err
		}
		for f := range fields {
			counted[f] = append(counted[f], inLeaf[f])
		}
	}
	out.Facets = make([]FacetCounts, len(fields))
	for f := range fields {
		if out.Facets[f], err = s.sumLeaves(counted[f]); err != nil {
			return err
		}
	}
	return nil
}

// checkEvery is the number of sources or keys between two looks at the context.
const checkEvery = 4096

// keyCounts has the number of matching sources for each of a field's keys in one segment,
// from key number first on.
type keyCounts struct {
	index  *segment.FieldIndex
	first  int
	counts []uint32
}

// countKeys counts by a segment's numbers for keys, and so reads none.
func (s *Searcher) countKeys(ctx context.Context, names []string, index *segment.FieldIndex, sources []uint32) ([]keyCounts, error) {
	fields := make([]keyCounts, len(names))
	for i, name := range names {
		from, to := index.Scalars(name)
		if err := s.hold(4 * (to - from)); err != nil {
			return nil, err
		}
		fields[i] = keyCounts{index, from, make([]uint32, to-from)}
	}
	var keys []uint32
	for n, source := range sources {
		if n%checkEvery == 0 && ctx.Err() != nil {
			return nil, ctx.Err()
		}
		keys = index.KeysOf(keys[:0], source)
		for _, f := range fields {
			at, _ := slices.BinarySearch(keys, uint32(f.first))
			for ; at < len(keys) && int(keys[at])-f.first < len(f.counts); at++ {
				f.counts[int(keys[at])-f.first]++
			}
		}
	}
	return fields, nil
}

// peek moves to the first key that any source has, and returns it, or nil at the end.
func (k *keyCounts) peek() []byte {
	for len(k.counts) > 0 && k.counts[0] == 0 {
		k.first, k.counts = k.first+1, k.counts[1:]
	}
	if len(k.counts) == 0 {
		return nil
	}
	return k.index.Keys.At(k.first)
}

// nextKey takes the least key of all the leaves, with the sum of its counts, or returns nil
// at the end. heads has each leaf's peek.
func nextKey(leaves []keyCounts, heads [][]byte) (key []byte, count int) {
	for _, head := range heads {
		if head != nil && (key == nil || bytes.Compare(head, key) < 0) {
			key = head
		}
	}
	for i := range leaves {
		if key != nil && heads[i] != nil && bytes.Equal(heads[i], key) {
			count += int(leaves[i].counts[0])
			leaves[i].counts[0] = 0
			heads[i] = leaves[i].peek()
		}
	}
	return key, count
}

// Add takes in the counts of other scopes, and returns by how many bytes it grew.
func (f FacetCounts) Add(other FacetCounts) (grown int) {
	for key, n := range other {
		if f[key] == 0 {
			grown += len(key) + entryBytes
		}
		f[key] += n
	}
	return grown
}

// sumLeaves adds up one field's counts in the order of its keys. With a limit it keeps only
// what may be among the commonest, so a field of unique values costs no memory for each.
func (s *Searcher) sumLeaves(leaves []keyCounts) (FacetCounts, error) {
	limit := s.request.FacetLimit
	type counted struct {
		key   []byte
		count int
	}
	heads := make([][]byte, len(leaves))
	for i := range leaves {
		heads[i] = leaves[i].peek()
	}
	var kept []counted
	toBeat, uncharged := 0, 0
	for n := 1; ; n++ {
		key, count := nextKey(leaves, heads)
		if key == nil || n%checkEvery == 0 {
			if err := s.hold(uncharged); err != nil {
				return nil, err
			}
			uncharged = 0
		}
		if key == nil {
			break
		}
		if count > toBeat { // A later key loses a tie.
			kept = append(kept, counted{key, count})
		}
		if limit == 0 || n <= 2*limit {
			uncharged += len(key) + entryBytes
		}
		if limit > 0 && len(kept) == 2*limit {
			slices.SortStableFunc(kept, func(a, b counted) int { return b.count - a.count })
			kept, toBeat = kept[:limit], kept[limit-1].count
		}
	}
	counts := make(FacetCounts, len(kept))
	for _, k := range kept {
		counts[string(k.key)] = k.count
	}
	return counts, nil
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
