package vector

import (
	"context"
	"math"
	"slices"

	"searchd/core/internal/ivf"
	"searchd/internal/kernel"
)

const (
	// A search scans this many times the lists that it took to find its hits.
	scanFactor = 2
	// This many lists, and half as many as have been scanned, are measured in advance.
	lookahead = 12
	// So many lists come before the flat indexes, of whose many rows their threshold then spares most.
	listsBeforeFlat = 3
	// The context is looked at once in so many lists, since that reads the clock.
	listsPerLook = 8
)

// minLists is how many lists are scanned besides those that scanFactor asks for. A hit
// lies further down the order when there are more lists, when more hits are wanted,
// and when a smaller share of the rows passes the filter. Fewer than ten hits also
// need more lists, since they are weak evidence that the search can stop.
// The factor suits short queries, which lie further from any list than chunks do.
func minLists(lists, k int, share float64) float64 {
	return 0.75 * math.Sqrt(float64(lists)) * math.Sqrt(max(float64(k)/10, 10/float64(k))/share)
}

// lists yields the lists of all leaves, nearest first. Codes give a rough order,
// and the lists at its front are then measured, by scoring their centroids exactly.
type lists struct {
	// estimates has a slot for each list, or -Inf once it is measured. A leaf's
	// begin at its entry in firsts.
	estimates []float32
	firsts    []int
	// estimated has the batches of estimates, by their highest.
	estimated queue
	measured  queue
}

// taken replaces the estimate of a list that has been measured.
var taken = float32(math.Inf(-1))

// scanNearestLists scans lists until the latest ones have found so little that more
// are unlikely to change the hits.
func (s *Searcher) scanNearestLists(ctx context.Context, effort float64) {
	total, share := s.estimateLists()
	if total == 0 {
		return
	}
	scale := math.Pow(effort, 0.75)
	floor := scale * minLists(total, s.top.K(), share)
	for scanned, goal := 0, int(floor)+1; scanned%listsPerLook != 0 || ctx.Err() == nil; {
		list, ok := s.nextList(scanned)
		scanned++
		if !ok || s.cold && !s.fetchList(list, scanned) {
			return
		}
		var next []byte
		if len(s.measured) > 0 {
			next = s.leaves[s.measured[0].leaf].PeekList(int(s.measured[0].at))
		}
		s.scanList(list, next, int32(scanned))
		if scanned == min(listsBeforeFlat, int(floor)+1) {
			s.scanFlatIndexes(ctx)
		}
		if scanned < goal || s.top.Least() == Least {
			continue
		}
		if s.rehearsal != nil { // From here on the real search may stop, and score all that can win, after any list.
			s.rescore(byBound)
			continue
		}
		enough := func() bool {
			goal = int(floor + scale*scanFactor*float64(s.listsToFindHits()))
			return scanned >= goal
		}
		if enough() {
			s.rescore(byBound)
			if enough() {
				return
			}
		}
	}
}

// nextList returns the nearest list after those that have been scanned, if there is one.
func (s *Searcher) nextList(scanned int) (item, bool) {
	s.measureAhead(lookahead + scanned/2)
	if len(s.measured) == 0 {
		return item{}, false
	}
	return s.measured.pop(), true
}

// listsToFindHits returns how many lists it took to find all but a twentieth of the hits.
func (s *Searcher) listsToFindHits() int32 {
	least := s.least()
	s.scored = slices.DeleteFunc(s.scored, func(it item) bool { return it.key < least })
	slices.SortFunc(s.scored, func(a, b item) int { return int(a.found - b.found) })
	if at := len(s.scored) - 1 - s.top.K()/20; at >= 0 {
		return s.scored[at].found
	}
	return 0
}

// estimateLists returns the number of lists, and the share of their rows that
// may be returned.
func (s *Searcher) estimateLists() (total int, share float64) {
	s.estimates, s.firsts, s.estimated, s.measured = s.estimates[:0], s.firsts[:0], s.estimated[:0], s.measured[:0]
	rows, admitted := 1, 1
	for i, p := range s.leaves {
		s.firsts = append(s.firsts, len(s.estimates))
		if p.index == nil || p.index.Lists() < 2 {
			continue
		}
		total, rows, admitted = total+p.index.Lists(), rows+p.Rows(), admitted+p.admitted
		mean, size, first := s.measure(int32(i), p.index.Lists()), p.index.BatchSize(), int32(0)
		for directory := p.index.Directory(); len(directory) > 0; {
			peaks, from := s.values[:min(len(s.values), len(directory)/size)], len(s.estimates)
			s.estimates = slices.Grow(s.estimates, len(peaks)*kernel.BatchSlots)[:from+len(peaks)*kernel.BatchSlots]
			kernel.ScanCodes(s.estimates[from:], peaks, directory[:len(peaks)*size], nil, &s.table, s.deviation(mean), mean.dot)
			for _, peak := range peaks {
				s.estimated.push(item{key: peak, leaf: int32(i), at: first})
				first += kernel.BatchSlots
			}
			directory = directory[len(peaks)*size:]
		}
	}
	return total, float64(admitted) / float64(rows)
}

// measureAhead measures lists until n of them wait, or none is left.
func (s *Searcher) measureAhead(n int) {
	for len(s.measured) < n && len(s.estimated) > 0 {
		var chosen [fetchRows]item
		count := 0
		for count < len(chosen) && len(s.estimated) > 0 {
			batch := s.estimated[0]
			index := s.leaves[batch.leaf].index
			slots := s.estimates[s.firsts[batch.leaf]+int(batch.at):][:min(kernel.BatchSlots, index.Lists()-int(batch.at))]
			at, next := highestTwo(slots)
			slots[at] = taken
			batch.key = slots[next]
			if batch.key == taken {
				s.estimated.pop()
			} else {
				s.estimated.replaceFirst(batch)
			}
			chosen[count] = item{leaf: batch.leaf, at: batch.at + int32(at)}
			kernel.Prefetch(index.Direction(int(chosen[count].at)))
			count++
		}
		for _, list := range chosen[:count] {
			s.measured.push(s.measure(list.leaf, int(list.at)))
		}
	}
}

// highestTwo returns the places of the two highest of a batch's estimates, or of the
// only one twice. Each carries its place in its lowest bits, so that no branch is needed.
// Inlined, it would have branches after all, since an address depends on its result.
//
//go:noinline
func highestTwo(estimates []float32) (first, second int) {
	const places = kernel.BatchSlots - 1
	best, next := int32(math.MinInt32), int32(math.MinInt32)
	for i, estimate := range estimates {
		bits := int32(math.Float32bits(estimate))
		key := (bits^(bits>>31&math.MaxInt32))&^places | int32(i)
		best, next = max(best, key), max(next, min(best, key))
	}
	return int(best & places), int(next & places)
}

// measure returns a list with the cosine of its centroid as the key.
func (s *Searcher) measure(leaf int32, list int) item {
	index := s.leaves[leaf].index
	cosine := s.dot(index.Direction(list))
	return item{key: cosine, leaf: leaf, at: int32(list), dot: cosine * index.Length(list)}
}

func (s *Searcher) deviation(list item) float32 {
	return ivf.Deviation(&s.table, list.key, s.leaves[list.leaf].index.Length(int(list.at)))
}
