package query

import (
	"slices"
	"strconv"
	"strings"
	"sync/atomic"

	"searchd/core/internal/segment"
)

// A field gets labels if it has at most mostLabels values, and sourcesPerLabel sources for each.
// Those of any other would crowd the cache, and most would never be asked for.
const mostLabels, sourcesPerLabel = 8192, 16

// labels are a field's keys and values in one segment, by code. The segment caches them, so that a
// search need not compare, copy and decode each value that it has counted.
type labels struct {
	// name is that of no other labels.
	name   string
	keys   []string
	values []any
	// sizes has the ValueSize of each.
	sizes []int32
}

var labelsMade atomic.Uint64

// sumFacet adds up one field's counts. It moves as many as it can to the codes of one leaf that
// has labels, and leaves only the others to sumLeaves.
func (s *Searcher) sumFacet(field string, leaves []keyCounts) (FacetCounts, error) {
	at := bestToLabel(leaves)
	if at < 0 {
		return s.sumLeaves(leaves)
	}
	base := leaves[at]
	l, err := s.labelsOf(field, &base)
	if err != nil {
		return FacetCounts{}, err
	}
	leaves = slices.Delete(leaves, at, at+1)
	for i := range leaves {
		if leaves[i].column.Codes <= mostLabels {
			leaves[i].moveTo(base.counts, l.codesOf(field, &leaves[i]))
		}
	}
	others, err := s.sumLeaves(leaves)
	if err != nil {
		return FacetCounts{}, err
	}
	sum := l.join(base.counted(s.codeBuffer(len(base.counts))), base.counts, others.Keys)
	return sum, s.hold(len(sum.tallies) * entryBytes)
}

// bestToLabel returns the index of the leaf with the most values among those that get labels, or -1.
func bestToLabel(leaves []keyCounts) int {
	best, most := -1, 0
	for i := range leaves {
		if c := leaves[i].column; c.Codes > most && c.Codes <= min(mostLabels, len(c.Least)/sourcesPerLabel) {
			best, most = i, c.Codes
		}
	}
	return best
}

func (s *Searcher) labelsOf(field string, k *keyCounts) (*labels, error) {
	return segment.Cached(k.cache, segment.CacheKey{Kind: "labels", Of: field}, func() (_ *labels, bytes int, _ error) {
		n := k.column.Codes + 1
		l := &labels{"codes in labels " + strconv.FormatUint(labelsMade.Add(1), 10), make([]string, n), make([]any, n), make([]int32, n)}
		for code := 1; code < n; code++ {
			key := string(k.column.Key(uint32(code)))
			if err := s.hold(len(key) + entryBytes); err != nil {
				return nil, 0, err
			}
			l.keys[code], l.values[code] = key, segment.FieldValue(key)
			l.sizes[code] = int32(ValueSize(l.values[code]))
			bytes += len(key) + entryBytes
		}
		return l, bytes, nil
	})
}

// codesOf returns, for each code of another leaf, that of the same key here, or 0. The other leaf
// caches them. They hold no value, so none outlives its segment.
func (l *labels) codesOf(field string, other *keyCounts) []uint16 {
	codes, _ := segment.Cached(other.cache, segment.CacheKey{Kind: l.name, Of: field}, func() ([]uint16, int, error) {
		codes := make([]uint16, other.column.Codes+1)
		for code := 1; code < len(codes); code++ {
			if at, found := slices.BinarySearch(l.keys, string(other.column.Key(uint32(code)))); found {
				codes[code] = uint16(at)
			}
		}
		return codes, 2 * len(codes), nil // So Cached cannot fail.
	})
	return codes
}

// moveTo adds its counts to those of the given codes, and keeps the ones whose code is 0.
func (k *keyCounts) moveTo(sums []uint32, codes []uint16) {
	counts := k.counts[:len(codes)]
	first := len(counts)
	for i := len(codes) - 1; i > 0; i-- {
		if code := codes[i]; code != 0 {
			sums[code] += counts[i]
			counts[i] = 0
		} else if counts[i] > 0 {
			first = i
		}
	}
	k.first = first
}

// counted fills a buffer with the codes that any source has. It has no branch to guess at.
func (k *keyCounts) counted(buffer []uint32) []uint32 {
	n := 0
	for i, count := range k.counts[1:] {
		buffer[n] = uint32(i + 1)
		n += int(uint64(-int64(count)) >> 63)
	}
	return buffer[:n]
}

// join merges the counts of some ascending codes with those of other keys.
func (l *labels) join(codes, counts []uint32, others []KeyCount) FacetCounts {
	f := FacetCounts{Keys: others, labels: l, tallies: make([]tally, len(codes)+len(others))}
	free := f.tallies
	add := func(codes []uint32) {
		for i, code := range codes {
			free[i] = tally{code, counts[code]}
		}
		free = free[len(codes):]
	}
	for i, other := range others {
		before, _ := slices.BinarySearchFunc(codes, other.Key, func(code uint32, key string) int { return strings.Compare(l.keys[code], key) })
		add(codes[:before])
		free[0] = tallyOf(len(l.keys)+i, other.Count)
		free, codes = free[1:], codes[before:]
	}
	add(codes)
	return f
}
