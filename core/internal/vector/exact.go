// Package vector ranks chunks by cosine. Stored vectors have unit length, so a
// cosine is a dot product; one that is all zeros never matches. It reads
// segments, and so runs under segment.Guard.
package vector

import (
	"context"
	"math"
	"slices"

	"searchd/core/internal/rank"
	"searchd/simd"
)

// Least is below every cosine, as a score for rank.Top.
var Least = rank.FromFloat(-math.MaxFloat32)

// scanRows is the run that the kernel needs to reach memory bandwidth.
const scanRows = 4096

// A Searcher keeps its memory from one search to the next. Its zero value is
// ready for use by one goroutine.
type Searcher struct {
	query   []float32
	cosines []float32
	rows    []uint32
}

// Search offers top every row that may belong in it.
func (s *Searcher) Search(ctx context.Context, parts []rank.Part, query []float32, top *rank.Top) error {
	s.query = append(s.query[:0], query...)
	if !simd.Normalize(s.query) {
		return nil
	}
	if s.cosines == nil {
		s.cosines, s.rows = make([]float32, scanRows), make([]uint32, scanRows)
	}
	for i := range parts {
		if err := s.scan(ctx, &parts[i], int32(i), top); err != nil {
			return err
		}
	}
	return nil
}

// scan scores every row that passes the filter.
func (s *Searcher) scan(ctx context.Context, part *rank.Part, index int32, top *rank.Top) error {
	if part.Allowed == nil {
		for from := 0; from < part.Rows() && ctx.Err() == nil; from += scanRows {
			s.scanRun(part, index, from, min(from+scanRows, part.Rows()), top)
		}
		return ctx.Err()
	}
	for allowed := part.Allowed.ManyIterator(); ctx.Err() == nil; {
		rows := s.rows[:allowed.NextMany(s.rows)]
		if len(rows) == 0 {
			break
		}
		for len(rows) > 0 {
			n := 1
			for n < len(rows) && rows[n] == rows[0]+uint32(n) {
				n++
			}
			s.scanRun(part, index, int(rows[0]), int(rows[0])+n, top)
			rows = rows[n:]
		}
	}
	return ctx.Err()
}

func (s *Searcher) scanRun(part *rank.Part, index int32, from, to int, top *rank.Top) {
	cosines := s.cosines[:to-from]
	simd.Dots(cosines, s.query, part.Vectors(from, to))
	least := rank.ToFloat(top.Least())
	for i, cosine := range cosines {
		if cosine < least || cosine == 0 && isZero(part.Vectors(from+i, from+i+1)) {
			continue
		}
		top.Offer(rank.Entry{Score: rank.FromFloat(cosine), Part: index, Row: uint32(from + i)})
		least = rank.ToFloat(top.Least())
	}
}

func isZero(v []float32) bool { return !slices.ContainsFunc(v, func(x float32) bool { return x != 0 }) }
