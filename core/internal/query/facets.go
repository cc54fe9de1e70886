package query

import (
	"bytes"
	"math"
	"slices"
	"strings"

	"searchd/core/internal/segment"
)

// A Facet is a field's value, and the number of sources that have it.
type Facet struct {
	Value any
	Count int
}

// A KeyCount is the number of matching sources that have one of a field's keys.
type KeyCount struct {
	Key   string
	Count int
}

// FacetCounts has those of one field, each key once.
type FacetCounts struct {
	// Keys are in their own order until Add, which keeps their places.
	Keys   []KeyCount
	places map[string]int
}

// Add takes in the counts of other scopes, and returns by how many bytes it grew. Only Add may
// have filled f.
func (f *FacetCounts) Add(other FacetCounts) (grown int) {
	if f.places == nil {
		f.places = map[string]int{}
	}
	for _, k := range other.Keys {
		if at, ok := f.places[k.Key]; ok {
			f.Keys[at].Count += k.Count
			continue
		}
		k.Key = strings.Clone(k.Key) // It would hold on to all its neighbours.
		f.places[k.Key], f.Keys, grown = len(f.Keys), append(f.Keys, k), grown+len(k.Key)+entryBytes
	}
	return grown
}

// Commonest returns up to limit values, by count and then by value. It fails if a key is
// damaged. No Add may follow.
func (f *FacetCounts) Commonest(limit int) ([]Facet, error) {
	if f.places != nil {
		slices.SortFunc(f.Keys, func(a, b KeyCount) int { return strings.Compare(a.Key, b.Key) })
	}
	order := make([]uint64, len(f.Keys))
	for i, k := range f.Keys {
		order[i] = uint64(math.MaxUint32-min(k.Count, math.MaxUint32))<<32 | uint64(i)
	}
	slices.Sort(order)
	facets := make([]Facet, min(len(order), limit))
	return facets, segment.Guard(func() error {
		for i := range facets {
			k := f.Keys[uint32(order[i])]
			facets[i] = Facet{segment.FieldValue(k.Key), k.Count}
		}
		return nil
	})
}

// checkEvery is the number of keys between two looks at the context.
const checkEvery = 4096

// keyCounts has the number of matching sources for each of a field's codes in one segment.
// Those below first have been taken.
type keyCounts struct {
	column *segment.Column
	first  int
	counts []uint32
}

// add counts by codes, and so reads no key.
func (k *keyCounts) add(sources []uint32) {
	codes, counts := k.column.Least, k.counts
	if !k.column.HasSeveral() {
		for _, source := range sources {
			counts[codes[source]]++
		}
		return
	}
	for _, source := range sources {
		for _, code := range k.column.All(source) {
			counts[code]++
		}
	}
}

// peek moves to the first key that any source has, and returns it, or nil at the end.
func (k *keyCounts) peek() []byte {
	for ; k.first < len(k.counts); k.first++ {
		if k.counts[k.first] > 0 {
			return k.column.Key(uint32(k.first))
		}
	}
	return nil
}

// A keyMerger walks the keys that any leaf has counted, in their order.
type keyMerger struct {
	leaves []keyCounts
	// heads has each leaf's peek, and tied is memory for next.
	heads [][]byte
	tied  []int
}

func newKeyMerger(leaves []keyCounts) *keyMerger {
	m := &keyMerger{leaves: leaves, heads: make([][]byte, len(leaves))}
	for i := range leaves {
		m.heads[i] = leaves[i].peek()
	}
	return m
}

// next takes the least key, with the sum of its counts. At the end that key is nil.
func (m *keyMerger) next() (least countedKey) {
	tied := m.tied[:0]
	for i, head := range m.heads {
		if head == nil {
			continue
		}
		if c := bytes.Compare(head, least.key); least.key == nil || c < 0 {
			least.key, tied = head, append(tied[:0], i)
		} else if c == 0 {
			tied = append(tied, i)
		}
	}
	for _, i := range tied {
		leaf := &m.leaves[i]
		least.count += int(leaf.counts[leaf.first])
		leaf.first++
		m.heads[i] = leaf.peek()
	}
	m.tied = tied
	return least
}

// A countedKey is a KeyCount whose key lies in a segment.
type countedKey struct {
	key   []byte
	count int
}

// sumLeaves adds up one field's counts in the order of its keys. With a limit it keeps only
// what may be among the commonest, so a field of unique values costs no memory for each.
func (s *Searcher) sumLeaves(leaves []keyCounts) (FacetCounts, error) {
	limit, keys, kept := s.request.FacetLimit, newKeyMerger(leaves), []countedKey(nil)
	if len(leaves) > 0 {
		kept = make([]countedKey, 0, min(leaves[0].column.Codes, 2*limit))
	}
	toBeat, uncharged := 0, 0
	for n, k := 1, keys.next(); k.key != nil; n, k = n+1, keys.next() {
		if k.count > toBeat { // A later key loses a tie.
			kept = append(kept, k)
		}
		if limit == 0 || n <= 2*limit {
			uncharged += len(k.key) + entryBytes
		}
		if limit > 0 && len(kept) == 2*limit {
			kept, toBeat = keepCommonest(kept, limit)
		}
		if n%checkEvery == 0 {
			if err := s.hold(uncharged); err != nil {
				return FacetCounts{}, err
			}
			uncharged = 0
		}
	}
	if err := s.hold(uncharged); err != nil {
		return FacetCounts{}, err
	}
	return FacetCounts{Keys: copyKeys(kept)}, nil
}

// keepCommonest keeps n keys in their order, and returns the least count among them.
func keepCommonest(keys []countedKey, n int) (kept []countedKey, least int) {
	counts := make([]int, len(keys))
	for i, k := range keys {
		counts[i] = k.count
	}
	slices.Sort(counts)
	counts = counts[len(counts)-n:]
	least = counts[0]
	ties, _ := slices.BinarySearch(counts, least+1)
	return slices.DeleteFunc(keys, func(k countedKey) bool {
		if k.count == least {
			ties--
		}
		return k.count < least || k.count == least && ties < 0
	}), least
}

// copyKeys takes keys out of their segments, into one string.
func copyKeys(keys []countedKey) []KeyCount {
	size := 0
	for _, k := range keys {
		size += len(k.key)
	}
	var all strings.Builder
	all.Grow(size)
	copies := make([]KeyCount, len(keys))
	for i, k := range keys {
		all.Write(k.key)
		copies[i] = KeyCount{all.String()[all.Len()-len(k.key):], k.count}
	}
	return copies
}
