package lexical

import (
	"slices"

	"searchd/core/internal/postings"
	"searchd/internal/kernel"
)

// How far a cursor's block has been decoded.
const (
	blockUnread = iota
	blockLoaded
	blockHasRows
	blockHasScores
)

// A cursor moves forward through one word's list, and decodes no more of a
// block than it is asked for.
type cursor struct {
	list     *postings.List
	last     []uint32 // each block's last row
	scoring  kernel.BM25
	weights  postings.Weights
	lengths  []float32
	ceiling  postings.Ceiling
	required bool

	// bound is the most that the word adds in the current window, and rest the
	// sum of that and the bounds of the words that are looked up after it.
	bound, rest int32
	essential   bool

	// For a nearWalk: the term's group, what is added to each of its scores, and a
	// row that its next posting is not below.
	head  int
	floor int32
	ahead uint32
	// reach is the last row of the block that blockBound is for, or 0.
	reach      uint32
	blockBound int32

	index, state int
	at           int // the postings before it are behind the walk
	block        postings.Block
	fields       []kernel.Field

	onlyLast    [1]uint32
	onlyCeiling int32
	fieldSpace  [postings.Fields]kernel.Field
	rows        kernel.Rows
	scores      [kernel.BlockSize]int32
}

func (c *cursor) open(list *postings.List, scoring kernel.BM25, weights postings.Weights, lengths []float32) {
	c.list, c.last, c.scoring, c.weights, c.lengths = list, list.Last, scoring, weights, lengths
	c.index, c.state, c.at, c.essential = 0, blockUnread, 0, true
	if list.Last == nil {
		// A list of one block stores no last row and no floors.
		c.decode(blockHasRows)
		c.onlyLast[0], c.onlyCeiling = c.rows[c.block.N-1], c.limit()
		c.last = c.onlyLast[:]
	}
}

// limit is above any score of the word.
func (c *cursor) limit() int32 {
	const rounding = 1 + 1e-5
	return int32(c.scoring.Weight*rounding) + 1
}

// tightenOnlyCeiling scores a list of one block. That waits for the length of each row, which a
// required word is spared: most of its rows will lack another.
func (c *cursor) tightenOnlyCeiling() {
	c.decode(blockHasScores)
	c.onlyCeiling = slices.Max(c.scores[:c.block.N])
}

func (c *cursor) close() { c.list, c.lengths, c.block = nil, nil, postings.Block{} }

func (c *cursor) done() bool { return c.index >= len(c.last) }

func (c *cursor) moveTo(index int) { c.index, c.state, c.at = index, blockUnread, 0 }

// seek moves to the first block that ends at row or later, if there is one.
func (c *cursor) seek(row uint32) bool {
	if !c.done() && c.last[c.index] < row {
		c.moveTo(c.list.Seek(c.index+1, row))
	}
	return !c.done()
}

// earliest returns a row that the word's next posting, from row on, is not
// below. The cursor has been moved to row.
func (c *cursor) earliest(row uint32) uint32 {
	if c.state < blockHasRows {
		c.decode(blockLoaded)
		return max(row, c.block.First)
	}
	c.at = c.firstFrom(row)
	return c.rows[c.at]
}

// firstFrom returns the index of the first decoded row that is at least row.
func (c *cursor) firstFrom(row uint32) int {
	if c.rows[c.at] >= row {
		return c.at
	}
	return c.rows.Rank(row)
}

func (c *cursor) decode(state int) {
	if c.state == blockUnread {
		c.block.Load(c.list, c.index)
		c.fields = c.fieldSpace[:0]
		for f, field := range c.block.Fields() {
			if field.Width != 0 {
				field.Weight = c.weights[f]
				c.fields = append(c.fields, field)
			}
		}
	}
	if c.state < blockHasRows && state >= blockHasRows {
		c.block.Rows(&c.rows)
	}
	if c.state < blockHasScores && state >= blockHasScores {
		kernel.ScoreBlock(c.scores[:], &c.rows, c.block.N, c.block.Data, c.fields, c.lengths, c.scoring)
	}
	c.state = max(c.state, state)
}

func (c *cursor) blockCeiling(index int) int32 {
	if c.list.Last == nil {
		return c.onlyCeiling
	}
	return c.ceiling.Of(c.list, index)
}

// boundWithin returns the most that the word adds to a row in [from, to).
func (c *cursor) boundWithin(from, to uint32) int32 {
	if c.state >= blockHasRows && c.earliest(from) >= to {
		return 0
	}
	if c.last[c.index] >= to-1 || c.index == len(c.last)-1 {
		return c.blockCeiling(c.index)
	}
	return c.ceiling.Over(c.list, c.index, min(c.list.Seek(c.index, to-1)+1, len(c.last)))
}

// next returns the word's next postings in [from, to), from one block whose
// ceiling is at least least. It returns none when the window has no more. The
// scores mean something only if state is blockHasScores.
func (c *cursor) next(from, to uint32, least int32, state int) (rows []uint32, scores []int32) {
	for !c.done() {
		if c.state >= blockHasRows && c.at == c.block.N {
			c.moveTo(c.index + 1)
			continue
		}
		last := c.last[c.index]
		if c.blockCeiling(c.index) < least {
			if last >= to {
				break
			}
			c.moveTo(c.index + 1)
			if last == to-1 {
				break
			}
			continue
		}
		if c.earliest(from) >= to {
			break
		}
		c.decode(state)
		start, end := c.firstFrom(from), c.block.N
		if last >= to {
			end = c.rows.Rank(to)
		}
		c.at = end
		return c.rows[start:end], c.scores[start:end]
	}
	return nil, nil
}

const (
	// manyFound is the number of postings from which scoring their whole block
	// is faster than scoring each.
	manyFound = 10
	// fewWanted is the number of rows up to which looking each up in a bitset
	// is faster than decoding it.
	fewWanted = 6
)

// add adds the word's score to each of the ascending rows that has it. If the
// word is required, the other rows get the score missingRequired. A block is passed over
// if it cannot lift any of its rows to least.
func (c *cursor) add(rows []uint32, scores []int32, least int32, pairs *kernel.Rows) {
	var offset int32
	if c.required {
		offset = missingRequired
		for i := range scores {
			scores[i] += missingRequired
		}
	}
	give := func(i int, score int32) {
		if score > 0 {
			scores[i] += score - offset
		}
	}
	c.list.Prefetch(c.index, rows)
	for i := 0; i < len(rows) && c.seek(rows[i]); {
		last := c.last[c.index]
		if c.state == blockUnread && least > 1 {
			need := least - c.blockCeiling(c.index) + offset
			for i < len(rows) && rows[i] <= last && scores[i] < need {
				i++
			}
			if i == len(rows) || rows[i] > last {
				continue
			}
		}
		c.decode(blockLoaded)
		if c.state == blockLoaded && c.block.IsBitset() && (i+fewWanted >= len(rows) || rows[i+fewWanted] > last) {
			for ; i < len(rows) && rows[i] <= last; i++ {
				if at := c.block.Find(rows[i]); at >= 0 {
					give(i, c.scoreOne(at, rows[i]))
				}
			}
			continue
		}
		c.decode(blockHasRows)
		seen, found := kernel.Match(pairs, &c.rows, rows[i:], last)
		if found >= manyFound {
			c.decode(blockHasScores)
		}
		for _, pair := range pairs[:found] {
			at := int(pair % kernel.BlockSize)
			score := c.scores[at]
			if c.state < blockHasScores {
				score = c.scoreOne(at, c.rows[at])
			}
			give(i+int(pair/kernel.BlockSize), score)
		}
		i += seen
	}
}

// missingRequired pulls a score below zero, where no threshold keeps it.
const missingRequired = -1 << 30

func (c *cursor) scoreOne(at int, row uint32) int32 {
	return c.scoring.Score(kernel.Frequency(c.block.Data, c.fields, at), c.length(row))
}

// length gives a row past the end the last length, as kernel.ScoreBlock does.
func (c *cursor) length(row uint32) float32 { return c.lengths[min(int(row), len(c.lengths)-1)] }
