package boost

import (
	"math"
	"slices"

	"searchd/core/internal/ordering"
	"searchd/core/internal/segment"
)

// blockRows is the number of rows that share a bound. The lexical leg seldom asks about fewer.
const blockRows = 4096

// measures are what a factor follows from: ln(1 + value), or a time in seconds. They depend on
// no weight and no clock, so that every search can share them.
type measures struct {
	byRow []float64
	// byBlock has the greatest of each block of rows.
	byBlock []float64
	// levels has for each row the first of the ascending levelTops that its measure is not above.
	levels    []uint8
	levelTops [levelCount]float64
	tiers     []tier
	// none is the measure of a row without a value, and is the least.
	none float64
}

func (m *measures) greatest(from, to uint32) float64 {
	most := m.none
	for _, measure := range overlapping(m.byBlock, blockRows, from, to) {
		if measure > most {
			most = measure
		}
	}
	return most
}

func measuresOf(r *Rule, s *segment.Segment, hold segment.Hold) (*measures, error) {
	kind, measure := "logarithms", logarithm
	if r.HalfLife > 0 {
		kind, measure = "seconds", seconds
	}
	return segment.Cached(s.CacheFor(r.Field), segment.CacheKey{Kind: kind, Of: r.Field}, func() (*measures, int, error) {
		column := s.CheapColumn(r.Field)
		byCode := make([]float64, column.Codes+1)
		byCode[0] = measure(nil)
		for code := 1; code < len(byCode); code++ {
			if err := hold(0); err != nil {
				return nil, 0, err
			}
			byCode[code] = measure(column.Value(uint32(code)))
		}
		return spread(s, column, byCode), 10 * s.Rows(), nil
	})
}

// spread gives each row the greatest measure of its codes.
func spread(s *segment.Segment, column *segment.Column, byCode []float64) *measures {
	m := &measures{byRow: make([]float64, s.Rows()), none: byCode[0]}
	rowsOf := s.SourceRows
	if column.BySection {
		rowsOf = s.SectionRows
	}
	for owner := range uint32(len(column.Least)) {
		most := m.none
		for _, code := range column.All(owner) {
			most = max(most, byCode[code])
		}
		for row, end := rowsOf(owner); row < end; row++ {
			m.byRow[row] = most
		}
	}
	for block := range slices.Chunk(m.byRow, blockRows) {
		m.byBlock = append(m.byBlock, slices.Max(block))
	}
	sample := m.sample()
	m.setLevels(sample)
	m.setTiers(sample)
	return m
}

// sample returns none, and the measures of evenly spaced rows, in ascending order.
func (m *measures) sample() []float64 {
	const samples = 4096
	sample := []float64{m.none}
	for row := 0; row < len(m.byRow); row += len(m.byRow)/samples + 1 {
		sample = append(sample, m.byRow[row])
	}
	slices.Sort(sample)
	return sample
}

func logarithm(value any) float64 {
	switch v := value.(type) {
	case int64:
		return math.Log1p(float64(max(v, 0)))
	case float64:
		return math.Log1p(max(v, 0))
	}
	return 0
}

func seconds(value any) float64 {
	if t, ok := ordering.Instant(value); ok {
		return float64(t.Unix()) + float64(t.Nanosecond())/1e9
	}
	return math.Inf(-1)
}
