package rank

import (
	"cmp"
	"math"
	"slices"
)

// An Entry is a section, found by its best row.
type Entry struct {
	// Score is in the leg's own integer scale.
	Score int32
	Leaf  int32
	Row   uint32
}

// Top holds the best k sections. With another Group it holds the best section of each of the
// best k groups, and "section" below then means a group. Its zero value is ready for Reset.
//
// Ties are common and ids are slow to read, so the threshold comes from a heap
// of bare scores, and the entries that reach it wait, unordered, for the end.
type Top struct {
	// Group outlasts Reset.
	Group Group

	leaves  []Leaf
	k       int
	least   int32
	scores  []int32 // of the best k sections; a heap with the least first, once full
	entries []Entry
	// best has the best row so far of each section that has several. The others
	// of its rows in entries are out of date.
	best   map[groupKey]Entry
	values map[string]uint32

	keys          []uint64
	spare         []Entry
	tied          []Entry
	places, order []int
	ids           IDs
}

// Reset starts a ranking in which nothing below least counts.
func (t *Top) Reset(leaves []Leaf, k int, least int32) {
	t.leaves, t.k, t.least, t.scores, t.entries = leaves, k, least, t.scores[:0], t.entries[:0]
	clear(t.best)
	clear(t.values)
}

// K returns the number of sections wanted.
func (t *Top) K() int { return t.k }

// Least returns the lowest score that can still enter. A row with just that
// score may win on its id, so it must be offered.
func (t *Top) Least() int32 { return t.least }

// Raise records that k sections are known to score at least least.
func (t *Top) Raise(least int32) { t.least = max(t.least, least) }

// Offer considers a row, which is offered at most once.
func (t *Top) Offer(e Entry) {
	leaf := &t.leaves[e.Leaf]
	if e.Score < t.least || !leaf.AdmitsAll() && !leaf.Admits(e.Row) {
		return
	}
	slot := -1
	if t.Group.JoinsSections() || leaf.RowsShareSections() {
		var better bool
		if slot, better = t.replaceBest(e); !better {
			return
		}
	}
	t.count(slot, e.Score)
	t.entries = append(t.entries, e)
	if len(t.entries) >= 4*t.k+256 {
		t.prune()
		if len(t.entries) >= 2*t.k+128 {
			t.sortAndTrim()
		}
	}
}

// replaceBest reports whether an entry is its section's best so far. slot is that of the one before, or -1.
func (t *Top) replaceBest(e Entry) (slot int, better bool) {
	key, shared := t.key(e)
	if !shared {
		return -1, true
	}
	slot = -1
	if old, ok := t.best[key]; ok {
		if e.Score < old.Score || e.Score == old.Score && t.precedes(old, e) {
			return -1, false
		}
		slot = slices.Index(t.scores, old.Score)
	} else if t.best == nil {
		t.best = map[groupKey]Entry{}
	}
	t.best[key] = e
	return slot, true
}

// key returns an entry's section if that has other rows.
func (t *Top) key(e Entry) (key groupKey, shared bool) {
	leaf := &t.leaves[e.Leaf]
	if t.Group.JoinsSections() {
		key = groupKey{e.Leaf, BySource.Of(leaf, e.Row)}
		if value := leaf.GroupValue(key.index); value != nil {
			return t.valueKey(value), true
		}
		from, to := leaf.SourceRows(key.index)
		return key, to-from > 1
	}
	if t.Group == ByChunk || !leaf.RowsShareSections() {
		return key, false
	}
	section := leaf.SectionOf(e.Row)
	from, to := leaf.SectionRows(section)
	return groupKey{e.Leaf, section}, to-from > 1
}

// count puts a section's score among the best k, in place of its earlier one if
// slot is not -1.
func (t *Top) count(slot int, score int32) {
	switch {
	case len(t.scores) == t.k:
		slot = max(slot, 0)
		if score <= t.scores[slot] {
			return
		}
		siftDown(t.scores, slot, score)
	case slot >= 0:
		t.scores[slot] = score
		return
	default:
		t.scores = append(t.scores, score)
		if len(t.scores) < t.k {
			return
		}
		for i := t.k/2 - 1; i >= 0; i-- {
			siftDown(t.scores, i, t.scores[i])
		}
	}
	t.Raise(t.scores[0])
}

func siftDown(heap []int32, i int, score int32) {
	for child := 2*i + 1; child < len(heap); child = 2*i + 1 {
		// The sign of the difference picks the lesser child without a branch.
		child += int(uint64(int64(heap[min(child+1, len(heap)-1)])-int64(heap[child])) >> 63)
		if heap[child] >= score {
			break
		}
		heap[i], i = heap[child], child
	}
	heap[i] = score
}

// prune drops the entries that are below the threshold or out of date.
func (t *Top) prune() {
	kept := 0
	for _, e := range t.entries {
		t.entries[kept] = e
		if len(t.best) > 0 && !t.current(e) {
			continue
		}
		if e.Score >= t.least {
			kept++
		}
	}
	t.entries = t.entries[:kept]
}

func (t *Top) current(e Entry) bool {
	key, shared := t.key(e)
	return !shared || t.best[key] == e
}

// sortAndTrim orders the entries and keeps k.
func (t *Top) sortAndTrim() {
	t.keys = t.keys[:0]
	for i, e := range t.entries {
		t.keys = append(t.keys, uint64(math.MaxInt32-int64(e.Score))<<32|uint64(i))
	}
	slices.Sort(t.keys)
	sorted := t.spare[:0]
	for _, key := range t.keys {
		sorted = append(sorted, t.entries[uint32(key)])
	}
	t.sortTies(sorted)
	t.entries, t.spare = sorted[:min(len(sorted), t.k)], t.entries
}

// sortTies orders by id each run of equal scores that starts among the first k.
func (t *Top) sortTies(sorted []Entry) {
	t.tied, t.places = t.tied[:0], t.places[:0]
	for i, e := range sorted {
		if i >= t.k && e.Score != sorted[t.k-1].Score {
			break
		}
		if i > 0 && sorted[i-1].Score == e.Score || i+1 < len(sorted) && sorted[i+1].Score == e.Score {
			t.tied, t.places = append(t.tied, e), append(t.places, i)
		}
	}
	if len(t.tied) == 0 {
		return
	}
	t.ids.Find(t.leaves, t.tied)
	t.order = t.order[:0]
	for i := range t.tied {
		t.order = append(t.order, i)
	}
	for from, to := 0, 0; from < len(t.tied); from = to {
		for to < len(t.tied) && t.tied[to].Score == t.tied[from].Score {
			to++
		}
		slices.SortFunc(t.order[from:to], func(i, j int) int {
			if c := t.ids.compare(i, j); c != 0 {
				return c
			}
			return cmp.Compare(t.tied[i].Row, t.tied[j].Row)
		})
	}
	for i, from := range t.order {
		sorted[t.places[i]] = t.tied[from]
	}
}

// Sorted ends the ranking and returns it, best first, valid until Reset.
func (t *Top) Sorted() []Entry {
	t.prune()
	t.sortAndTrim()
	t.leaves = nil
	return t.entries
}

// FromFloat returns a score that orders as f does.
func FromFloat(f float32) int32 {
	magnitude := int32(math.Float32bits(f) &^ (1 << 31))
	if f < 0 {
		return -magnitude
	}
	return magnitude
}

// ToFloat is the inverse of FromFloat.
func ToFloat(score int32) float32 {
	if score < 0 {
		return -math.Float32frombits(uint32(-score))
	}
	return math.Float32frombits(uint32(score))
}
