package lexical

import (
	"slices"

	"searchd/core/internal/postings"
	"searchd/core/internal/rank"
	"searchd/internal/kernel"
)

// A Share is what one word of a query adds to a row's score.
type Share struct {
	Term string
	// Typed is the word that a near term stands in for.
	Typed      string
	IDF, Score float64
	// Counts is how often each field has the term, before weights.
	Counts [postings.Fields]int
	// Named has the counts of the searchable fields that have any. The caller knows their names.
	Named map[string]int `json:",omitzero"`
}

// Explain returns the share of each of the prepared query's words in an entry's
// score. It uses the arithmetic of Search, so the shares add up.
func (s *Searcher) Explain(e rank.Entry) []Share {
	shares := make([]Share, len(s.query.Words))
	for i, word := range s.query.Words {
		score, counts := s.lookUpWord(i, e)
		shares[i] = Share{Term: word.Term, Typed: word.Typed, IDF: s.idf[i], Score: s.Score(score), Counts: counts}
	}
	if s.near {
		return s.bestOfGroups(shares)
	}
	return shares
}

// lookUpWord returns what word i scores in an entry's row, and its count in each field.
func (s *Searcher) lookUpWord(i int, e rank.Entry) (score int32, counts [postings.Fields]int) {
	list, c := &s.lists[int(e.Leaf)*len(s.query.Words)+i], &s.thresholdSeeder.cursor
	if list.Count == 0 || s.idf[i] == 0 {
		return 0, counts
	}
	defer c.close()
	c.open(list, s.scoring[i], s.weights, s.leaves[e.Leaf].Lengths(s.weights))
	if score, counts = c.lookUp(e.Row); s.near && score > 0 {
		score += s.shares[i].floor
	}
	return score, counts
}

// bestOfGroups keeps, of each word and its near terms, the one that scored.
func (s *Searcher) bestOfGroups(shares []Share) []Share {
	best := shares[:0]
	for i, share := range shares {
		if s.shares[i].head == i {
			best = append(best, share)
		} else if last := &best[len(best)-1]; share.Score > last.Score {
			*last = share
		}
	}
	return slices.DeleteFunc(best, func(share Share) bool { return share.Term == "" })
}

// lookUp returns a row's score and its count in each field, or zeros.
func (c *cursor) lookUp(row uint32) (score int32, counts [postings.Fields]int) {
	if !c.seek(row) {
		return 0, counts
	}
	c.decode(blockHasRows)
	at := c.firstFrom(row)
	if c.rows[at] != row {
		return 0, counts
	}
	for f, field := range c.block.Fields() {
		field.Weight = 1
		if field.Width != 0 {
			counts[f] = int(kernel.Frequency(c.block.Data, []kernel.Field{field}, at))
		}
	}
	return c.scoreOne(at, row), counts
}
