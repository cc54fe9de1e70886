package query

import (
	"context"
	"slices"

	"searchd/core/internal/lexical"
	"searchd/core/internal/rank"
)

// "at&t", "usb-c", "in-ear" and "64GB" are cut into parts, some of which mean little alone. The
// functions here have such a part count only beside its neighbour.

// neighbourOfWeak returns the one part that typed word i is tied to, if i is a unit, a stop word or a
// single character, or else -1. Between two parts it may be written in other ways, as in "black-and-white".
func (s *Searcher) neighbourOfWeak(i int) int {
	word := &s.typed[i]
	before, after := word.tied, i+1 < len(s.typed) && s.typed[i+1].tied
	switch {
	case i >= maxExpandable || word.starred || after && s.typed[i+1].starred:
		return -1
	case before && word.joiner == "":
		return i - 1
	case before == after || !word.Stop && !word.isOneCharacter():
		return -1
	case before:
		return i - 1
	}
	return i + 1
}

// lastParts returns the two last parts of a word that is still being typed, or nils.
func (s *Searcher) lastParts() (before, last *typedWord) {
	if n := len(s.typed); n > 0 && s.typed[n-1].tied && s.typed[n-1].unfinished && !s.typed[n-1].starred {
		return &s.typed[n-2], &s.typed[n-1]
	}
	return nil, nil
}

// tieParts must follow addStandIns.
func (s *Searcher) tieParts(ctx context.Context) error {
	if before, last := s.lastParts(); last != nil {
		if err := s.tieCompletions(ctx, before, last); err != nil {
			return err
		}
	}
	for i := 0; i < len(s.typed) && s.request.Match != MatchAny; i++ {
		if neighbour := s.neighbourOfWeak(i); neighbour >= 0 {
			if err := s.tieWeak(ctx, i, neighbour); err != nil {
				return err
			}
		}
	}
	return nil
}

// tieCompletions has what an unfinished part stands for count only after the part before it. A single
// character is finished after an ampersand, and wherever some chunk has the two as they were typed.
func (s *Searcher) tieCompletions(ctx context.Context, before, last *typedWord) error {
	head := s.headOf(last.Term)
	if head < 0 {
		return nil
	}
	end := s.words.GroupEnd(head)
	if last.isOneCharacter() && last.joiner != "" { // A unit is not: 500m may well go on to 500ml.
		chunks, err := s.chunksAnywhere(ctx, inARow(before.Term, last.Term, before, last))
		if err != nil {
			return err
		}
		if chunks > 0 || last.joiner == "&" {
			s.words.Words = slices.Delete(s.words.Words, head+1, end)
			return nil
		}
	}
	for i := head + 1; i < end; i++ {
		word := &s.words.Words[i]
		if err := s.confine(ctx, word, inARow(before.Term, word.Term, before, last)); err != nil {
			return err
		}
	}
	return nil
}

// tieWeak has a weak part count only beside its neighbour, or beside what that stands for.
func (s *Searcher) tieWeak(ctx context.Context, weak, neighbour int) error {
	own, other := &s.typed[weak], &s.typed[neighbour]
	beside := func(term string) lexical.Phrase {
		if weak < neighbour {
			return inARow(own.Term, term, own, other)
		}
		return inARow(term, own.Term, other, own)
	}
	head := s.headOf(own.Term)
	if word := &s.words.Words[head]; word.Required || word.Phrase != nil {
		return nil
	}
	if err := s.confine(ctx, &s.words.Words[head], beside(other.Term)); err != nil {
		return err
	}
	var standIns []lexical.Word
	if from := s.headOf(other.Term); from >= 0 {
		standIns = slices.Clone(s.words.Words[from+1 : s.words.GroupEnd(from)])
	}
	if other.otherSpelling != "" {
		standIns = append(standIns, lexical.Word{Term: other.otherSpelling, Distance: 1})
	}
	for _, standIn := range standIns {
		word := lexical.Word{Term: own.Term, Distance: standIn.Distance, Typed: own.text}
		if err := s.confine(ctx, &word, beside(standIn.Term)); err != nil {
			return err
		}
		if err := s.insert(head, word); err != nil {
			return err
		}
	}
	return nil
}

// confine has a word match only within a phrase. It keeps the idf of its term, which is all that
// the statistics of several scopes know.
func (s *Searcher) confine(ctx context.Context, word *lexical.Word, phrase lexical.Phrase) error {
	located, err := s.locate(ctx, phrase)
	located.Chunks = rank.ChunksWith(s.leaves, word.Term)
	word.Phrase = &located
	return err
}
