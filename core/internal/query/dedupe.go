package query

import (
	"crypto/sha256"
	"strings"
	"unicode"

	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"

	"searchd/core/internal/rank"
	"searchd/internal/limits"
)

type rowKey struct {
	leaf int32
	row  uint32
}

// distinct runs a leg, which brings the request's Depth. With Dedupe it runs that again, ever deeper,
// until so many have different words. The entries are valid until the leg's next run.
func (s *Searcher) distinct(leg func() ([]rank.Entry, error)) ([]rank.Entry, error) {
	r := &s.request
	if !r.Dedupe {
		return leg()
	}
	wanted := r.Depth
	defer func() { r.Depth = wanted }()
	for r.Depth = 2 * wanted; ; r.Depth = min(8*r.Depth, limits.Deduped) {
		entries, err := leg()
		if err != nil {
			return nil, err
		}
		kept, err := s.firstDistinct(entries, wanted)
		if err != nil || len(kept) == wanted || len(entries) < r.Depth || r.Depth == limits.Deduped {
			return kept, err
		}
	}
}

// digestMemory is that of one in the Searcher's map.
const digestMemory = 96

// firstDistinct reads the text of only as many entries as it takes.
func (s *Searcher) firstDistinct(entries []rank.Entry, wanted int) ([]rank.Entry, error) {
	if s.digests == nil {
		s.digests = map[rowKey][]byte{}
	}
	kept, seen, fold := entries[:0], SeenValues{}, cases.Fold()
	for i := 0; i < len(entries) && len(kept) < wanted; i++ {
		if s.cold && i%wanted == 0 {
			s.prefetchText(entries[i:min(i+wanted, len(entries))])
		}
		e := entries[i]
		key := rowKey{e.Leaf, e.Row}
		if s.digests[key] == nil {
			if err := s.hold(digestMemory); err != nil {
				return nil, err
			}
			digest := sha256.Sum256([]byte(fold.String(s.wordsOf(e))))
			s.digests[key] = digest[:16]
		}
		if !seen.Repeats(s.digests[key]) {
			kept = append(kept, e)
		}
	}
	return kept, nil
}

// wordsOf returns a chunk's words in their order, or its title's and heading's if it has none. They
// go by no scope's rules, so that those of all scopes compare.
func (s *Searcher) wordsOf(e rank.Entry) string {
	in := s.leaves[e.Leaf].Segment
	words := onlyWords(s.text.Chunk(in, e.Row))
	if section := in.SectionOf(e.Row); words == "" {
		return onlyWords(s.text.Title(in, in.SourceOf(section)) + " " + s.text.Section(in, section).Heading)
	}
	return words
}

func onlyWords(text string) string {
	parts := func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsNumber(r) && !unicode.IsMark(r) }
	return strings.Join(strings.FieldsFunc(norm.NFKC.String(text), parts), " ")
}
