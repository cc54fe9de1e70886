package vector

import (
	"math"
	"math/bits"
	"slices"

	"searchd/core/internal/corrupt"
	"searchd/core/internal/ivf"
	"searchd/core/internal/rank"
	"searchd/internal/kernel"
)

const (
	// A row's bound is this many deviations above its estimate, at effort 1.
	baseDeviations = 1.9
	// rounding covers float32's error in an estimate, so that ties are scored.
	rounding = 1e-5
	// runBatches is how many batches are scanned under one threshold.
	runBatches = 16
	// fetchRows is how many rows are fetched from memory side by side.
	fetchRows = 8
)

// A shortlist holds the rows whose upper bounds reach the threshold, which is the
// lowest score among the hits so far. Rows whose estimates reach it too are scored at
// once. That raises the threshold, which then rules out most of the rest.
type shortlist struct {
	deviations float32
	candidates queue
	// fetching has those that are on their way from memory, while the next codes are scanned.
	fetching []item
	// scored has the rows that reached the threshold at the time they were scored.
	scored []item
	// seen has a bit for each row of each leaf. seenWords are those to clear.
	seen      []uint64
	seenWords []int
	slots     [runBatches * kernel.BatchSlots]uint16
}

func (s *Searcher) startShortlist(effort float64) {
	s.deviations = float32(max(0.5, baseDeviations+0.5*math.Log2(effort)))
	for _, word := range s.seenWords {
		s.seen[word] = 0
	}
	s.candidates, s.scored, s.seenWords = s.candidates[:0], s.scored[:0], s.seenWords[:0]
	s.fetching = s.fetching[:0]
	words := 0
	for i := range s.leaves {
		if p := &s.leaves[i]; p.index != nil {
			p.firstWord, words = words, words+p.Rows()/64+1
		}
	}
	if len(s.seen) < words {
		s.seen = make([]uint64, words+words/8)
	}
}

// scanList shortlists the rows of a list. next is the one to prefetch.
func (s *Searcher) scanList(list item, next []byte, found int32) {
	p := &s.leaves[list.leaf]
	size, margin := p.index.BatchSize(), s.deviations*s.deviation(list)
	var room [runBatches]float32
	for batches := p.ListBriefly(int(list.at), &s.listScratch); len(batches) > 0; {
		peaks := room[:min(runBatches, len(batches)/size)]
		run, ahead := batches[:len(peaks)*size], next
		batches = batches[len(run):]
		if len(batches) > 0 {
			ahead = batches
		}
		kernel.ScanCodes(s.values, peaks, run, ahead, &s.table, margin, list.dot+rounding)
		s.scoreFetched()
		if s.top.Least() == Least && len(peaks) > 1 {
			// The best of each batch set a first threshold, which spares the queue the rest.
			// Erasure may have left one with no row.
			s.shortlistRun(list.leaf, run, len(peaks), max(slices.Min(peaks[:len(peaks)-1]), s.least()), margin, found)
		}
		s.shortlistRun(list.leaf, run, len(peaks), s.least(), margin, found)
	}
}

// shortlistRun takes the rows just scanned whose bounds reach least.
func (s *Searcher) shortlistRun(leaf int32, run []byte, batches int, least, margin float32, found int32) {
	p, size := &s.leaves[leaf], len(run)/batches
	for _, at := range s.admittedSlots(p, run, batches, least) {
		batch, slot := batchAndSlot(run, size, at)
		row, bound := ivf.Row(batch, slot), s.values[at]
		switch candidate := (item{bound, leaf, int32(row), bound - margin*batch.Scale(slot), found}); {
		case s.markSeen(p, row):
			s.candidates.push(candidate)
		case s.rehearsal != nil: // The real search may have passed over it in its other list.
			candidate.found = seenBefore
			s.candidates.push(candidate)
		}
	}
	s.rescore(byEstimate)
}

// admittedSlots returns those of a run whose bounds reach least, and whose rows may be returned.
// Which those are is hard to predict, so it has few branches.
func (s *Searcher) admittedSlots(p *leaf, run []byte, batches int, least float32) []uint16 {
	var masks [runBatches]uint32
	kernel.Reaching(masks[:batches], s.values, least)
	n := 0
	for i := 0; i < batches; i += 2 {
		for mask := uint64(masks[i]) | uint64(masks[i+1])<<kernel.BatchSlots; mask != 0; mask &= mask - 1 {
			s.slots[n] = uint16(i*kernel.BatchSlots + bits.TrailingZeros64(mask))
			n++
		}
	}
	if p.AdmitsAll() {
		return s.slots[:n]
	}
	kept, size := 0, len(run)/batches
	for _, at := range s.slots[:n] {
		row := ivf.Row(batchAndSlot(run, size, at))
		if word := int(row / 64); word < len(p.admittedBits) {
			s.slots[kept] = at
			kept += int(p.admittedBits[word] >> (row % 64) & 1)
		}
	}
	return s.slots[:kept]
}

// batchAndSlot finds a slot, counted from the start of a run whose batches have size bytes each.
func batchAndSlot(run []byte, size int, at uint16) (kernel.Batch, int) {
	return run[int(at)/kernel.BatchSlots*size:][:size], int(at) % kernel.BatchSlots
}

// markSeen reports whether a row has not been a candidate yet, and marks it.
func (s *Searcher) markSeen(p *leaf, row uint32) bool {
	if int(row) >= p.Rows() {
		corrupt.Fail("the vector index names a row that the segment lacks")
	}
	word, bit := p.firstWord+int(row/64), uint64(1)<<(row%64)
	was := s.seen[word]
	s.seen[word] |= bit
	if was == 0 {
		s.seenWords = append(s.seenWords, word)
	}
	return was&bit == 0
}

// A rescoreRule says which candidates to score.
type rescoreRule bool

const (
	byEstimate rescoreRule = false // while their estimates reach the threshold
	byBound    rescoreRule = true  // while their bounds do
)

// rescore may leave the last few rows to scoreFetched, unless it goes byBound.
func (s *Searcher) rescore(c rescoreRule) {
	for {
		s.scoreFetched()
		least := s.least()
		for len(s.fetching) < fetchRows && len(s.candidates) > 0 {
			if best := &s.candidates[0]; best.key < least || c == byEstimate && best.dot < least {
				break
			}
			row := s.candidates.pop()
			s.leaves[row.leaf].PrefetchVector(int(row.at))
			s.fetching = append(s.fetching, row)
		}
		if s.cold && s.rehearsal == nil {
			s.fetchVectors(s.fetching, least)
		}
		if len(s.fetching) < fetchRows {
			break
		}
	}
	if c == byBound || s.top.Least() == Least {
		s.scoreFetched()
	}
}

func (s *Searcher) scoreFetched() {
	least := s.least()
	for _, row := range s.fetching {
		var cosine [1]float32 // It has the same bits as the exact scan's.
		if s.rehearsal == nil {
			s.leaves[row.leaf].Dots(cosine[:], s.query, int(row.at), &s.vectorScratch)
		} else {
			cosine[0] = s.rehearseCosine(row)
		}
		row.key = cosine[0]
		if row.key >= least {
			s.offer(rank.Entry{Score: rank.FromFloat(row.key), Leaf: row.leaf, Row: uint32(row.at)})
			s.scored = append(s.scored, row)
		}
	}
	s.fetching = s.fetching[:0]
}
