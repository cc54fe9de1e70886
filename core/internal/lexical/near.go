package lexical

import (
	"math"
	"slices"

	"searchd/internal/kernel"
)

// nearShare is the most that a near term scores, and synonymShare the most that a synonym does,
// as a share of what their word can.
const nearShare, synonymShare = 0.25, 0.75

// weighNear sets the weights of a query that has near terms.
// A word and its near terms make a group, of which a row scores the best.
//
//   - Near terms share the lowest idf in the group, so that a rare misspelling
//     in the text does not win. Each further step of distance halves the weight.
//   - Synonyms share the lowest idf among them and the word, for the same reason.
//   - If any live chunk has the word itself or a synonym, other near terms get only
//     nearShare, and those get that limit on top of their scores. So they outrank
//     the others in any chunk, however long.
func (s *Searcher) weighNear() {
	words := s.query.Words
	s.shares = slices.Grow(s.shares[:0], len(words))[:len(words)]
	for head, end := 0, 0; head < len(words); head = end {
		end = s.query.GroupEnd(head)
		s.weighGroup(head, end)
	}
}

func (s *Searcher) weighGroup(head, end int) {
	words := s.query.Words
	lowest, lowestEqual, nearest := math.Inf(1), math.Inf(1), math.MaxInt
	for i := head; i < end; i++ {
		switch {
		case s.idf[i] == 0:
			continue
		case i == head || words[i].Synonym:
			lowestEqual = min(lowestEqual, s.idf[i])
		default:
			nearest = min(nearest, words[i].Distance)
		}
		lowest = min(lowest, s.idf[i])
	}
	times, hasEqual := words[head].Times, !math.IsInf(lowestEqual, 1)
	own := share{head: head}
	if hasEqual { // A word that no chunk has still sets the scale for its synonyms.
		own.weight = times * max(s.idf[head], lowestEqual)
	}
	if nearest < math.MaxInt {
		own.bonus = times * lowest
		if hasEqual {
			own.bonus *= nearShare
		}
	}
	s.shares[head] = own
	for i := head + 1; i < end; i++ {
		switch {
		case s.idf[i] == 0:
			s.shares[i] = share{head: head}
		case words[i].Synonym:
			s.idf[i], s.shares[i] = lowestEqual, share{head: head, weight: times * lowestEqual * synonymShare, bonus: own.bonus}
		default:
			s.idf[i], s.shares[i] = lowest, share{head: head, weight: math.Ldexp(own.bonus, nearest-words[i].Distance)}
		}
	}
}

// A share is what a term can add to a score, before scaling.
type share struct {
	head          int // the word whose group it is in
	weight, bonus float64
	floor         int32 // the bonus, scaled
}

// prepareNear replaces the scale and weights that Prepare gave.
func (s *Searcher) prepareNear(k1 float64) {
	s.weighNear()
	var total float64
	for i, share := range s.shares {
		if share.head == i {
			total += share.weight + share.bonus
		}
	}
	s.unit = total * (k1 + 1) / totalScore
	for i := range s.shares {
		share := &s.shares[i]
		s.scoring[i].Weight = float32(share.weight / total * totalScore)
		if share.bonus > 0 {
			const rounding = 1 + 1e-5
			share.floor = int32(share.bonus/total*totalScore*rounding) + 1
		}
	}
}

// A group is the cursors of one word and its near terms.
type group struct {
	terms       []*cursor
	postings    int64
	bound, rest int32 // as a cursor's
	// most is what it can add to any row, and ahead a row that its next posting is not below.
	most  int32
	ahead uint32
}

// A nearWalk is the walk for a query with near terms. It is MAXSCORE as in walk,
// over groups in place of words. Required words are checked as phrases are.
type nearWalk struct {
	near   bool
	shares []share // by word
	groups []group
	// best has a group's score so far: by row while collecting, and otherwise by
	// candidate. It is all zero between uses.
	best    *[window]int32
	touched []uint32
}

func (s *Searcher) walkGroups(top collector) {
	if s.best == nil {
		s.best = new([window]int32)
	}
	s.groups = s.groups[:0]
	for i, c := range s.words {
		if i == 0 || c.head != s.words[i-1].head {
			s.groups = append(s.groups, group{terms: s.words[i:i]})
		}
		g := &s.groups[len(s.groups)-1]
		g.terms, g.postings = g.terms[:len(g.terms)+1], g.postings+int64(c.list.Count)
		g.most = max(g.most, c.limit()+c.floor)
		c.required, c.ahead, c.reach = false, 0, 0
	}
	if s.fewAllowed() {
		s.walkAllowed(top)
		return
	}
	for from := uint32(0); s.pace.goesOn(len(s.words)); {
		if allowed := s.leaf.Allowed; allowed != nil {
			next := allowed.NextValue(from)
			if next < 0 {
				return
			}
			from = uint32(next)
		}
		to, least := from+window, leastIn(top, from, from+window)
		others := s.partitionGroups(from, to, least)
		if others < len(s.groups) {
			s.collectGroups(from, to, others, least)
			if others > 0 {
				s.dropUnboosted(s.groups[others-1].rest)
			}
			s.prefilter()
			for i := others - 1; i >= 0 && s.found.n > 0; i-- {
				s.addGroup(&s.groups[i], least)
			}
			s.offer(top)
		}
		from = s.nextWindow(to, top)
		if from == kernel.NoRow {
			return
		}
	}
}

// nextWindow returns where the window after one that ends at to begins, or kernel.NoRow. If the groups
// that were in the last cannot make a hit among themselves, that is at the next posting of another.
func (s *Searcher) nextWindow(to uint32, top collector) uint32 {
	next, present := uint32(kernel.NoRow), int64(0)
	for i := range s.groups {
		if g := &s.groups[i]; g.ahead < to {
			present += int64(g.most)
		} else {
			next = min(next, g.ahead)
		}
	}
	if present > 0 && (s.boosted != nil || present >= int64(top.Least())) {
		return to
	}
	return next
}

// partitionGroups is partition for groups.
func (s *Searcher) partitionGroups(from, to uint32, least int32) (others int) {
	for i := range s.groups {
		g := &s.groups[i]
		g.bound, g.ahead = 0, kernel.NoRow
		for _, c := range g.terms {
			c.bound = 0
			if c.ahead < to {
				if c.reach >= to && c.state < blockHasRows {
					c.bound = c.blockBound
				} else {
					c.enterWindow(from, to)
				}
				g.bound = max(g.bound, c.bound)
			}
			g.ahead = min(g.ahead, c.ahead)
		}
		for j := i; j > 0 && int64(s.groups[j].bound)*s.groups[j-1].postings < int64(s.groups[j-1].bound)*s.groups[j].postings; j-- {
			s.groups[j], s.groups[j-1] = s.groups[j-1], s.groups[j]
		}
	}
	var sum int32
	for i := range s.groups {
		sum += s.groups[i].bound
		s.groups[i].rest = sum
		if sum < least {
			others++
		}
	}
	return others
}

// enterWindow moves to a window, and sets ahead and bound.
func (c *cursor) enterWindow(from, to uint32) {
	if !c.seek(from) {
		c.ahead = kernel.NoRow
		return
	}
	c.ahead = from
	if c.state >= blockHasRows {
		c.ahead = c.earliest(from)
	}
	if last := c.last[c.index]; c.ahead < to && last < to {
		c.bound = c.boundWithin(from, to) + c.floor
	} else if c.ahead < to {
		if c.reach != last {
			c.reach, c.blockBound = last, c.blockCeiling(c.index)+c.floor
		}
		c.bound = c.blockBound
	}
}

// collectGroups finds the candidates among the essential groups' postings. A
// block is passed over if no row can win with its term as the group's best.
func (s *Searcher) collectGroups(from, to uint32, others int, least int32) {
	total, need := s.groups[len(s.groups)-1].rest, least
	if others > 0 {
		need -= s.groups[others-1].rest
	}
	sums, best, touched := s.sums, s.best, s.touched[:0]
	for i := others; i < len(s.groups); i++ {
		g := &s.groups[i]
		wanted, first := least-(total-g.bound), len(touched)
		alone := len(g.terms) == 1 && g.terms[0].floor == 0
		for _, c := range g.terms {
			for c.bound >= max(wanted, 1) {
				rows, scores := s.scoredPostings(c, from, to, least, total-g.bound+c.floor)
				if rows == nil {
					break
				}
				touched = append(touched, rows...)
				if alone {
					addSums(sums, from, rows, scores)
					continue
				}
				scores, floor := scores[:len(rows)], c.floor
				for j, row := range rows {
					at, score := (row-from)%window, scores[j]
					score = max(score+floor&(-score>>31), best[at]) // no floor under a score of 0
					sums[at] += score - best[at]
					best[at] = score
				}
			}
		}
		for j := first; j < len(touched) && !alone; j++ {
			best[(touched[j]-from)%window] = 0
		}
	}
	s.touched = touched
	s.drainTouched(from, max(need, 1))
}

// fewTouched is the number of postings up to which sorting their rows is faster
// than scanning the window.
const fewTouched = 48

// drainTouched makes candidates of the rows whose sums reach need, and zeroes the sums.
func (s *Searcher) drainTouched(from uint32, need int32) {
	f := s.found
	if len(s.touched) > fewTouched {
		f.n = kernel.Drain(f.rows[:], f.scores[:], s.sums[:], from, need)
		return
	}
	rows := f.rows[:0]
	for _, row := range s.touched {
		if sum := &s.sums[(row-from)%window]; *sum >= need {
			rows, *sum = append(rows, row), -*sum // so that it is taken once
		} else {
			*sum = min(*sum, 0)
		}
	}
	slices.Sort(rows)
	for i, row := range rows {
		sum := &s.sums[(row-from)%window]
		f.scores[i], *sum = -*sum, 0
	}
	f.n = len(rows)
}

// addGroup adds a group's scores, and keeps the candidates that can still win.
func (s *Searcher) addGroup(g *group, least int32) {
	f := s.found
	least = max(least-(g.rest-g.bound), 1)
	rows, scores, with, best := f.rows[:f.n], f.scores[:f.n], s.spare.scores[:f.n], s.best[:f.n]
	highest := slices.Max(scores)
	for _, c := range g.terms {
		if c.bound == 0 || highest+c.bound < least {
			continue
		}
		copy(with, scores)
		c.add(rows, with, least-c.floor, &s.pairs)
		for i, score := range scores {
			if with[i] > score {
				best[i] = max(best[i], with[i]-score+c.floor)
			}
		}
	}
	for i := range scores {
		scores[i] += best[i]
	}
	clear(best)
	f.n = kernel.Keep(f.rows[:], f.scores[:], f.n, least)
}
