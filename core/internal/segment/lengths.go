package segment

import (
	"searchd/core/internal/packed"
	"searchd/core/internal/postings"
)

// Two regions count each row's words, with a column for each field: one has the base fields, and
// the other any that follow. A segment has the second exactly if it has such fields.
type lengthColumns []packed.Column

func (s *Segment) lengths() lengthColumns {
	return *s.decoded.lengths.get(s, tagLengths, func(r *packed.Reader) (columns lengthColumns) {
		for f := range s.bounds.Fields() {
			if f == postings.BaseFields {
				*r = s.wholeRegion(tagFieldLengths)
			}
			columns = append(columns, r.Column())
		}
		return columns
	})
}

// countFields returns how many the new segment has.
func (b *builder) countFields() int {
	n := postings.BaseFields
	if b.live != nil {
		for _, v := range b.live.views {
			n = max(n, v.bounds.Fields())
		}
		return n
	}
	for _, a := range b.fresh.sources {
		n = max(n, postings.BaseFields+len(a.fields))
	}
	return n
}

// writeLengths also sets what follows from the lengths: the footer's counts of words, its
// score bounds, and the weighted lengths that the postings need.
func writeLengths(b *builder) {
	columns := make(lengthColumns, b.countFields())
	for f := range columns {
		length := byRow(b, func(row freshRow) uint32 { return row.words(f) }, func(s *Segment, row uint32) uint32 {
			if own := s.lengths(); f < len(own) {
				return uint32(own[f].At(int(row)))
			}
			return 0
		})
		words := b.numbers(b.rows)
		for row := range words {
			words[row] = uint64(length(uint32(row)))
			b.w.counts.Words[f] += int64(words[row])
		}
		written := packed.Reader(packed.AppendColumn(nil, words))
		if f < postings.BaseFields {
			b.w.write(written)
		} else {
			b.fieldLengths = append(b.fieldLengths, written...)
		}
		columns[f] = written.Column()
	}
	b.w.bounds = b.params.bounds(b.w.counts, len(columns))
	b.lengths = columns.weighted(b.rows, b.w.bounds.Weights)
}

func wantsFieldLengths(b *builder) bool { return b.fieldLengths != nil }

func writeFieldLengths(b *builder) { b.w.write(b.fieldLengths) }

// weighted rounds as postings.Weights.Sum does.
func (lengths lengthColumns) weighted(rows int, weights postings.Weights) []float32 {
	sums := make([]float32, rows)
	for f := range lengths {
		for row := range sums {
			sums[row] += float32(weights[f] * float32(uint32(lengths[f].At(row))))
		}
	}
	return sums
}

// addWords adds a row's lengths to some counts, or with a sign of -1 takes them off.
func (s *Segment) addWords(to *Counts, row int, sign int64) {
	lengths := s.lengths()
	for f := range lengths {
		to.Words[f] += sign * int64(uint32(lengths[f].At(row)))
	}
}

type weightedLengths struct {
	weights postings.Weights
	lengths []float32
}

// keptWeights bounds the sets of weights whose lengths stay in memory, at four
// bytes a row each.
const keptWeights = 3

// Lengths returns every row's weighted length. The caller must not change it.
func (s *Segment) Lengths(weights postings.Weights) []float32 {
	var kept []weightedLengths
	if p := s.weighted.Load(); p != nil {
		kept = *p
	}
	for _, k := range kept {
		if k.weights == weights {
			return k.lengths
		}
	}
	lengths := s.lengths().weighted(s.Rows(), weights)
	kept = append([]weightedLengths{{weights, lengths}}, kept[:min(len(kept), keptWeights-1)]...)
	s.weighted.Store(&kept)
	return lengths
}

// FieldLength returns the number of words in one of a row's base fields.
func (s *Segment) FieldLength(row, field int) int { return int(s.lengths()[field].At(row)) }

// Bounds says what the block floors of this segment's postings mean.
func (s *Segment) Bounds() postings.Bounds { return s.bounds }
