package query

import (
	"cmp"
	"context"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/RoaringBitmap/roaring/v2"

	"searchd/core/internal/analysis"
	"searchd/core/internal/filter"
	"searchd/core/internal/rank"
	"searchd/core/internal/segment"
	"searchd/internal/limits"
)

// An Example is a source, or one section of it, that the hits are to resemble.
type Example struct{ Source, Section string }

// A Sample is what a search for an Example looks for.
type Sample struct {
	// Words are its most telling ones, as they were written.
	Words string
	// Vector is the sum of its chunks', or nil if they have none.
	Vector []float32 `json:",omitzero"`
}

// rowsIn returns the example's rows, dead or not, and reports whether the view has it.
func (x *Example) rowsIn(v *segment.View) (from, to int, found bool) {
	source, found := v.Find(x.Source)
	if !found {
		return 0, 0, false
	}
	if x.Section == "" {
		from, to = v.SourceRows(source)
		return from, to, true
	}
	if section, found := v.FindSection(source, x.Section); found {
		from, to = v.SectionRows(section)
		return from, to, true
	}
	return 0, 0, false
}

// leaveOut takes a nil Example too.
func (x *Example) leaveOut(leaf *rank.Leaf) {
	if x == nil {
		return
	}
	if from, to, found := x.rowsIn(leaf.View); found {
		rows := roaring.New()
		rows.AddRange(uint64(from), uint64(to))
		leaf.Forbid(rows)
	}
}

// Sample reads the request's Like. It returns nil if that has no chunk here that Within lets it see.
func (s *Searcher) Sample() (sample *Sample, err error) {
	err = s.guard(func(ctx context.Context) (err error) {
		if err := s.addLeaves(ctx, new(filter.Filter)); err != nil {
			return err
		}
		for i := range s.leaves {
			leaf := &s.leaves[i]
			from, to, _ := s.request.Like.rowsIn(leaf.View)
			if rows := spreadRows(leaf, from, to); len(rows) > 0 {
				if s.cold {
					prefetchExample(leaf, rows)
				}
				sample = &Sample{Vector: sumOfVectors(leaf, rows)}
				sample.Words, err = s.tellingWords(leaf, rows)
				return err
			}
		}
		return nil
	})
	return sample, err
}

// spreadRows returns the live rows of a range, or as many as are read, evenly spaced.
func spreadRows(leaf *rank.Leaf, from, to int) (rows []uint32) {
	for row := range uint32(to - from) {
		if leaf.IsLive(uint32(from) + row) {
			rows = append(rows, uint32(from)+row)
		}
	}
	if all := len(rows); all > limits.LikeChunks {
		for i := range limits.LikeChunks {
			rows[i] = rows[i*all/limits.LikeChunks]
		}
	}
	return rows[:min(len(rows), limits.LikeChunks)]
}

func sumOfVectors(leaf *rank.Leaf, rows []uint32) (sum []float32) {
	for _, row := range rows {
		if leaf.Dimensions() == 0 || leaf.IsOwed(row) {
			continue
		}
		if sum == nil {
			sum = make([]float32, leaf.Dimensions())
		}
		for i, x := range leaf.Vectors(int(row), int(row)+1) {
			sum[i] += x
		}
	}
	return sum
}

// An exampleTerm is a term of an Example, with how often it is there and in how many of its chunks.
type exampleTerm struct {
	term, written string
	count, chunks int
	lastRow       uint32
	weight        float64
}

// lookedUp bounds the terms whose frequency in the scope is read. The most repeated go first.
const lookedUp = 2048

// tellingWords returns those that the rows repeat and that the scope seldom has. A word that
// nothing else has could find nothing here, and so comes last.
func (s *Searcher) tellingWords(leaf *rank.Leaf, rows []uint32) (string, error) {
	terms, err := s.countTerms(leaf, rows)
	if err != nil {
		return "", err
	}
	slices.SortFunc(terms, func(a, b *exampleTerm) int { return cmp.Or(b.count-a.count, strings.Compare(a.term, b.term)) })
	terms = terms[:min(len(terms), lookedUp)]
	if s.cold {
		s.prefetchEach((*segment.Prefetch).Dictionary)
	}
	var chunks float64
	for i := range s.leaves {
		chunks += float64(s.leaves[i].Live().Chunks)
	}
	for _, t := range terms {
		if with := rank.ChunksWith(s.leaves, t.term); with > t.chunks {
			t.weight = (1 + math.Log(float64(t.count))) * math.Log(1+chunks/float64(with))
		}
		if err := s.hold(0); err != nil {
			return "", err
		}
	}
	slices.SortStableFunc(terms, func(a, b *exampleTerm) int { return cmp.Compare(b.weight, a.weight) })
	var words []string
	for _, t := range terms[:min(len(terms), limits.LikeWords)] {
		words = append(words, t.written)
	}
	return strings.Join(words, " "), nil
}

// countTerms reads the rows as the index has them, each with its title and heading.
func (s *Searcher) countTerms(leaf *rank.Leaf, rows []uint32) ([]*exampleTerm, error) {
	terms := map[string]*exampleTerm{}
	title := s.text.Title(leaf.Segment, rank.BySource.Of(leaf, rows[0]))
	for _, row := range rows {
		text := title + "\n" + s.text.Section(leaf.Segment, leaf.SectionOf(row)).Heading + "\n" + s.text.Chunk(leaf.Segment, row)
		known := len(terms)
		s.tokens = s.appendWords(s.tokens[:0], text)
		for _, word := range s.tokens {
			if word.Stop || word.Kind == analysis.Subword || word.To-word.From >= limits.Query/limits.LikeWords {
				continue
			}
			t := terms[word.Term]
			if t == nil {
				t = &exampleTerm{term: strings.Clone(word.Term), written: strings.Clone(text[word.From:word.To])}
				terms[t.term] = t
			}
			if t.count++; t.chunks == 0 || t.lastRow != row {
				t.chunks, t.lastRow = t.chunks+1, row
			}
		}
		if err := s.hold((len(terms) - known) * 2 * entryBytes); err != nil {
			return nil, err
		}
	}
	return slices.Collect(maps.Values(terms)), nil
}
