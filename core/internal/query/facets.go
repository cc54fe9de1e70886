package query

import (
	"bytes"
	"slices"
	"strings"

	"searchd/core/internal/segment"
)

// checkEvery is the number of keys between two looks at the context.
const checkEvery = 4096

// keyCounts has the number of matching sources for each of a field's codes in one segment.
// Those below first have been taken.
type keyCounts struct {
	column *segment.Column
	cache  *segment.Cache
	first  int
	counts []uint32
	// shift and mask find its code in the facetWords. The mask is 0 if it does not fit them.
	shift uint
	mask  uint32
}

// add counts by codes, and so reads no key. The buffer has room for the sources.
func (k *keyCounts) add(sources, buffer []uint32) {
	counts := k.counts
	if !k.column.HasSeveral() {
		for _, code := range k.column.Gather(buffer, sources, false) {
			counts[code]++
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
