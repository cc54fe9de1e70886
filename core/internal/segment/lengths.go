package segment

import (
	"bytes"

	"searchd/core/internal/packed"
	"searchd/core/internal/postings"
)

// lengthColumns is the region that counts each row's words: a column for each field.
type lengthColumns [postings.Fields]packed.Column

func (s *Segment) lengths() *lengthColumns {
	return s.decoded.lengths.get(s, tagLengths, func(r *packed.Reader) lengthColumns {
		return lengthColumns{r.Column(), r.Column(), r.Column(), r.Column()}
	})
}

// writeLengths also sets what follows from the lengths: the footer's counts of words, its
// score bounds, and the weighted lengths that the postings need.
func writeLengths(b *builder) {
	var columns lengthColumns
	for f := range columns {
		length := byRow(b, func(row freshRow) uint32 { return row.spans[f].to - row.spans[f].from },
			func(s *Segment, row uint32) uint32 { return uint32(s.lengths()[f].At(int(row))) })
		words := b.numbers(b.rows)
		for row := range words {
			words[row] = uint64(length(uint32(row)))
			b.w.counts.Words[f] += int64(words[row])
		}
		writeColumn(b, words)
		written := packed.Reader(bytes.Clone(b.buf))
		columns[f] = written.Column()
	}
	b.w.bounds = b.params.bounds(b.w.counts)
	b.lengths = columns.weighted(b.rows, b.w.bounds.Weights)
}

func (lengths *lengthColumns) weighted(rows int, weights postings.Weights) []float32 {
	sums := make([]float32, rows)
	for row := range sums {
		sums[row] = weights.Sum(lengths.at(row))
	}
	return sums
}

func (lengths *lengthColumns) at(row int) (words [postings.Fields]uint32) {
	for f := range lengths {
		words[f] = uint32(lengths[f].At(row))
	}
	return words
}

func (s *Segment) rowLengths(row int) [postings.Fields]uint32 { return s.lengths().at(row) }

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

// Bounds says what the block floors of this segment's postings mean.
func (s *Segment) Bounds() postings.Bounds { return s.bounds }
