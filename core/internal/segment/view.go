package segment

import (
	"iter"
	"slices"
	"sort"
	"strings"
	"sync"

	"github.com/RoaringBitmap/roaring/v2"

	"searchd/core/internal/postings"
	"searchd/core/internal/sparse"
	"searchd/internal/kernel"
)

// A View is a segment as one ref sees it: without its dead sources. It is
// immutable, and holds no reference of its own to the segment.
type View struct {
	*Segment
	dead     *roaring.Bitmap
	deadRows *roaring.Bitmap
	anyDead  bool // among the rows
	live     Counts
	owed     int64 // among the live rows
	// postings is nil unless a dead row still has some.
	postings *postingCounts
	// liveBits is nil unless a row is dead.
	liveBits func() []uint64
}

// postingCounts remembers how many postings of each term are live.
type postingCounts struct {
	mu   sync.RWMutex
	live map[string]int
	// deadRows returns the dead rows that have not been erased.
	deadRows func() *roaring.Bitmap
}

// keptTerms bounds the terms whose live counts a view remembers.
const keptTerms = 4096

// NewView takes the ordinals of the dead sources, or nil. Erased ones are dead anyway. With
// none of either, and no vector owed, it reads nothing.
func NewView(s *Segment, dead *roaring.Bitmap) *View {
	erased := s.erased()
	v := &View{Segment: s, dead: erased.sources, deadRows: erased.rows, live: s.counts, owed: s.countOwed(0, s.Rows())}
	v.live.Sources -= int64(v.dead.GetCardinality())
	v.live.Chunks -= int64(v.deadRows.GetCardinality())
	v.noteDeadRows()
	if dead == nil || dead.IsEmpty() {
		return v
	}
	return v.Without(roaring.AndNot(dead, v.dead).ToArray())
}

func (v *View) noteDeadRows() {
	dead, erased := v.deadRows, v.erased().rows
	v.anyDead = !dead.IsEmpty()
	if rows := uint64(v.Rows()); v.anyDead {
		v.liveBits = sync.OnceValue(func() []uint64 { return roaring.Flip(dead, 0, rows).ToDense() })
	}
	if dead.GetCardinality() > erased.GetCardinality() {
		v.postings = &postingCounts{deadRows: sync.OnceValue(func() *roaring.Bitmap { return roaring.AndNot(dead, erased) })}
	}
}

// Waiting is Segment.Waiting for a view. One that is hydrated never waits, and is returned as it is.
func (v *View) Waiting(wait sparse.Wait) *View {
	if v.Hydrated() {
		return v
	}
	next := *v
	next.Segment = v.Segment.Waiting(wait)
	return &next
}

// Without returns a view in which these sources are dead too.
func (v *View) Without(sources []uint32) *View {
	next := &View{Segment: v.Segment, dead: v.dead.Clone(), deadRows: v.deadRows.Clone(), live: v.live, owed: v.owed}
	for _, source := range sources {
		from, to := v.SourceRows(source)
		if !next.dead.CheckedAdd(source) {
			continue
		}
		next.live.Sources--
		next.live.Chunks -= int64(to - from)
		next.owed -= v.countOwed(from, to)
		next.deadRows.AddRange(uint64(from), uint64(to))
		for row := from; row < to; row++ {
			v.addWords(&next.live, row, -1)
		}
	}
	next.noteDeadRows()
	return next
}

// Only returns a view for one search, in which no rows are live but these, which must
// be live in v. It still counts and finds v's sources.
func (v *View) Only(rows *roaring.Bitmap) *View {
	next := &View{Segment: v.Segment, dead: v.dead, deadRows: roaring.Flip(rows, 0, uint64(v.counts.Chunks)), live: v.live}
	next.noteDeadRows()
	next.live.Chunks = int64(rows.GetCardinality())
	// It adds up the shorter list.
	sign := int64(1)
	if 2*next.live.Chunks > v.live.Chunks {
		sign, rows = -1, roaring.AndNot(next.deadRows, v.deadRows)
	} else {
		clear(next.live.Words[:])
	}
	rows.Iterate(func(row uint32) bool {
		v.addWords(&next.live, int(row), sign)
		return true
	})
	return next
}

// Dead returns the ordinals of the dead sources. The caller must not change it.
func (v *View) Dead() *roaring.Bitmap { return v.dead }

// DeadRows returns the dead sources' rows. The caller must not change it.
func (v *View) DeadRows() *roaring.Bitmap { return v.deadRows }

// Live returns the totals of the live sources.
func (v *View) Live() Counts { return v.live }

// IsLive reports whether a row's source is live.
func (v *View) IsLive(row uint32) bool { return !v.anyDead || !v.deadRows.Contains(row) }

// HasDeadRows reports whether any row is not live.
func (v *View) HasDeadRows() bool { return v.anyDead }

// LiveBits has a bit for each live row, and may end early. It is for a view that HasDeadRows.
func (v *View) LiveBits() []uint64 { return v.liveBits() }

// firstID returns the first place in the order by id that is not below id.
func (s *Segment) firstID(id string) int {
	c := s.ids()
	return sort.Search(c.sorted.Len(), func(i int) bool { return string(c.ids.At(int(c.sorted.At(i)))) >= id })
}

// Find returns the ordinal of the live source with this id.
func (v *View) Find(id string) (source uint32, ok bool) {
	source, ok = v.find(id)
	return source, ok && !v.dead.Contains(source)
}

// Holds reports whether a source, dead or not, has the id.
func (v *View) Holds(id string) bool {
	_, ok := v.find(id)
	return ok
}

func (s *Segment) find(id string) (source uint32, ok bool) {
	if !s.mayHave(id) {
		return 0, false
	}
	c := s.ids()
	n := c.sorted.Len()
	// Bulk loads often come in order, and then miss every earlier segment at once.
	if n == 0 || string(c.ids.At(int(c.sorted.At(n-1)))) < id {
		return 0, false
	}
	source = uint32(c.sorted.At(s.firstID(id)))
	return source, string(s.IDBytes(source)) == id
}

// SourcesBetween appends the sources, dead or not, whose ids are in [from, to).
func (v *View) SourcesBetween(dst []uint32, from, to string) []uint32 {
	sorted := &v.ids().sorted
	for i, end := v.firstID(from), v.firstID(to); i < end; i++ {
		dst = append(dst, uint32(sorted.At(i)))
	}
	return dst
}

// ByID yields the live sources whose ids are above after, in bytewise order.
func (v *View) ByID(after string) iter.Seq[uint32] {
	return func(yield func(uint32) bool) {
		sorted := &v.ids().sorted
		for i := v.firstID(after + "\x00"); i < sorted.Len(); i++ {
			if source := uint32(sorted.At(i)); !v.dead.Contains(source) && !yield(source) {
				return
			}
		}
	}
}

// ByVersion yields the live sources written at version from or later, by
// version and then id. It leaves out the patched ones, which their patches stand for.
func (v *View) ByVersion(from uint64) iter.Seq[uint32] { return v.ByVersionAfter(from, "") }

// ByVersionAfter is ByVersion from just after the given version and id.
func (v *View) ByVersionAfter(version uint64, id string) iter.Seq[uint32] {
	return func(yield func(uint32) bool) {
		sorted := v.byVersion()
		i := sort.Search(len(sorted), func(i int) bool {
			source := sorted[i]
			own := v.storedVersion(source)
			return own > version || own == version && string(v.IDBytes(source)) > id
		})
		patched := v.Patched()
		for _, source := range sorted[i:] {
			if !v.dead.Contains(source) && !patched.Contains(source) && !yield(source) {
				return
			}
		}
	}
}

// NewestFirst yields the live sources, from the last stored version to the first.
func (v *View) NewestFirst(yield func(uint32) bool) {
	for _, source := range slices.Backward(v.byVersion()) {
		if !v.dead.Contains(source) && !yield(source) {
			return
		}
	}
}

// LivePostings returns how many postings of a term's list are in live rows.
func (v *View) LivePostings(term string, list *postings.List) int {
	counts := v.postings
	if counts == nil || list.Count == 0 {
		return list.Count
	}
	counts.mu.RLock()
	n, ok := counts.live[term]
	counts.mu.RUnlock()
	if ok {
		return n
	}
	n = list.Count - postingsIn(list, counts.deadRows())
	counts.mu.Lock()
	defer counts.mu.Unlock()
	if counts.live == nil || len(counts.live) >= keptTerms {
		counts.live = map[string]int{}
	}
	counts.live[strings.Clone(term)] = n
	return n
}

// postingsIn decodes only the blocks that a dead row falls in.
func postingsIn(list *postings.List, deadRows *roaring.Bitmap) int {
	var block postings.Block
	var rows kernel.Rows
	dead, n := deadRows.Iterator(), 0
	for i := 0; dead.HasNext(); i++ {
		i = list.Seek(i, dead.PeekNext())
		if i >= list.Blocks() {
			break
		}
		block.Load(list, i)
		block.Rows(&rows)
		for _, row := range rows[:block.N] {
			if dead.HasNext() && dead.PeekNext() < row {
				dead.AdvanceIfNeeded(row)
			}
			if dead.HasNext() && dead.PeekNext() == row {
				n++
			}
		}
	}
	return n
}
