package core

import (
	"cmp"
	"fmt"
	"math"
	"math/big"
	"math/rand/v2"
	"slices"
	"strings"
)

// The oracle reads a Filter straight, on values, with numbers as exact fractions.

func exactly(v any) *big.Rat {
	if n, ok := v.(int64); ok {
		return new(big.Rat).SetInt64(n)
	}
	return new(big.Rat).SetFloat64(v.(float64))
}

func kindOf(v any) int {
	switch v.(type) {
	case bool:
		return 0
	case string:
		return 2
	}
	return 1
}

func compareValues(a, b any) int {
	switch {
	case kindOf(a) != kindOf(b):
		return kindOf(a) - kindOf(b)
	case kindOf(a) == 1:
		return exactly(a).Cmp(exactly(b))
	}
	return strings.Compare(fmt.Sprint(a), fmt.Sprint(b))
}

func valuesOf(u Upsert, at, subject string) (values []any, exists bool) {
	value := u.Fields[subject]
	if subject == "$source" {
		value = u.Source
	} else if subject == "$title" && u.Title != "" {
		value = u.Title
	} else if at := cmp.Or(at, u.At); subject == "$at" && at != "" {
		value = at
	}
	if items, ok := value.([]any); ok || value == nil {
		return items, ok
	}
	return []any{value}, true
}

func naivePasses(f Filter, u Upsert, at string) bool {
	for key, value := range f {
		var ok bool
		switch key {
		case "$and":
			ok = !slices.ContainsFunc(value.([]any), func(p any) bool { return !naivePasses(p.(Filter), u, at) })
		case "$or":
			ok = slices.ContainsFunc(value.([]any), func(p any) bool { return naivePasses(p.(Filter), u, at) })
		case "$not":
			ok = !naivePasses(value.(Filter), u, at)
		default:
			operators, spelt := value.(Filter)
			if !spelt {
				operators = Filter{"$eq": value}
			}
			values, exists := valuesOf(u, at, key)
			ok = true
			for operator, operand := range operators {
				ok = ok && naiveCompares(values, exists, operator, operand)
			}
		}
		if !ok {
			return false
		}
	}
	return true
}

func naiveCompares(values []any, exists bool, operator string, operand any) bool {
	switch operator {
	case "$exists":
		return exists == operand
	case "$ne":
		return !naiveCompares(values, exists, "$eq", operand)
	case "$nin":
		return !naiveCompares(values, exists, "$in", operand)
	case "$in":
		return slices.ContainsFunc(operand.([]any), func(v any) bool { return naiveCompares(values, exists, "$eq", v) })
	}
	return slices.ContainsFunc(values, func(v any) bool {
		c := compareValues(v, operand)
		return kindOf(v) == kindOf(operand) && map[string]bool{
			"$eq": c == 0, "$gt": c > 0, "$gte": c >= 0, "$lt": c < 0, "$lte": c <= 0,
			"$prefix": strings.HasPrefix(fmt.Sprint(v), fmt.Sprint(operand)),
		}[operator]
	})
}

func naiveCovers(f Filter, u Upsert) bool {
	if len(u.Sections) == 0 {
		return naivePasses(f, u, "")
	}
	return !slices.ContainsFunc(u.Sections, func(s Section) bool { return !naivePasses(f, u, s.At) })
}

func oneOf[T any](r *rand.Rand, choices ...T) T { return choices[r.IntN(len(choices))] }

func someString(r *rand.Rand) string {
	return oneOf(r, "", "a", "a\x00", "ab", "é", "2025", "2025-06", "2026", "s1", "s12", "s3")
}

func someTime(r *rand.Rand) string { return oneOf(r, "", "", "2025", "2025-06", "2026") }

func someScalar(r *rand.Rand) any {
	edge := oneOf[int64](r, 0, 0, 1<<53, -1<<53, 1<<62+512, math.MaxInt64-2, math.MinInt64+2) + r.Int64N(5) - 2
	return oneOf[any](r, edge, edge, float64(edge), oneOf(r, -1.5, 0.5, math.Copysign(0, -1), 1e300, -1e300, 5e-324), someString(r), r.IntN(2) == 0)
}

func someScalars(r *rand.Rand, scalar func(*rand.Rand) any) []any {
	items := []any{}
	for range r.IntN(4) {
		items = append(items, scalar(r))
	}
	return items
}

var fieldNames = []string{"n", "n2", "tag"}

func taggedUpsert(r *rand.Rand) Upsert {
	u := randomUpsert(r, fmt.Sprint("s", r.IntN(60)))
	u.Title, u.At, u.Fields = oneOf(r, u.Title, u.Title, "a", "ab", "é"), someTime(r), Fields{}
	for _, name := range fieldNames {
		u.Fields[name] = oneOf[any](r, nil, someScalar(r), someScalar(r), someScalars(r, someScalar))
	}
	for i := range u.Sections {
		u.Sections[i].At = someTime(r)
	}
	return u
}

func someFilter(r *rand.Rand, depth int) Filter {
	f := Filter{}
	for range 1 + r.IntN(4)/3 {
		subject, scalar := oneOf(r, "n", "n2", "tag", "$at", "$source", "$title"), someScalar
		if subject[0] == '$' {
			scalar = func(r *rand.Rand) any { return someString(r) }
		}
		switch choice := r.IntN(10); {
		case choice < 3 && depth > 0:
			f[oneOf(r, "$and", "$or", "$or")] = []any{someFilter(r, depth-1), someFilter(r, depth-1)}
		case choice < 4 && depth > 0:
			f["$not"] = someFilter(r, depth-1)
		case choice < 5:
			f[subject] = scalar(r)
		default:
			f[subject] = oneOf(r, Filter{oneOf(r, "$eq", "$ne", "$gt", "$gte", "$lt", "$lte"): scalar(r)},
				Filter{oneOf(r, "$gt", "$gte"): scalar(r), oneOf(r, "$lt", "$lte", "$ne"): scalar(r)},
				Filter{oneOf(r, "$in", "$nin"): someScalars(r, scalar)},
				oneOf(r, Filter{"$exists": r.IntN(2) == 0}, Filter{"$prefix": someString(r)}))
		}
	}
	return f
}

type naiveMatch struct {
	source, section string
	// value is the one to sort by, or nil.
	value any
	score float64
}

// naiveMatches returns all that a query matches, in the order of its Sort.
func naiveMatches(sources map[string]Upsert, q Query) (matches []naiveMatch) {
	scores, by, sign := naiveBM25F(sources, q.Q), cmp.Or(q.Sort, &Sort{Field: "$source"}), 1
	if by.Order == Descending {
		sign = -1
	}
	order := func(a, b any) int {
		if a == nil || b == nil {
			return map[bool]int{true: 1}[a == nil] - map[bool]int{true: 1}[b == nil]
		}
		return sign * compareValues(a, b)
	}
	for _, u := range sources {
		for _, s := range u.Sections {
			m := naiveMatch{source: u.Source, section: s.ID, score: scores[[2]string{u.Source, s.ID}]}
			if len(s.Chunks) == 0 || q.Q != "" && m.score == 0 || !naivePasses(q.Filter, u, s.At) {
				continue
			}
			if values, _ := valuesOf(u, s.At, by.Field); len(values) > 0 {
				m.value = slices.MinFunc(values, order)
			}
			matches = append(matches, m)
		}
	}
	slices.SortFunc(matches, func(a, b naiveMatch) int {
		c := cmp.Or(order(a.value, b.value), cmp.Compare(a.source, b.source))
		if q.Group == GroupSource && math.Abs(a.score-b.score) > 1e-9 {
			c = cmp.Or(c, cmp.Compare(b.score, a.score))
		}
		return cmp.Or(c, cmp.Compare(a.section, b.section))
	})
	return matches
}

func naiveFacet(sources map[string]Upsert, matches []naiveMatch, name string) []Facet {
	having := map[any]map[string]bool{}
	for _, m := range matches {
		values, _ := valuesOf(sources[m.source], "", name)
		for _, v := range values {
			if kindOf(v) == 1 && exactly(v).IsInt() && exactly(v).Num().IsInt64() {
				v = exactly(v).Num().Int64()
			}
			if having[v] == nil {
				having[v] = map[string]bool{}
			}
			having[v][m.source] = true
		}
	}
	facets := []Facet{}
	for v, sources := range having {
		facets = append(facets, Facet{v, len(sources)})
	}
	slices.SortFunc(facets, func(a, b Facet) int { return cmp.Or(b.Count-a.Count, compareValues(a.Value, b.Value)) })
	return facets
}
