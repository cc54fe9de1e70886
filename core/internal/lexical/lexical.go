// Package lexical ranks chunks by BM25F:
//
//	score = Σ over the query's words  idf · (k1+1) · tf / (tf + k1·(1 − b + b·len/avg))
//	idf   = ln(1 + (N − n + 0.5)/(n + 0.5))
//
// tf and len are weighted sums over the fields; n, N and avg count live chunks.
//
// Scores depend on the live content alone. Each word's share is rounded up to
// an integer, on a scale set by the query's idfs, so the order of summing cannot
// matter; and pruning drops only rows that are proved to fall below the k-th
// section. It reads segments, and so runs under segment.Guard.
package lexical

import (
	"context"
	"math"
	"slices"
	"unsafe"

	"searchd/core/internal/postings"
	"searchd/core/internal/rank"
	"searchd/core/internal/searchable"
	"searchd/core/internal/segment"
	"searchd/internal/kernel"
)

// Params are the constants of BM25F.
type Params struct {
	Weights [postings.Fields]float64
	K1, B   float64
}

// A Word is one distinct term of a query.
type Word struct {
	Term string
	// Times is how often the query has it.
	Times float64
	// InPhrases is how many of those times are in a required phrase of several terms.
	InPhrases int
	// Required drops the chunks that lack it.
	Required bool
	// Distance is above zero for a near term: one that stands in for the last Word
	// before it that is not near. Typed is then the word that led to it.
	Distance int
	Typed    string
	// Synonym says that a near term means the same as its word, and is no mere guess at it.
	Synonym bool
	// Counted says that Narrow counts the rows that have the word or one of its near terms.
	Counted bool
	// Phrase, if set, has the postings to use in place of Term's. Such a word is never Required.
	Phrase *Located
}

// A Query is words, any of which make a match unless some are required.
type Query struct {
	Words []Word
	// Phrases must all occur. Their terms are among the required Words.
	Phrases []Phrase
	// Excluded must not occur.
	Excluded []Phrase
}

// GroupEnd returns the index after the last near term of a word.
func (q *Query) GroupEnd(head int) int {
	end := head + 1
	for end < len(q.Words) && q.Words[end].Distance > 0 {
		end++
	}
	return end
}

// A Searcher keeps its memory from one search to the next. Its zero value is
// ready for use by one goroutine.
type Searcher struct {
	query   *Query
	leaves  []rank.Leaf
	weights postings.Weights
	lists   []postings.List // by leaf, then word
	idf     []float64
	scoring []kernel.BM25
	unit    float64

	cursors         []cursor
	phrases         []phraseMatcher
	starts          []uint64 // for each candidate, where a phrase may start
	thresholdSeeder thresholdSeeder
	pace            pace
	narrower        narrower
	booster         booster
	walk
	nearWalk
}

// totalScore is the integer that a chunk would reach with every word at its
// limit. It leaves room for rounding up, and for adding two bounds.
const totalScore = 1 << 29

// Memory returns about what a Searcher takes for a query over so many leaves.
func Memory(q *Query, leaves int) int {
	bytes := len(q.Words) * (int(unsafe.Sizeof(cursor{})) + leaves*int(unsafe.Sizeof(postings.List{})))
	for _, phrases := range [][]Phrase{q.Phrases, q.Excluded} {
		for _, phrase := range phrases {
			bytes += 2 * len(phrase) * int(unsafe.Sizeof(positionCursor{})) // with its prefilters
		}
	}
	return bytes
}

// Prepare looks the query's words up and works out their weights.
func (s *Searcher) Prepare(leaves []rank.Leaf, q *Query, p Params) { s.PrepareAmong(leaves, q, p, nil) }

// Totals are all that a score needs to know of the chunks besides its own.
type Totals struct {
	// Live leaves out the words of pinned fields, whose numbers differ from scope to scope.
	// PinnedWords is their weighted sum.
	Live        segment.Counts
	PinnedWords float64 `json:",omitzero"`
	// Chunks is the number of live chunks that have each term.
	Chunks map[string]int
}

// AddLive takes in the counts of one scope, under that scope's weights.
func (t *Totals) AddLive(live segment.Counts, p Params) {
	for f := searchable.FirstPinned; f < postings.Fields; f++ {
		t.PinnedWords += float64(p.Weights[f] * float64(live.Words[f]))
		live.Words[f] = 0
	}
	t.Live = t.Live.Plus(live)
}

func (t *Totals) averageLength(p Params) float64 {
	if words := t.Live.WeightedWords(p.Weights) + t.PinnedWords; words > 0 {
		return words / float64(t.Live.Chunks)
	}
	return 1
}

// PrepareAmong is Prepare by the totals of a larger whole, unless those are nil. Scores
// under the same Totals are on the same scale.
func (s *Searcher) PrepareAmong(leaves []rank.Leaf, q *Query, p Params, whole *Totals) {
	s.query, s.leaves = q, leaves
	for f, w := range p.Weights {
		s.weights[f] = float32(w)
	}
	var live segment.Counts
	s.lists, s.idf = s.lists[:0], slices.Grow(s.idf[:0], len(q.Words))[:len(q.Words)]
	clear(s.idf)
	for _, leaf := range leaves {
		for i := range q.Words {
			leaf.PrefetchTerm(q.Words[i].Term)
		}
	}
	for index, leaf := range leaves {
		live = live.Plus(leaf.Live())
		for i, word := range q.Words {
			if word.Phrase != nil {
				s.lists, s.idf[i] = append(s.lists, word.Phrase.list(index)), float64(word.Phrase.Chunks)
				continue
			}
			s.lists = append(s.lists, leaf.Postings(word.Term))
			s.idf[i] += float64(leaf.LivePostings(word.Term, &s.lists[len(s.lists)-1]))
		}
	}
	if whole == nil {
		whole = &Totals{}
		whole.AddLive(live, p)
	} else {
		for i, word := range q.Words {
			s.idf[i] = float64(whole.Chunks[word.Term])
		}
	}

	live, average := whole.Live, whole.averageLength(p)

	var total float64
	for i, n := range s.idf {
		if n > 0 {
			s.idf[i] = math.Log1p((float64(live.Chunks) - n + 0.5) / (n + 0.5))
			total += float64(q.Words[i].Times * s.idf[i])
		}
	}
	s.unit = total * (p.K1 + 1) / totalScore
	s.scoring = s.scoring[:0]
	for i, word := range q.Words {
		s.scoring = append(s.scoring, kernel.BM25{
			Weight: float32(word.Times * s.idf[i] / total * totalScore),
			Base:   float32(max(p.K1*(1-p.B), 1e-20)), // so that tf = 0 is never 0/0
			Slope:  float32(p.K1 * p.B / average),
		})
	}
	s.near = slices.ContainsFunc(q.Words, func(w Word) bool { return w.Distance > 0 || w.Counted })
	if s.near {
		s.prepareNear(p.K1)
	}
}

// Importance returns word i's idf, which is zero if no live chunk has it, and
// less for a near term than for its word.
func (s *Searcher) Importance(i int) float64 {
	return math.Ldexp(s.idf[i], -s.query.Words[i].Distance)
}

// Score converts a rank.Entry's score to BM25F.
func (s *Searcher) Score(score int32) float64 { return float64(score) * s.unit }

// Search offers top every row that may belong in it. Top's least score must be
// at least 1. One threshold is carried from leaf to leaf. In a leaf with a boost, the scores
// that top gets are those of rank.Boosted.
func (s *Searcher) Search(ctx context.Context, top *rank.Top) error {
	for i := range s.leaves {
		if err := s.firstPass(ctx, i, top); err != nil {
			return err
		}
	}
	for i := range s.leaves {
		if err := s.secondPass(ctx, i, top); err != nil {
			return err
		}
	}
	return nil
}

// open points the walk at a leaf, and reports whether anything in it can match.
func (s *Searcher) open(index int) bool {
	leaf, words := &s.leaves[index], s.query.Words
	lists := s.lists[index*len(words):][:len(words)]
	any := false
	for i, word := range words {
		present := lists[i].Count > 0 && s.idf[i] > 0
		if word.Required && !present {
			return false
		}
		any = any || present
	}
	if !any || leaf.Allowed != nil && leaf.Allowed.IsEmpty() || !s.openPhrases(leaf, lists) {
		return false
	}

	var used [postings.Fields]bool
	for f, n := range leaf.Counts().Words {
		used[f] = n > 0
	}
	lengths := leaf.Lengths(s.weights)
	if len(s.cursors) < len(words) {
		s.cursors = make([]cursor, len(words))
	}
	s.leaf, s.index, s.words, s.required = leaf, int32(index), s.words[:0], false
	for i, word := range words {
		if lists[i].Count > 0 && s.idf[i] > 0 {
			c := &s.cursors[i]
			c.open(&lists[i], s.scoring[i], s.weights, lengths)
			if c.list.Last != nil {
				c.ceiling = leaf.Bounds().Ceiling(s.scoring[i], s.weights, used)
			} else if !word.Required {
				c.tightenOnlyCeiling()
			}
			c.required, c.floor = word.Required, 0
			if s.near {
				c.head, c.floor = s.shares[i].head, s.shares[i].floor
			}
			s.words, s.required = append(s.words, c), s.required || word.Required
		}
	}
	return true
}

// Release drops the Searcher's hold on segments.
func (s *Searcher) Release() {
	clear(s.lists)
	s.late.close()
	s.booster = booster{}
	for i := range s.cursors[:min(len(s.cursors), len(s.idf))] {
		s.cursors[i].close()
	}
	s.query, s.leaves, s.leaf, s.pace = nil, nil, nil, pace{}
}
