package core

import (
	"fmt"
	"maps"
	"slices"

	"searchd/core/internal/query"
	"searchd/core/internal/search"
	"searchd/core/internal/segment"
	"searchd/internal/limits"
)

// Ranges has ascending numbers for each of some fields. Those of Ranges{"price": {50, 100}} count the
// matching sources with a price under 50, from 50 and under 100, and from 100 on. A source counts
// once in each range that it has a number in.
type Ranges map[string][]any

// FieldStats describe the numbers that the matching sources have in a field.
type FieldStats struct {
	// Min and Max are nil if Count is 0. A whole number is an int64 wherever it fits one.
	Min   any `json:"min" schema:"is=NumberOrNull"`
	Max   any `json:"max" schema:"is=NumberOrNull"`
	Count int `json:"count" doc:"How many of the sources have a number there."`
}

// planRanges checks the ranges, and lists them by their fields' names.
func (q *Query) planRanges(r *query.Request) error {
	if len(q.Ranges) == 0 {
		return nil
	}
	if err := checkCount("ranges", len(q.Ranges), limits.Fields); err != nil {
		return err
	}
	for _, name := range slices.Sorted(maps.Keys(q.Ranges)) {
		bounds, err := cleanBounds(name, q.Ranges[name])
		if err != nil {
			return within("ranges"+pathStep(name), err)
		}
		r.Ranges = append(r.Ranges, query.Ranges{Field: name, Bounds: bounds})
	}
	return nil
}

func cleanBounds(name string, given []any) (bounds []any, _ error) {
	switch {
	case !validFieldName(name):
		return nil, invalid("", "is not %s", fieldNameRule)
	case len(given) < 1 || len(given) > limits.RangeBounds:
		return nil, invalid("", "has %d bounds; it must have 1 to %d", len(given), limits.RangeBounds)
	}
	last := ""
	for i, value := range given {
		bound, err := cleanScalar(value)
		_, isInteger := bound.(int64)
		if _, isFloat := bound.(float64); err != nil || !isInteger && !isFloat {
			return nil, invalid(fmt.Sprintf("[%d]", i), "must be a finite number")
		}
		key := segment.FieldKey("", bound)
		if key <= last {
			return nil, invalid(fmt.Sprintf("[%d]", i), "must be above the bound before it")
		}
		bounds, last = append(bounds, bound), key
	}
	return bounds, nil
}

// numbers returns the stats and the ranges, each nil unless the query asks for it.
func (q *Query) numbers(found *search.Answer) (stats map[string]FieldStats, ranges map[string][]int) {
	if len(q.Stats) > 0 {
		stats = make(map[string]FieldStats, len(q.Stats))
		for i, name := range q.Stats {
			stats[name] = FieldStats(found.Stats[i])
		}
	}
	if len(q.Ranges) > 0 {
		ranges = make(map[string][]int, len(q.Ranges))
		for i, name := range slices.Sorted(maps.Keys(q.Ranges)) {
			ranges[name] = found.Ranges[i]
		}
	}
	return stats, ranges
}
