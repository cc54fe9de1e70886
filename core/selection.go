package core

import (
	"cmp"
	"fmt"
	"slices"

	"searchd/core/internal/filter"
	"searchd/core/internal/query"
	"searchd/internal/limits"
)

// A Sort orders the hits of a Query by a value, in place of relevance. What
// lacks the value comes last in either order. Booleans come before numbers and
// those before strings, and an array counts as its element that comes first.
type Sort struct {
	Field string `json:"field" check:"required,nonempty" doc:"A field, $at or $source."`
	Order Order  `json:"order,omitzero" check:"nonempty" schema:"enum=asc|desc,default=asc"`
}

// An Order is the direction of a Sort.
type Order string

// The orders of a Sort. Ascending is the default.
const (
	Ascending  Order = "asc"
	Descending Order = "desc"
)

// A Facet is one value of a field, and the number of matching sources that have
// it. A whole number is an int64 wherever it fits one.
type Facet struct {
	Value any `json:"value" schema:"is=Value"`
	Count int `json:"count"`
}

// mayList says that the query needs nothing to search by.
func (q *Query) mayList() bool { return q.Filter != nil || q.Sort != nil }

// conditions are a query's Filter and Within, parsed. Either may be nil.
type conditions struct{ where, within *filter.Condition }

// checkSelection checks the sort, the facets and the filters, which it parses.
func (q *Query) checkSelection() (c conditions, err error) {
	switch s := q.Sort; {
	case s == nil:
	case s.Field != filter.At && s.Field != filter.Source && !validFieldName(s.Field):
		return c, invalid("sort.field", "must be $at, $source or %s", fieldNameRule)
	case s.Order != "" && s.Order != Ascending && s.Order != Descending:
		return c, invalid("sort.order", `must be "asc" or "desc"`)
	}
	if err := checkCount("facets", len(q.Facets), limits.Fields); err != nil {
		return c, err
	}
	if i := slices.IndexFunc(q.Facets, func(name string) bool { return !validFieldName(name) }); i >= 0 {
		return c, invalid(fmt.Sprintf("facets[%d]", i), "must be %s", fieldNameRule)
	}
	if len(q.Filter)+len(q.Within) == 0 {
		return c, nil
	}
	if c.within, err = new(filterParser).parse(q.Within); err != nil {
		return c, err
	}
	c.where, err = new(filterParser).parse(q.Filter)
	return c, err
}

// planSelection completes a request. A sort takes the words' matches where
// there are words, so it spares a hybrid search its semantic leg.
func (q *Query) planSelection(r *query.Request, c conditions) (semantic bool) {
	r.Filter.Where, r.Within, r.MayList = c.where, c.within, q.mayList()
	r.Count, r.Facets, r.FacetLimit = q.Count, q.Facets, limits.FacetValues
	if q.Sort != nil {
		r.Sort = query.Sort{By: q.Sort.Field, Descending: q.Sort.Order == Descending}
	}
	return (q.Sort == nil || !r.Lexical) && (q.Vector != nil || !q.blank())
}

// sortDepth is how many of the nearest sections a sort orders, whatever the page.
func (q *Query) sortDepth() int { return cmp.Or(q.Depth, max(q.Limit, hybridDepth)) }

// tally fills in the counts that the query asks for. The zero Tally is that of
// a scope with nothing in it.
func (q *Query) tally(answer *Answer, tally query.Tally) {
	if q.Count {
		answer.Total = new(tally.Sections)
	}
	if len(q.Facets) > 0 {
		answer.Facets = make(map[string][]Facet, len(q.Facets))
	}
	for i, name := range q.Facets {
		facets := []Facet{}
		if tally.Facets != nil {
			for _, f := range tally.Facets[i] {
				facets = append(facets, Facet(f))
			}
		}
		answer.Facets[name] = facets
	}
}
