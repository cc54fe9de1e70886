package ivf

import (
	"context"
	"math"
	"slices"

	"searchd/core/internal/corrupt"
	"searchd/internal/kernel"
)

// A Removal takes rows out of an index, and leaves every list where it is and as long as it was.
// A list that was the home of such a row gets its centroid and its codes anew, since a mean and
// its other members would give the vector back. Any other list only loses the slot.
type Removal struct {
	*builder
	batchesOf func(list int) []byte
	removed   func(row uint32) bool

	data  Bytes
	index Index
	// changed is in the order of the lists.
	changed []changedList
}

type changedList struct {
	number int
	// lostHome says that the list is made anew, of what remains.
	lostHome bool
	remains  list
}

// Remove finds the lists that have a removed row. It and the Removal run as Build does.
func Remove(ctx context.Context, old *Index, batchesOf func(list int) []byte, removed func(row uint32) bool, v Vectors, workers int, yield func()) *Removal {
	r := &Removal{builder: newBuilder(ctx, v, workers, yield), batchesOf: batchesOf, removed: removed}
	r.data, r.index = blank(old.dimensions, old.starts)
	copy(r.index.directions, old.directions)
	copy(r.index.lengths, old.lengths)
	var remains list
	for number := 0; number < old.Lists() && ctx.Err() == nil; number++ {
		if yield != nil {
			yield()
		}
		switch lostHome, lostAny := r.sift(number, &remains); {
		case lostHome && len(remains.home) == 0: // With no centroid, the spilled rows are left to their homes.
			r.changed = append(r.changed, changedList{number, true, list{}})
		case lostHome:
			r.changed = append(r.changed, changedList{number, true, list{slices.Clone(remains.home), slices.Clone(remains.spilled)}})
		case lostAny:
			r.changed = append(r.changed, changedList{number: number})
		}
	}
	r.err = ctx.Err()
	return r
}

// sift sets remains to the rows that a list keeps.
func (r *Removal) sift(number int, remains *list) (lostHome, lostAny bool) {
	remains.home, remains.spilled = remains.home[:0], remains.spilled[:0]
	for batch := range slices.Chunk(r.batchesOf(number), r.index.batchSize) {
		for slot := range kernel.BatchSlots {
			stored, row := kernel.Batch(batch).Row(slot), Row(batch, slot)
			switch {
			case stored == kernel.NoRow:
			case int(row) >= r.Rows:
				corrupt.Fail("the vector index names a row that the segment lacks")
			case r.removed(row):
				lostHome, lostAny = lostHome || stored == row, true
			case stored == row:
				remains.home = append(remains.home, stored)
			default:
				remains.spilled = append(remains.spilled, stored)
			}
		}
	}
	return lostHome, lostAny
}

// within returns the changed lists that overlap a range of the Lists.
func (r *Removal) within(from, to int) []changedList {
	first, _ := slices.BinarySearchFunc(r.changed, from, func(c changedList, from int) int {
		_, end := r.index.Span(c.number)
		return end - 1 - from
	})
	end, _ := slices.BinarySearchFunc(r.changed, to, func(c changedList, to int) int {
		start, _ := r.index.Span(c.number)
		return start - to
	})
	return r.changed[first:max(first, end)]
}

// Changes reports whether a range of the Lists changes.
func (r *Removal) Changes(from, to int) bool { return len(r.within(from, to)) > 0 }

// EachNeeded visits the rows whose vectors Patch reads for a range.
func (r *Removal) EachNeeded(from, to int, visit func(row uint32)) {
	for _, c := range r.within(from, to) {
		for _, row := range slices.Concat(c.remains.home, c.remains.spilled) {
			visit(row &^ spillBit)
		}
	}
}

// Patch changes a copy of the Lists from an offset on.
func (r *Removal) Patch(data []byte, from int) {
	changed := r.within(from, from+len(data))
	r.each(len(changed), func(w *worker, i int) {
		c := &changed[i]
		start, end := r.index.Span(c.number)
		batches := make([]byte, end-start)
		if c.lostHome {
			w.fill(&r.index, c.number, c.remains, batches, r.At)
		} else {
			copy(batches, r.batchesOf(c.number))
			r.clearSlots(batches)
		}
		copy(data[max(start-from, 0):], batches[max(from-start, 0):])
	})
}

func (r *Removal) clearSlots(batches []byte) {
	noCode := make([]byte, widthOf(r.Dimensions)/8)
	for batch := range slices.Chunk(batches, r.index.batchSize) {
		for slot := range kernel.BatchSlots {
			if kernel.Batch(batch).Row(slot) != kernel.NoRow && r.removed(Row(batch, slot)) {
				kernel.Batch(batch).Set(slot, noCode, 0, float32(math.Inf(-1)), kernel.NoRow)
			}
		}
	}
}

// Finish returns the new index but for its Lists, once all of their changes have been patched.
func (r *Removal) Finish() (Bytes, error) {
	r.workers[0].fillDirectory(&r.index)
	return r.data, r.err
}
