package query

import (
	"bytes"
	"math"

	"searchd/core/internal/segment"
)

// Stats describe the numbers that the matching sources have in a field.
type Stats struct {
	// Min and Max are keys, and are empty if Count is 0.
	Min, Max []byte
	// Count is that of the sources that have a number there.
	Count int
}

// Add takes in the Stats of other sources.
func (s *Stats) Add(other Stats) {
	if other.Count == 0 {
		return
	}
	if s.Count == 0 || bytes.Compare(other.Min, s.Min) < 0 {
		s.Min = bytes.Clone(other.Min)
	}
	if bytes.Compare(other.Max, s.Max) > 0 {
		s.Max = bytes.Clone(other.Max)
	}
	s.Count += other.Count
}

// Ranges asks how many matching sources have a number below the first of some ascending bounds,
// from each to below the next, and from the last on.
type Ranges struct {
	Field  string
	Bounds []any
}

// A numberColumn is a field's column in one leaf. Its numbers have the codes in [from, to).
type numberColumn struct {
	*segment.Column
	from, to uint32
}

func numbersOf(s *segment.Segment, field string) numberColumn {
	c := s.CheapColumn(field)
	from, to := segment.KindSpan(field, 0.0)
	return numberColumn{c, c.Search(from), c.Search(to)}
}

// A statsCounter works out one field's Stats in one leaf.
type statsCounter struct {
	numberColumn
	least, greatest uint32
	count           int
}

func newStatsCounter(s *segment.Segment, field string) statsCounter {
	return statsCounter{numberColumn: numbersOf(s, field), least: math.MaxUint32}
}

func (c *statsCounter) add(sources []uint32) {
	least, greatest, count, from, numbers := c.least, c.greatest, c.count, c.from, c.to-c.from
	if !c.HasSeveral() {
		for _, source := range sources {
			if code := c.Least[source]; code-from < numbers {
				least, greatest, count = min(least, code), max(greatest, code), count+1
			}
		}
		sources = nil
	}
	for _, source := range sources {
		found := 0
		for _, code := range c.All(source) {
			if code-from < numbers {
				least, greatest, found = min(least, code), max(greatest, code), 1
			}
		}
		count += found
	}
	c.least, c.greatest, c.count = least, greatest, count
}

func (c *statsCounter) stats() Stats {
	if c.count == 0 {
		return Stats{}
	}
	return Stats{c.Key(c.least), c.Key(c.greatest), c.count}
}

// A rangeCounter adds the sources of one leaf to the counts of a field's Ranges.
type rangeCounter struct {
	numberColumn
	// bounds has the first code that reaches each.
	bounds []uint32
	counts []int
}

func newRangeCounter(s *segment.Segment, r Ranges, counts []int) rangeCounter {
	c := rangeCounter{numbersOf(s, r.Field), make([]uint32, len(r.Bounds)), counts}
	for i, bound := range r.Bounds {
		c.bounds[i] = c.Search(segment.FieldKey(r.Field, bound))
	}
	return c
}

// add counts a source once in each range that it has a number in.
func (c *rangeCounter) add(sources []uint32) {
	for _, source := range sources {
		counted := -1
		for _, code := range c.All(source) {
			if at := c.rangeOf(code); code-c.from < c.to-c.from && at != counted {
				c.counts[at]++
				counted = at
			}
		}
	}
}

// rangeOf counts the bounds that a code reaches by sign bits, since a branch would be a guess.
func (c *rangeCounter) rangeOf(code uint32) (reached int) {
	for _, bound := range c.bounds {
		reached += int(uint64(int64(bound)-int64(code)-1) >> 63)
	}
	return reached
}
