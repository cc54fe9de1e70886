package vector

import (
	"math"

	"searchd/core/internal/corrupt"
	"searchd/core/internal/ivf"
	"searchd/core/internal/rank"
	"searchd/simd"
)

var (
	// A row's bound is this many deviations above its estimate, at effort 1.
	baseDeviations = 1.9
)

const (
	// rounding covers float32's error in an estimate, so that ties are scored.
	rounding = 1e-5
	// runBatches are scanned under one threshold.
	runBatches = 16
	// fetchRows are fetched from memory side by side.
	fetchRows = 8
)

// A shortlist holds the rows whose bounds could win. Those that are likely to
// are scored soon, to raise the threshold, which then rules out most of the rest.
type shortlist struct {
	deviations float32
	candidates queue
	// finds are the scored rows that reached the threshold of their time.
	finds []item
}

func (s *Searcher) startShortlist(effort float64) {
	s.deviations = float32(max(0.5, baseDeviations+0.5*math.Log2(effort)))
	s.candidates, s.finds = s.candidates[:0], s.finds[:0]
}

// scanList shortlists the rows of a list. next is the one to prefetch.
func (s *Searcher) scanList(list item, next []byte, found int32) {
	p := &s.parts[list.part]
	size, margin := p.index.BatchSize(), s.deviations*ivf.Deviation(&s.table, list.key)
	var room [runBatches]float32
	for batches := p.index.List(int(list.at)); len(batches) > 0; {
		peaks := room[:min(runBatches, len(batches)/size)]
		run, ahead := batches[:len(peaks)*size], next
		if batches = batches[len(run):]; len(batches) > 0 {
			ahead = batches
		}
		simd.ScanCodes(s.values, peaks, run, ahead, &s.table, margin, list.dot+rounding)
		least := s.least()
		for i, peak := range peaks {
			if peak < least {
				continue
			}
			batch := simd.Batch(run[i*size:][:size])
			for slot, bound := range s.values[i*simd.BatchSlots:][:simd.BatchSlots] {
				if bound >= least && p.admits(batch.Row(slot)) {
					s.candidates.push(item{bound, list.part, int32(batch.Row(slot)), bound - margin*batch.Scale(slot), found})
				}
			}
		}
		s.rescore(likely)
	}
}

// A chance says which candidates to score.
type chance bool

const (
	likely   chance = false // while their estimates reach the threshold
	possible chance = true  // while their bounds do
)

func (s *Searcher) rescore(c chance) {
	for {
		var rows [fetchRows]item
		var vectors [fetchRows][]float32
		n, least := 0, s.least()
		for ; n < fetchRows && len(s.candidates) > 0; n++ {
			if best := &s.candidates[0]; best.key < least || c == likely && best.dot < least {
				break
			}
			rows[n] = s.candidates.pop()
			p, row := &s.parts[rows[n].part], int(rows[n].at)
			if row < 0 || row >= p.Rows() {
				corrupt.Fail("the vector index names a row that the segment lacks")
			}
			vectors[n] = p.Vectors(row, row+1)
			simd.Prefetch(vectors[n])
		}
		for i, row := range rows[:n] {
			if row.key = s.dot(vectors[i]); row.key >= least {
				s.top.Offer(rank.Entry{Score: rank.FromFloat(row.key), Part: row.part, Row: uint32(row.at)})
				s.finds = append(s.finds, row)
			}
		}
		if n < fetchRows {
			return
		}
	}
}
