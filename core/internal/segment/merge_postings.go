package segment

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"slices"
	"sync"

	"searchd/core/internal/packed"
	"searchd/core/internal/postings"
	"searchd/internal/kernel"
)

// piecesPerWorker keeps the postings that wait to be written a small share of all.
const piecesPerWorker = 64

func mergePostings(b *builder) {
	b.scratch, b.buf = nil, nil // This region takes the longest, and needs neither.
	in, t := b.live, b.startPostings()
	if workers := b.params.Workers; workers > 1 && len(in.views) > 0 {
		in.mergeInPieces(t, in.movedRows(), b.lengths, workers)
		return
	}
	mergeTerms(in.views, in.movedRows(), termRange{}, t.Writer, in.step, func(term, list []byte, count int) bool {
		t.addTerm(term, list, count)
		return b.w.err == nil
	})
}

// movedRows gives each view's rows their new numbers, and dead ones kernel.NoRow.
func (in *liveInput) movedRows() [][]uint32 {
	moved, next := make([][]uint32, len(in.views)), uint32(0)
	for i, v := range in.views {
		moved[i] = make([]uint32, v.Rows())
		for row := range moved[i] {
			moved[i][row] = kernel.NoRow
			if v.IsLive(uint32(row)) {
				moved[i][row] = next
			}
			if in.keepsNumbers || moved[i][row] != kernel.NoRow {
				next++
			}
		}
	}
	return moved
}

// A termRange holds the terms from one up to another, where "" is no limit.
type termRange struct{ from, before string }

// splitTerms divides the terms into about n ranges of equal work.
func (in *liveInput) splitTerms(n int) []termRange {
	largest := slices.MaxFunc(in.views, func(a, b *View) int { return a.regions[tagPostings].size - b.regions[tagPostings].size })
	ranges, start := []termRange{{}}, 0
	var terms Terms
	for terms.Reset(largest.Segment); terms.Next(); {
		if terms.offset-start > largest.regions[tagPostings].size/n {
			term := string(terms.Term())
			ranges[len(ranges)-1].before = term
			ranges, start = append(ranges, termRange{from: term}), terms.offset
		}
	}
	return ranges
}

// mergeInPieces merges ranges of terms side by side, and writes them in order.
func (in *liveInput) mergeInPieces(t *termsWriter, moved [][]uint32, lengths []float32, workers int) {
	type piece struct {
		sync.WaitGroup
		data []byte // each term, its list and its count
		err  error
	}
	var queue []*piece
	drain := func(keep int) {
		for ; len(queue) > keep; queue = slices.Delete(queue, 0, 1) {
			queue[0].Wait()
			in.w.fail(queue[0].err)
			for r := packed.Reader(queue[0].data); len(r) > 0 && in.w.err == nil; in.step() {
				t.addTerm(r.Bytes(), r.Bytes(), r.Count(MaxChunks))
			}
		}
	}
	for _, terms := range in.splitTerms(workers * piecesPerWorker) {
		drain(workers)
		if in.stopped() {
			break
		}
		p, w := new(piece), postings.NewWriter(in.w.bounds, lengths)
		queue = append(queue, p)
		p.Go(func() {
			p.err = Guard(func() error {
				mergeTerms(in.views, moved, terms, w, func() {}, func(term, list []byte, count int) bool {
					p.data = binary.AppendUvarint(packed.AppendString(packed.AppendString(p.data, term), list), uint64(count))
					return true
				})
				return nil
			})
		})
	}
	drain(0)
}

// A termCursor is a place in one view's dictionary.
type termCursor struct {
	Terms
	index  int
	prefix uint64 // of the current term
}

// mergeTerms emits, in order, each term of a range that has live postings,
// until emit returns false.
func mergeTerms(views []*View, moved [][]uint32, terms termRange, w *postings.Writer, step func(), emit func(term, list []byte, count int) bool) {
	var inputs []*termCursor // by current term, then index, with the least last
	insert := func(in *termCursor) {
		if terms.before != "" && string(in.Term()) >= terms.before {
			return
		}
		in.prefix = prefixOf(in.Term())
		at, _ := slices.BinarySearchFunc(inputs, in, func(a, b *termCursor) int {
			if a.prefix != b.prefix {
				return cmp.Compare(b.prefix, a.prefix)
			}
			return cmp.Or(bytes.Compare(b.Term(), a.Term()), b.index-a.index)
		})
		inputs = slices.Insert(inputs, at, in)
	}
	for i, v := range views {
		in := &termCursor{index: i}
		in.Reset(v.Segment)
		if in.Seek(terms.from) {
			insert(in)
		}
	}

	var term []byte
	var list postings.List
	var copier postings.Copier
	for len(inputs) > 0 {
		term = append(term[:0], inputs[len(inputs)-1].Term()...)
		for len(inputs) > 0 && bytes.Equal(inputs[len(inputs)-1].Term(), term) {
			in := inputs[len(inputs)-1]
			inputs = inputs[:len(inputs)-1]
			list = in.List()
			for i := range list.Blocks() {
				step()
				copier.Copy(w, &list, i, moved[in.index])
			}
			if in.Next() {
				insert(in)
			}
		}
		if merged, count := w.Finish(); count > 0 && !emit(term, merged, count) {
			return
		}
	}
}
