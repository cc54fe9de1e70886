package lexical

import (
	"slices"

	"searchd/core/internal/rank"
	"searchd/internal/kernel"
)

// A thresholdSeeder gives the threshold a head start. A walk that starts from nothing
// scores every posting of the common words until it has met k good rows, and
// those may all lie at the end of the segment.
type thresholdSeeder struct {
	top    rank.Top
	cursor cursor
	blocks []uint64 // ceiling above index
	floors [kernel.BlockSize]float64
}

// seedThreshold scores the best blocks of one rare word. A row's score from that word
// alone is at most its whole score, so the k-th of those is a safe threshold. It does nothing
// if the word cannot score above known.
func (s *Searcher) seedThreshold(top *rank.Top, known int32) {
	if s.required || len(s.phrases) > 0 || s.leaf.Allowed != nil {
		return
	}
	var word *cursor
	postings := 0
	for _, c := range s.words {
		postings += c.list.Count
		if c.list.Count >= top.K() && (word == nil || c.scoring.Weight > word.scoring.Weight) {
			word = c
		}
	}
	if word == nil {
		return
	}
	budget := min(2+top.K()/8, len(word.last))
	if postings < 8*budget*kernel.BlockSize || int32(word.scoring.Weight)+word.floor <= known {
		return
	}

	p := &s.thresholdSeeder
	p.blocks = p.blocks[:0]
	for i := range word.last {
		block := uint64(word.blockCeiling(i))<<32 | uint64(i)
		if len(p.blocks) == budget {
			if block < p.blocks[0] {
				continue
			}
			p.blocks = slices.Delete(p.blocks, 0, 1)
		}
		at, _ := slices.BinarySearch(p.blocks, block)
		p.blocks = slices.Insert(p.blocks, at, block)
	}
	c := &p.cursor
	c.open(word.list, word.scoring, word.weights, word.lengths)
	p.top.Group = top.Group
	p.top.Reset(s.leaves, top.K(), top.Least())
	for _, block := range slices.Backward(p.blocks) {
		c.moveTo(int(uint32(block)))
		c.decode(blockHasScores)
		if s.leaf.Boost != nil {
			s.leaf.Boost.Floors(p.floors[:], c.rows[:c.block.N])
		}
		for i, score := range c.scores[:c.block.N] {
			sure := score + word.floor
			if s.leaf.Boost != nil {
				sure = rank.Boosted(sure, p.floors[i])
			}
			if score > 0 && sure > p.top.Least() {
				p.top.Offer(rank.Entry{Score: sure, Leaf: s.index, Row: c.rows[i]})
			}
		}
	}
	top.Raise(p.top.Least())
	p.top.Reset(nil, 0, 0)
	c.close()
}
