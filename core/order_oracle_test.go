package core

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"time"
)

// The strings that orders are tried on, with what is known of them.
var (
	dictionary = []string{"", "apple", "Apple", "éclair", "Fudge", "fudge cake with a very long name 1", "fudge cake with a very long name 2", "Zest"}
	// A test's clock starts in 2000.
	instants = map[string]time.Time{
		"1999":                      time.Date(1999, 1, 1, 0, 0, 0, 0, time.UTC),
		"1999-12":                   time.Date(1999, 12, 1, 0, 0, 0, 0, time.UTC),
		"1999-12-01T01:00:00+01:00": time.Date(1999, 12, 1, 0, 0, 0, 0, time.UTC),
		"1999-12-01T03:00+05:30":    time.Date(1999, 11, 30, 21, 30, 0, 0, time.UTC),
		"1999-12-01T00:00:00.5Z":    time.Date(1999, 12, 1, 0, 0, 0, 5e8, time.UTC),
		"1999-12-24 18:00:00":       time.Date(1999, 12, 24, 18, 0, 0, 0, time.UTC),
		"2031-05-06":                time.Date(2031, 5, 6, 0, 0, 0, 0, time.UTC),
	}
	times = []string{"", "soon", "1999", "1999-12", "1999-12-01T01:00:00+01:00", "1999-12-01T03:00+05:30", "1999-12-01T00:00:00.5Z", "1999-12-24 18:00:00", "2031-05-06"}
)

// asProduct gives a source the values that boosts, sorts and groups go by.
func asProduct(r *rand.Rand, u *Upsert) {
	some := func(scalar func(*rand.Rand) any) any {
		return oneOf[any](r, nil, scalar(r), scalar(r), scalar(r), someScalars(r, scalar))
	}
	u.Title, u.At = oneOf(r, dictionary...), oneOf(r, times...)
	u.Fields = Fields{
		"n":     some(someScalar),
		"sales": some(func(r *rand.Rand) any { return oneOf[any](r, r.Int64N(6)-1, r.Int64N(5000), 2.5, "many") }),
		"name": some(func(r *rand.Rand) any {
			return oneOf[any](r, oneOf(r, dictionary...), oneOf(r, dictionary...), int64(7), true)
		}),
		"when": some(func(r *rand.Rand) any {
			return oneOf[any](r, oneOf(r, times...), oneOf(r, times...), int64(944_006_400))
		}),
		"model": some(func(r *rand.Rand) any { return fmt.Sprint("m", r.IntN(12)) }),
	}
	for i := range u.Sections {
		u.Sections[i].At = oneOf(r, "", oneOf(r, times...))
	}
}

func someBoost(r *rand.Rand) (boosts []Boost) {
	for range r.IntN(3) {
		weight := oneOf(r, nil, new(0.25), new(8.0))
		boosts = append(boosts, oneOf(r,
			Boost{Filter: oneOf(r, someFilter(r, 1), Filter{"model": Filter{"$lt": "m4"}}), Factor: oneOf(r, 0.125, 3, 1000)},
			Boost{Field: oneOf(r, "sales", "sales", "absent"), Weight: weight},
			Boost{Field: oneOf(r, "$at", "when"), HalfLife: "30d", Weight: weight}))
	}
	return boosts
}

func someSort(r *rand.Rand) (first *Sort) {
	for range 1 + r.IntN(3) {
		key := oneOf(r, Sort{Field: oneOf(r, "n", "sales", "model", "$at", "$source", "$title", "absent")}, Sort{Field: "$score"},
			Sort{Field: oneOf(r, "name", "$title"), As: AsText}, Sort{Field: oneOf(r, "when", "$at"), As: AsTime})
		key.Order, key.Then = oneOf(r, "", Ascending, Descending), first
		first = &key
	}
	return first
}

func naiveInstant(value any) (time.Time, bool) {
	if seconds, ok := value.(int64); ok {
		return time.Unix(seconds, 0), true
	}
	t, ok := instants[value.(string)]
	return t, ok
}

// naiveFactors works each boost out straight from its formula.
func naiveFactors(boosts []Boost, u Upsert, section string) (factors []float64, product float64) {
	product = 1
	for _, b := range boosts {
		factor, at := 1.0, sectionAt(u, section)
		if b.Filter != nil && naivePasses(b.Filter, u, at) {
			factor = b.Factor
		}
		values, _ := valuesOf(u, at, b.Field)
		for _, v := range values {
			if b.HalfLife == "" && kindOf(v) == 1 {
				n, _ := exactly(v).Float64()
				factor = max(factor, 1+or(b.Weight, 1)*math.Log(1+max(n, 0)))
			} else if b.HalfLife == "" {
				continue
			} else if t, ok := naiveInstant(v); ok {
				factor = max(factor, 1+or(b.Weight, 1)*math.Pow(0.5, max(time.Since(t), 0).Hours()/(30*24)))
			}
		}
		factors, product = append(factors, factor), product*factor
	}
	return factors, product
}

// A naiveOrderer orders and groups chunks by sorting them all.
type naiveOrderer struct {
	naiveRanker
	sources map[string]Upsert
}

// boosted multiplies the scores.
func (n *naiveOrderer) boosted(chunks []scoredChunk) []scoredChunk {
	for i, c := range chunks {
		_, factor := naiveFactors(n.Boost, n.sources[c.source], c.section)
		if c.score < 0 {
			factor = 1 / factor
		}
		chunks[i].score *= factor
	}
	return chunks
}

// sortValue returns a chunk's value for a key in a form that compareValues orders, or nil.
func (n *naiveOrderer) sortValue(key *Sort, c scoredChunk, order func(a, b any) int) any {
	u := n.sources[c.source]
	given, _ := valuesOf(u, sectionAt(u, c.section), key.Field)
	var values []any
	for _, v := range given {
		text, isText := v.(string)
		if key.As == AsText && isText {
			v = string(rune('a' + slices.Index(dictionary, text)))
		} else if key.As == AsTime {
			t, ok := naiveInstant(v)
			if v = t.UnixNano(); !ok {
				continue
			}
		}
		values = append(values, v)
	}
	if len(values) == 0 {
		return nil
	}
	return slices.MinFunc(values, order)
}

func (n *naiveOrderer) byScore(a, b scoredChunk) int {
	return n.order(scoredChunk{score: a.score}, scoredChunk{score: b.score})
}

func (n *naiveOrderer) byKeys(a, b scoredChunk) (c int) {
	for key := n.Sort; key != nil && c == 0; key = key.Then {
		sign := map[Order]int{"": 1, Ascending: 1, Descending: -1}[key.Order]
		if key.Field == "$score" {
			c = n.byScore(a, b) * map[Order]int{"": 1, Ascending: -1, Descending: 1}[key.Order]
			continue
		}
		order := func(a, b any) int { return sign * compareValues(a, b) }
		switch x, y := n.sortValue(key, a, order), n.sortValue(key, b, order); {
		case x != nil && y != nil:
			c = order(x, y)
		case x != nil:
			c = -1
		case y != nil:
			c = 1
		}
	}
	return c
}

func (n *naiveOrderer) bySort(a, b scoredChunk) int {
	c := cmp.Or(n.byKeys(a, b), strings.Compare(a.source, b.source))
	if c == 0 && n.Group != "" {
		c = n.byScore(a, b)
	}
	return cmp.Or(c, strings.Compare(a.section, b.section))
}

// groupOf names the group of a chunk.
func (n *naiveOrderer) groupOf(c scoredChunk) string {
	name, byField := n.Group.Field()
	if values, _ := valuesOf(n.sources[c.source], "", name); byField && len(values) > 0 {
		least := slices.MinFunc(values, compareValues)
		if kindOf(least) == 1 {
			least = exactly(least)
		}
		return fmt.Sprint(kindOf(slices.MinFunc(values, compareValues)), "=", least)
	}
	if n.Group == "" {
		return c.source + "#" + c.section
	}
	return c.source
}

// firstBy sorts chunks, and keeps the first of each group.
func firstBy(chunks []scoredChunk, order func(a, b scoredChunk) int, group func(scoredChunk) string) []scoredChunk {
	slices.SortStableFunc(chunks, order)
	seen := map[string]bool{}
	return slices.DeleteFunc(chunks, func(c scoredChunk) bool {
		again := seen[group(c)]
		seen[group(c)] = true
		return again
	})
}

// passing returns the best chunk of each section that passes the filter.
func (n *naiveOrderer) passing(chunks []scoredChunk) []scoredChunk {
	chunks = slices.DeleteFunc(chunks, func(c scoredChunk) bool {
		u := n.sources[c.source]
		return !naivePasses(n.Filter, u, sectionAt(u, c.section))
	})
	byScore := func(a, b scoredChunk) int { return cmp.Compare(b.score, a.score) }
	return firstBy(chunks, byScore, func(c scoredChunk) string { return c.source + "#" + c.section })
}

// matches returns the sections that the words match, or all without words.
func (n *naiveOrderer) matches() (all []scoredChunk) {
	if n.Q != "" {
		return n.passing(naiveLexical(n.sources, n.Q, n.Weights))
	}
	eachChunk(n.sources, func(u Upsert, s Section, _ Chunk) {
		all = append(all, scoredChunk{source: u.Source, section: s.ID, score: 1})
	})
	return n.passing(all)
}

// hits returns the whole ranking of a query whose Depth is set.
func (n *naiveOrderer) hits() []scoredChunk {
	byWords := n.boosted(n.matches())
	if n.Vector == nil || n.Sort != nil && n.Q != "" {
		if n.Sort != nil {
			return firstBy(byWords, n.bySort, n.groupOf)
		}
		return firstBy(byWords, n.order, n.groupOf)
	}
	nearest := firstBy(n.passing(naiveSemantic(n.sources, n.Vector)), n.order, n.groupOf)
	if n.Q != "" || n.Sort != nil || n.Boost != nil {
		nearest = n.boosted(nearest[:min(len(nearest), n.Depth)])
	}
	slices.SortStableFunc(nearest, n.byScore)
	switch {
	case n.Sort != nil:
		return firstBy(nearest, n.bySort, n.groupOf)
	case n.Q == "":
		return nearest
	}
	byWords = firstBy(byWords, n.order, n.groupOf)
	return n.fuseRanks(byWords[:min(len(byWords), n.Depth)], nearest)
}

func (n *naiveOrderer) fuseRanks(legs ...[]scoredChunk) (hits []scoredChunk) {
	for _, leg := range legs {
		for i, c := range leg {
			at := slices.IndexFunc(hits, func(h scoredChunk) bool { return n.groupOf(h) == n.groupOf(c) })
			if at < 0 {
				at, hits = len(hits), append(hits, scoredChunk{source: c.source, section: c.section})
			}
			hits[at].score += 1 / float64(60+i+1)
		}
	}
	slices.SortFunc(hits, n.order)
	return hits
}

// numbers returns a field's stats and ranges among the matches.
func (n *naiveOrderer) numbers(name string, bounds []any) (stats FieldStats, ranges []int) {
	ranges = make([]int, len(bounds)+1)
	for _, c := range firstBy(n.matches(), func(_, _ scoredChunk) int { return 0 }, func(c scoredChunk) string { return c.source }) {
		values, _ := valuesOf(n.sources[c.source], "", name)
		counted := map[int]bool{}
		for _, v := range values {
			if kindOf(v) != 1 {
				continue
			}
			if exactly(v).IsInt() && exactly(v).Num().IsInt64() {
				v = exactly(v).Num().Int64()
			}
			stats.Min = slices.MinFunc([]any{v, cmp.Or(stats.Min, v)}, compareValues)
			stats.Max = slices.MaxFunc([]any{v, cmp.Or(stats.Max, v)}, compareValues)
			counted[len(slices.DeleteFunc(slices.Clone(bounds), func(bound any) bool { return compareValues(bound, v) > 0 }))] = true
		}
		for at := range counted {
			ranges[at]++
		}
		stats.Count += min(len(counted), 1)
	}
	return stats, ranges
}
