// Package rank keeps the best sections that a leg has seen, and fuses legs.
//
// The order is total: by score, then source id, then section id. So a result
// does not depend on the order of offers, or on how rows are spread over
// segments. It reads segments, and so runs under segment.Guard.
package rank

import (
	"bytes"
	"math"
	"slices"

	"github.com/RoaringBitmap/roaring/v2"

	"searchd/core/internal/segment"
)

// A Part is one segment's share of a search.
type Part struct {
	*segment.View
	// Allowed holds the live rows that pass the filter. Nil means no filter.
	Allowed *roaring.Bitmap
}

// Admits reports whether a row may be returned.
func (p *Part) Admits(row uint32) bool {
	if p.Allowed != nil {
		return p.Allowed.Contains(row)
	}
	return p.IsLive(row)
}

// Forbid stops admitting some rows.
func (p *Part) Forbid(rows *roaring.Bitmap) {
	if rows.IsEmpty() {
		return
	}
	if p.Allowed == nil {
		p.Allowed = roaring.Flip(p.DeadRows(), 0, uint64(p.Rows()))
	}
	p.Allowed.AndNot(rows)
}

// An Entry is a section, found by its best row.
type Entry struct {
	// Score is in the leg's own integer scale.
	Score int32
	Part  int32
	Row   uint32
}

type sectionKey struct {
	part    int32
	section uint32
}

// Top holds the best k sections. Its zero value is ready for Reset.
type Top struct {
	parts []Part
	k     int
	heap  []Entry // once full, the worst comes first
	least int32
	// held has the score of each entry whose section has other rows.
	held map[sectionKey]int32
}

// Reset starts a ranking in which nothing below least counts.
func (t *Top) Reset(parts []Part, k int, least int32) {
	t.parts, t.k, t.heap, t.least = parts, k, t.heap[:0], least
	clear(t.held)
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
	part := &t.parts[e.Part]
	if e.Score < t.least || !part.Admits(e.Row) {
		return
	}
	key, shared := t.key(e)
	if shared {
		if score, ok := t.held[key]; ok {
			if e.Score >= score {
				t.improve(key, e)
			}
			return
		}
	}
	if len(t.heap) < t.k {
		if t.heap = append(t.heap, e); len(t.heap) == t.k {
			for i := t.k/2 - 1; i >= 0; i-- {
				t.sink(i)
			}
		}
	} else {
		if !t.worse(t.heap[0], e) {
			return
		}
		if len(t.held) > 0 {
			out, _ := t.key(t.heap[0])
			delete(t.held, out)
		}
		t.heap[0] = e
		t.sink(0)
	}
	if shared {
		if t.held == nil {
			t.held = map[sectionKey]int32{}
		}
		t.held[key] = e.Score
	}
	if len(t.heap) == t.k {
		t.Raise(t.heap[0].Score)
	}
}

// key returns an entry's section if that has other rows.
func (t *Top) key(e Entry) (key sectionKey, shared bool) {
	part := &t.parts[e.Part]
	if !part.RowsShareSections() {
		return sectionKey{part: -1}, false
	}
	section := part.SectionOf(e.Row)
	from, to := part.SectionRows(section)
	return sectionKey{e.Part, section}, to-from > 1
}

// improve replaces the row of a section that is held already. Of two rows with
// one score, the earlier stands for the section.
func (t *Top) improve(key sectionKey, e Entry) {
	from, to := t.parts[e.Part].SectionRows(key.section)
	for i := len(t.heap) - 1; i >= 0; i-- {
		old := t.heap[i]
		if old.Part != e.Part || int(old.Row) < from || int(old.Row) >= to {
			continue
		}
		if e.Score > old.Score || e.Row < old.Row {
			t.heap[i], t.held[key] = e, e.Score
			if len(t.heap) == t.k {
				t.sink(i)
				t.Raise(t.heap[0].Score)
			}
		}
		return
	}
}

func (t *Top) sink(i int) {
	heap, e := t.heap, t.heap[i]
	for {
		child := 2*i + 1
		if child >= len(heap) {
			break
		}
		if child+1 < len(heap) && t.worse(heap[child+1], heap[child]) {
			child++
		}
		if !t.worse(heap[child], e) {
			break
		}
		heap[i], i = heap[child], child
	}
	heap[i] = e
}

func (t *Top) worse(a, b Entry) bool {
	return a.Score < b.Score || a.Score == b.Score && compareIDs(t.parts, a, b) > 0
}

// Sorted ends the ranking and returns it, best first, valid until Reset.
func (t *Top) Sorted() []Entry {
	slices.SortFunc(t.heap, func(a, b Entry) int {
		switch {
		case a.Score > b.Score:
			return -1
		case a.Score < b.Score:
			return 1
		}
		return compareIDs(t.parts, a, b)
	})
	t.parts = nil
	return t.heap
}

func compareIDs(parts []Part, a, b Entry) int {
	x, y := parts[a.Part].Segment, parts[b.Part].Segment
	sectionA, sectionB := x.SectionOf(a.Row), y.SectionOf(b.Row)
	if c := bytes.Compare(x.IDBytes(x.SourceOf(sectionA)), y.IDBytes(y.SourceOf(sectionB))); c != 0 {
		return c
	}
	return bytes.Compare(x.SectionID(sectionA), y.SectionID(sectionB))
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
