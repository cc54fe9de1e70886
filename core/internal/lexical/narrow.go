package lexical

import (
	"cmp"
	"context"
	"math/bits"
	"slices"

	"github.com/RoaringBitmap/roaring/v2"

	"searchd/core/internal/postings"
	"searchd/core/internal/rank"
)

// A narrower finds the rows that have the most Counted words. It works on plain bits, one for
// each row of a leaf, and reads no frequency and no score.
type narrower struct {
	set  rowSet
	kept []uint64
	// digits holds each row's number of words in binary: digit d of all rows, then digit d+1.
	digits  []uint64
	present []countedWord
}

// A countedWord is the lists, in one leaf, of a Counted word and its near terms.
type countedWord struct {
	lists    []postings.List
	postings int
}

// leafMatches are the rows of a leaf that have the most words, and how many that is.
type leafMatches struct {
	rows  *roaring.Bitmap
	words int
}

// Counted returns the number of the query's Counted words.
func (q *Query) Counted() (n int) {
	for i := range q.Words {
		if q.Words[i].Counted {
			n++
		}
	}
	return n
}

// NarrowingMemory returns about what Narrow takes.
func NarrowingMemory(q *Query, leaves []rank.Leaf) int {
	largest, all := 0, 0
	for _, leaf := range leaves {
		largest, all = max(largest, leaf.Rows()), all+leaf.Rows()
	}
	return (largest*(2+bits.Len(uint(q.Counted()))) + all) / 8
}

// Narrow has the leaves allow only the rows with the most Counted words of the prepared query, and
// returns how many those have. If no admitted row has at least least, which is 1 or more, it returns
// 0 and changes nothing.
//
// Most queries have a row with every word, which intersections find with the least reading. Only
// the others need a second pass, which counts.
func (s *Searcher) Narrow(ctx context.Context, least int) (words int, err error) {
	s.pace = pace{ctx: ctx, err: ctx.Err()}
	n, best := &s.narrower, make([]leafMatches, len(s.leaves))
	defer n.close()
	for i := range s.leaves {
		if s.findCounted(i) >= max(least, words) {
			best[i] = n.intersect(&s.pace, &s.leaves[i], s.weights)
			words = max(words, best[i].words)
		}
	}
	for i := range s.leaves {
		if best[i].words == 0 && s.findCounted(i) > max(least, words) {
			best[i] = n.count(&s.pace, &s.leaves[i], s.weights)
			words = max(words, best[i].words)
		}
	}
	if words < least || s.pace.err != nil {
		return 0, s.pace.err
	}
	for i, matches := range best {
		if matches.words < words {
			matches.rows = roaring.New()
		}
		s.leaves[i].Allowed = matches.rows
	}
	return words, nil
}

// findCounted notes the Counted words that a leaf has, the rarest first, and returns how many.
func (s *Searcher) findCounted(leaf int) int {
	n, words := &s.narrower, s.query.Words
	n.present = n.present[:0]
	for head := range words {
		if !words[head].Counted {
			continue
		}
		word := countedWord{lists: s.lists[leaf*len(words):][head:s.query.GroupEnd(head)]}
		for i := range word.lists {
			word.postings += word.lists[i].Count
		}
		if word.postings > 0 {
			n.present = append(n.present, word)
		}
	}
	slices.SortFunc(n.present, func(a, b countedWord) int { return cmp.Compare(a.postings, b.postings) })
	return len(n.present)
}

// intersect returns the admitted rows that have every present word.
func (n *narrower) intersect(pace *pace, leaf *rank.Leaf, weights postings.Weights) leafMatches {
	n.open(leaf, weights)
	for _, word := range n.present {
		n.gather(pace, word)
		var left uint64
		for i, has := range n.set.bits[:len(n.kept)] {
			n.kept[i] &= has
			left |= n.kept[i]
		}
		if left == 0 {
			return leafMatches{}
		}
	}
	return leafMatches{roaring.FromDense(n.kept, true), len(n.present)}
}

// count returns the admitted rows that have the most of the present words.
func (n *narrower) count(pace *pace, leaf *rank.Leaf, weights postings.Weights) (most leafMatches) {
	n.open(leaf, weights)
	size, digits := len(n.kept), bits.Len(uint(len(n.present)))
	n.digits = zeroBits(n.digits, size*digits)
	for added, word := range n.present {
		n.gather(pace, word)
		if pace.err != nil {
			return most
		}
		carries := n.set.bits
		for d := range bits.Len(uint(added + 1)) {
			digit := n.digits[d*size:][:len(carries)]
			for i, carry := range carries {
				digit[i], carries[i] = digit[i]^carry, digit[i]&carry
			}
		}
	}
	// From the highest digit down, the rows that have a 1 beat those that have a 0.
	for d := digits - 1; d >= 0; d-- {
		digit := n.digits[d*size:][:size]
		var left uint64
		for i, kept := range n.kept {
			digit[i] &= kept
			left |= digit[i]
		}
		if left != 0 {
			copy(n.kept, digit)
			most.words |= 1 << d
		}
	}
	if most.words > 0 {
		most.rows = roaring.FromDense(n.kept, true)
	}
	return most
}

// open sets kept to the rows that a leaf admits.
func (n *narrower) open(leaf *rank.Leaf, weights postings.Weights) {
	n.set.open(leaf, weights)
	n.kept = zeroBits(n.kept, len(n.set.bits))
	if leaf.Allowed != nil {
		leaf.Allowed.WriteDenseTo(n.kept)
		return
	}
	leaf.DeadRows().WriteDenseTo(n.kept)
	for i, dead := range n.kept {
		n.kept[i] = ^dead
	}
}

// gather fills the set with the kept rows that have a word, and with some that are not kept.
func (n *narrower) gather(pace *pace, word countedWord) {
	clear(n.set.bits)
	for i := range word.lists {
		n.set.addAmong(pace, &word.lists[i], n.kept)
	}
}

func (n *narrower) close() { n.set.block = postings.Block{} }
