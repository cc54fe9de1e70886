package lexical

import (
	"context"

	"searchd/core/internal/rank"
	"searchd/internal/kernel"
)

// window is the number of rows whose sums fit one flat array in the first-level cache.
const window = 4096

// candidates are ascending rows with their scores so far.
type candidates struct {
	n      int
	rows   [window + kernel.Slack]uint32
	scores [window + kernel.Slack]int32
}

// A walk is block-max MAXSCORE over one leaf. In each window of rows:
//
//  1. Every word gets a bound from its blocks.
//  2. Words whose bounds together stay below the threshold cannot make a hit by
//     themselves. The others are essential, and their postings are the candidates.
//     If words are required, the rarest of them is the only essential one.
//  3. The other words are looked up for the candidates, the weightiest first,
//     and before each the candidates that can no longer win are dropped.
type walk struct {
	leaf     *rank.Leaf
	index    int32
	words    []*cursor // those that are not essential come first
	required bool
	// late is a second cursor on the rarest of several required words. Where that
	// word's score would rule out little, it is added only after the intersection.
	late    cursor
	hasLate bool

	found, spare *candidates
	sums         *[window]int32
	pairs        kernel.Rows

	// boosted is nil unless the rows go to a booster.
	boosted *booster
	bounds  []float64 // for dropUnboosted
	sifted  sifted
}

// A collector takes the rows that score at least Least, which never falls within a window.
type collector interface {
	Least() int32
	Offer(rank.Entry)
}

// run offers top the rows of the leaf that is open.
func (s *Searcher) run(ctx context.Context, top collector) error {
	s.makeCandidates()
	s.boosted, _ = top.(*booster)
	s.pace = pace{ctx: ctx, err: ctx.Err()}
	if s.near {
		s.walkGroups(top)
	} else {
		s.walkWords(top)
	}
	return s.pace.err
}

func (w *walk) makeCandidates() {
	if w.found == nil {
		w.found, w.spare, w.sums = new(candidates), new(candidates), new([window]int32)
	}
}

func (s *Searcher) walkWords(top collector) {
	s.hasLate = false
	if s.required {
		s.orderRequired()
	}
	for from := uint32(0); s.pace.goesOn(len(s.words)); {
		from = s.advance(from)
		if from == kernel.NoRow {
			return
		}
		to := s.windowEnd(from)
		least := leastIn(top, from, to)
		others := s.partition(from, to, least)
		if others < len(s.words) {
			to = min(to, s.windowEnd(from))
			lead := s.words[len(s.words)-1]
			if s.hasLate && least-(lead.rest-lead.bound) < lead.bound/4 {
				s.intersect(from, to, least)
			} else {
				s.collect(from, to, others, least)
				if others > 0 {
					s.dropUnboosted(s.words[others-1].rest)
				}
				s.prefilter()
				s.complete(others, least)
			}
			s.offer(top)
		}
		from = to
	}
}

// advance moves every word to the first row, from row on, that may match, and
// drops the words that have run out. It returns that row, or kernel.NoRow.
func (w *walk) advance(row uint32) uint32 {
	if allowed := w.leaf.Allowed; allowed != nil {
		next := allowed.NextValue(row)
		if next < 0 {
			return kernel.NoRow
		}
		row = uint32(next)
	}
	if w.required {
		for i := len(w.words) - 1; i >= 0 && w.words[i].required; i-- {
			if !w.words[i].seek(row) {
				return kernel.NoRow
			}
			row = w.words[i].earliest(row)
		}
	}
	left := 0
	for _, c := range w.words {
		if c.seek(row) {
			w.words[left] = c
			left++
		} else if c.required {
			return kernel.NoRow
		}
	}
	w.words = w.words[:left]
	if left == 0 {
		return kernel.NoRow
	}
	w.words[left-1].essential = true
	return row
}

// fewToMerge is the number of essential words up to which sparse postings are
// merged as lists, which spares scanning an array of sums that is nearly empty.
const fewToMerge = window / kernel.BlockSize

// windowEnd returns the end of a window: its usual size, or, where the essential
// words are sparse, as far as all their current blocks reach.
func (w *walk) windowEnd(from uint32) uint32 {
	if end := w.longWindowEnd(from); end != 0 {
		return end
	}
	reach, essential := uint32(kernel.NoRow), 0
	for _, c := range w.words {
		if c.essential {
			reach = min(reach, c.last[c.index]+1)
			essential++
		}
	}
	if essential > fewToMerge || essential > 1 && int(reach-from) < window*essential {
		return from + window
	}
	return max(reach, from+window)
}

// orderRequired puts the required words last, and the rarest at the very end.
func (w *walk) orderRequired() {
	w.sort(func(a, b *cursor) bool {
		if a.required != b.required {
			return b.required
		}
		return a.list.Count > b.list.Count
	})
	for _, c := range w.words {
		c.essential = false
	}
	if n := len(w.words); n > 1 && w.words[n-2].required {
		lead := w.words[n-1]
		w.late.open(lead.list, lead.scoring, lead.weights, lead.lengths)
		w.late.ceiling, w.late.required, w.hasLate = lead.ceiling, true, true
	}
}

// intersect takes all the rarest word's rows in a window as candidates, and
// scores that word last.
func (s *Searcher) intersect(from, to uint32, least int32) {
	f, others := s.found, len(s.words)-1
	lead := s.words[others]
	for f.n = 0; ; {
		rows, _ := lead.next(from, to, least-(lead.rest-lead.bound), blockHasRows)
		if rows == nil {
			break
		}
		f.n += copy(f.rows[f.n:], rows)
	}
	clear(f.scores[:f.n])
	s.prefilter()
	s.complete(others, least-lead.bound)
	s.add(&s.late, least)
}

// sort is by insertion, since the order changes little from window to window.
func (w *walk) sort(before func(a, b *cursor) bool) {
	for i := 1; i < len(w.words); i++ {
		for j := i; j > 0 && before(w.words[j], w.words[j-1]); j-- {
			w.words[j], w.words[j-1] = w.words[j-1], w.words[j]
		}
	}
}

// partition bounds the words in a window, and returns how many are not
// essential. If that is all of them, nothing in the window can win.
func (w *walk) partition(from, to uint32, least int32) (others int) {
	for _, c := range w.words {
		c.bound = c.boundWithin(from, to)
	}
	if !w.required {
		// Spare the words that have the most postings for the least score.
		w.sort(func(a, b *cursor) bool {
			return int64(a.bound)*int64(b.list.Count) < int64(b.bound)*int64(a.list.Count)
		})
	}
	var sum int32
	for _, c := range w.words {
		sum += c.bound
		c.rest = sum
		if sum < least {
			others++
		}
	}
	if w.required && others < len(w.words) {
		others = len(w.words) - 1
	}
	for i, c := range w.words {
		c.essential = i >= others
	}
	return others
}

// collect finds the candidates among the essential words' postings.
func (w *walk) collect(from, to uint32, others int, least int32) {
	essential, total := w.words[others:], w.words[len(w.words)-1].rest
	need := least
	if others > 0 {
		need -= w.words[others-1].rest
	}
	need = max(need, 1)
	f := w.found
	f.n = 0
	summed := len(essential) > 1 && to-from <= window
	for _, c := range essential {
		for {
			rows, scores := w.scoredPostings(c, from, to, least, total-c.bound)
			if rows == nil {
				break
			}
			switch {
			case summed:
				addSums(w.sums, from, rows, scores)
			case len(essential) == 1:
				copy(f.rows[f.n:], rows)
				copy(f.scores[f.n:], scores)
				f.n += kernel.Keep(f.rows[f.n:], f.scores[f.n:], len(rows), need)
			default:
				w.spare.merge(w.found, rows, scores)
				w.found, w.spare = w.spare, w.found
				w.spare.n = 0
			}
		}
	}
	f = w.found
	if summed {
		f.n = kernel.Drain(f.rows[:], f.scores[:], w.sums[:], from, need)
	} else if len(essential) > 1 {
		f.n = kernel.Keep(f.rows[:], f.scores[:], f.n, need)
	}
}

func addSums(sums *[window]int32, from uint32, rows []uint32, scores []int32) {
	scores = scores[:len(rows)]
	for i, row := range rows {
		sums[(row-from)%window] += scores[i]
	}
}

// merge sets c to the union of a and some postings, adding the scores of equal rows.
func (c *candidates) merge(a *candidates, rows []uint32, scores []int32) {
	i, j, n := 0, 0, 0
	for ; i < a.n && j < len(rows); n++ {
		x, y := a.rows[i], rows[j]
		// Rows are below 2^31, so each sign bit is a comparison without a branch.
		takeX, takeY := ^(int32(y-x) >> 31), ^(int32(x-y) >> 31)
		c.rows[n], c.scores[n] = min(x, y), a.scores[i]&takeX+scores[j]&takeY
		i, j = i-int(takeX), j-int(takeY)
	}
	copy(c.scores[n:], a.scores[i:a.n])
	n += copy(c.rows[n:], a.rows[i:a.n])
	copy(c.scores[n:], scores[j:])
	c.n = n + copy(c.rows[n:], rows[j:])
}

// complete adds the other words' scores to the candidates.
func (w *walk) complete(others int, least int32) {
	f := w.found
	for i := others - 1; i >= 0 && f.n > 0; i-- {
		c := w.words[i]
		if c.bound == 0 && !c.required {
			continue
		}
		w.add(c, least-(c.rest-c.bound))
	}
}

// add adds one word's scores, and keeps the candidates that then reach least.
func (w *walk) add(c *cursor, least int32) {
	if f := w.found; f.n > 0 {
		least = max(least, 1)
		c.add(f.rows[:f.n], f.scores[:f.n], least, &w.pairs)
		f.n = kernel.Keep(f.rows[:], f.scores[:], f.n, least)
	}
}

func (s *Searcher) offer(top collector) {
	if visit, ok := top.(Visitor); ok {
		s.visitFound(visit)
		return
	}
	s.dropUnboosted(0)
	f, least := s.found, top.Least()
	for i, score := range f.scores[:f.n] {
		if score >= least && (len(s.phrases) == 0 || s.passesPhrases(f.rows[i])) {
			top.Offer(rank.Entry{Score: score, Leaf: s.index, Row: f.rows[i]})
			least = top.Least()
		}
	}
}
