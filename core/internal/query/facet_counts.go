package query

import (
	"iter"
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
	// Keys are in their own order until Add, which keeps their places. They leave out those that
	// have labels.
	Keys   []KeyCount
	places map[string]int
	// With labels, tallies has all the keys in their order.
	labels  *labels
	tallies []tally
}

// A tally counts the label with this index, or else one of the Keys, whose indexes follow on.
type tally struct{ index, count uint32 }

func tallyOf(index, count int) tally { return tally{uint32(index), uint32(min(count, math.MaxUint32))} }

// All yields every key, in the order that Keys have.
func (f *FacetCounts) All() iter.Seq[KeyCount] {
	if f.labels == nil {
		return slices.Values(f.Keys)
	}
	return func(yield func(KeyCount) bool) {
		for _, t := range f.tallies {
			k := KeyCount{Count: int(t.count)}
			if other := int(t.index) - len(f.labels.keys); other >= 0 {
				k = f.Keys[other]
			} else {
				k.Key = f.labels.keys[t.index]
			}
			if !yield(k) {
				return
			}
		}
	}
}

// Add takes in the counts of other scopes, and returns by how many bytes it grew. Only Add may
// have filled f.
func (f *FacetCounts) Add(other FacetCounts) (grown int) {
	if f.places == nil {
		f.places = map[string]int{}
	}
	for k := range other.All() {
		if at, ok := f.places[k.Key]; ok {
			f.Keys[at].Count += k.Count
			continue
		}
		k.Key = strings.Clone(k.Key) // It would hold on to all its neighbours.
		f.places[k.Key], f.Keys, grown = len(f.Keys), append(f.Keys, k), grown+len(k.Key)+entryBytes
	}
	return grown
}

// usualValues is the number of values that Commonest orders on its stack, which is in the cache.
const usualValues = 1024

// Commonest returns up to limit values, by count and then by value, in the memory of buffer. It
// also adds up their ValueSize. It fails if a key is damaged. No Add may follow.
func (f *FacetCounts) Commonest(buffer []Facet, limit int) (facets []Facet, size int, err error) {
	if f.places != nil {
		slices.SortFunc(f.Keys, func(a, b KeyCount) int { return strings.Compare(a.Key, b.Key) })
	}
	l, tallies := f.labels, f.tallies
	if l == nil {
		l, tallies = new(labels), make([]tally, len(f.Keys))
		for i, k := range f.Keys {
			tallies[i] = tallyOf(i, k.Count)
		}
	}
	var room [usualValues]uint64
	order, n := orderByCount(room[:0], tallies), min(len(tallies), limit)
	facets = slices.Grow(buffer[:0], n)[:n]
	err = segment.Guard(func() error {
		for i := range facets {
			t := tallies[uint32(order[i])]
			if other := int(t.index) - len(l.keys); other >= 0 {
				facets[i] = Facet{segment.FieldValue(f.Keys[other].Key), f.Keys[other].Count}
				size += ValueSize(facets[i].Value)
			} else {
				facets[i] = Facet{l.values[t.index], int(t.count)}
				size += int(l.sizes[t.index])
			}
		}
		return nil
	})
	return facets, size, err
}

// orderByCount returns the tallies' places in the low halves of numbers, by falling count and then
// by place. Most counts are small, and a counting sort orders those with no comparison.
func orderByCount(buffer []uint64, tallies []tally) []uint64 {
	const large = 127
	var starts [large + 1]int
	for _, t := range tallies {
		starts[min(t.count, large)]++
	}
	larges := starts[large]
	for count, next := large, 0; count >= 0; count-- {
		starts[count], next = next, next+starts[count]
	}
	order := slices.Grow(buffer, len(tallies))[:len(tallies)]
	for i, t := range tallies {
		at := &starts[min(t.count, large)]
		order[*at] = uint64(math.MaxUint32-t.count)<<32 | uint64(i)
		*at++
	}
	slices.Sort(order[:larges])
	return order
}
