package vector

import (
	"context"
	"math"
	"slices"

	"searchd/core/internal/ivf"
	"searchd/internal/kernel"
)

const (
	// Probing goes on for this many times the lists that it took to find the hits.
	patience = 2
	// The lists that wait measured are these, and half as many as were probed.
	lookahead = 12
)

// leastProbes is how many lists are probed beyond what patience asks. A hit lies
// further down the order among more lists, when more are wanted, and when a
// smaller share of the rows passes. Under ten hits are weak evidence to stop on.
// The factor suits short queries, which lie further from any list than chunks do.
func leastProbes(lists, k int, share float64) float64 {
	return 0.75 * math.Sqrt(float64(lists)) * math.Sqrt(max(float64(k)/10, 10/float64(k))/share)
}

// lists yields the lists of all leaves, nearest first. Codes give a rough order,
// and the lists at its front are measured to give the true one.
type lists struct {
	// estimates has a slot for each list, or -Inf once it is measured. A leaf's
	// begin at its entry in firsts.
	estimates []float32
	firsts    []int
	// rough has the batches of estimates, by their highest.
	rough    queue
	measured queue
}

var never = float32(math.Inf(-1))

// probe scans lists until those that it scanned last show that more would find
// too little.
func (s *Searcher) probe(ctx context.Context, effort float64) {
	total, share := s.estimateLists()
	if total == 0 {
		return
	}
	scale := math.Pow(effort, 0.75)
	floor := scale * leastProbes(total, s.top.K(), share)
	for probed, goal := 0, int(floor)+1; ctx.Err() == nil; {
		s.measureAhead(lookahead + probed/2)
		if len(s.measured) == 0 {
			return
		}
		list := s.measured.pop()
		var next []byte
		if len(s.measured) > 0 {
			next = s.leaves[s.measured[0].leaf].index.List(int(s.measured[0].at))
		}
		probed++
		s.scanList(list, next, int32(probed))
		if probed < goal || s.top.Least() == Least {
			continue
		}
		enough := func() bool {
			goal = int(floor + scale*patience*float64(s.lastFind()))
			return probed >= goal
		}
		if enough() {
			if s.rescore(possible); enough() {
				return
			}
		}
	}
}

// lastFind returns how many lists it took to find all but a twentieth of the hits.
func (s *Searcher) lastFind() int32 {
	least := s.least()
	s.finds = slices.DeleteFunc(s.finds, func(it item) bool { return it.key < least })
	slices.SortFunc(s.finds, func(a, b item) int { return int(a.found - b.found) })
	if at := len(s.finds) - 1 - s.top.K()/20; at >= 0 {
		return s.finds[at].found
	}
	return 0
}

// estimateLists returns the number of lists, and the share of their rows that
// may be returned.
func (s *Searcher) estimateLists() (total int, share float64) {
	s.estimates, s.firsts, s.rough, s.measured = s.estimates[:0], s.firsts[:0], s.rough[:0], s.measured[:0]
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
				s.rough.push(item{key: peak, leaf: int32(i), at: first})
				first += kernel.BatchSlots
			}
			directory = directory[len(peaks)*size:]
		}
	}
	return total, float64(admitted) / float64(rows)
}

// measureAhead measures lists until n of them wait, or none is left.
func (s *Searcher) measureAhead(n int) {
	for len(s.measured) < n && len(s.rough) > 0 {
		var taken [fetchRows]item
		count := 0
		for count < len(taken) && len(s.rough) > 0 {
			batch := s.rough[0]
			index := s.leaves[batch.leaf].index
			slots := s.estimates[s.firsts[batch.leaf]+int(batch.at):][:min(kernel.BatchSlots, index.Lists()-int(batch.at))]
			at, next := highestTwo(slots)
			slots[at] = never
			if batch.key = slots[next]; batch.key == never {
				s.rough.pop()
			} else {
				s.rough.replaceFirst(batch)
			}
			taken[count] = item{leaf: batch.leaf, at: batch.at + int32(at)}
			kernel.Prefetch(index.Direction(int(taken[count].at)))
			count++
		}
		for _, list := range taken[:count] {
			s.measured.push(s.measure(list.leaf, int(list.at)))
		}
	}
}

// highestTwo returns the places of the two highest of a batch's estimates, or of the
// only one twice. Each carries its place in its lowest bits, so that no branch is needed.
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
