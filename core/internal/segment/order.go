package segment

import (
	"bytes"
	"cmp"
	"slices"
)

// A sortItem is an index with the number that it is sorted by.
type sortItem struct {
	high, low uint32 // not one uint64, which would pad it to 16 bytes
	index     uint32
}

func newSortItem(key uint64, index uint32) sortItem {
	return sortItem{uint32(key >> 32), uint32(key), index}
}

func (k sortItem) key() uint64 { return uint64(k.high)<<32 | uint64(k.low) }

// minRadix is the length from which counting beats comparing.
const minRadix = 128

// radixSort is a stable radix sort, which skips the bytes that all keys share.
func radixSort(items []sortItem) {
	if len(items) < minRadix {
		slices.SortStableFunc(items, func(a, b sortItem) int { return cmp.Compare(a.key(), b.key()) })
		return
	}
	var differ uint64
	for _, item := range items {
		differ |= item.key() ^ items[0].key()
	}
	if differ == 0 {
		return
	}
	from, to := items, make([]sortItem, len(items))
	for shift := 0; shift < 64; shift += 8 {
		if byte(differ>>shift) == 0 {
			continue
		}
		var next [256]uint32
		for _, item := range from {
			next[byte(item.key()>>shift)]++
		}
		var sum uint32
		for b, n := range next {
			next[b], sum = sum, sum+n
		}
		for _, item := range from {
			at := &next[byte(item.key()>>shift)]
			to[*at] = item
			*at++
		}
		from, to = to, from
	}
	copy(items, from)
}

func indexes(items []sortItem) []uint32 {
	out := make([]uint32, len(items))
	for i, item := range items {
		out[i] = item.index
	}
	return out
}

// order returns the numbers below n, sorted by their values' bytes.
func order[T string | []byte](n int, value func(uint32) T) []uint32 {
	items := make([]sortItem, n)
	for i := range items {
		items[i].index = uint32(i)
	}
	sortFrom(items, 0, value)
	return indexes(items)
}

// sortFrom sorts values that agree in their first depth bytes, eight bytes at a
// time. A value that has ended counts as zeros until the last comparison.
func sortFrom[T string | []byte](items []sortItem, depth int, value func(uint32) T) {
	longest := 0
	if len(items) > 8 {
		for i, item := range items {
			v := value(item.index)
			longest = max(longest, len(v))
			items[i] = newSortItem(prefixOf(v[min(depth, len(v)):]), item.index)
		}
	}
	if longest <= depth {
		slices.SortFunc(items, func(a, b sortItem) int { return bytes.Compare([]byte(value(a.index)), []byte(value(b.index))) })
		return
	}
	radixSort(items)
	for from, to := 0, 1; from < len(items); from, to = to, to+1 {
		for to < len(items) && items[to].key() == items[from].key() {
			to++
		}
		if to-from > 1 {
			sortFrom(items[from:to], depth+8, value)
		}
	}
}
