package core

import (
	"fmt"
	"strings"

	"searchd/core/internal/query"
	"searchd/core/internal/rank"
	"searchd/internal/limits"
)

// A Sort orders the hits of a Query by a value, in place of relevance. What
// lacks the value comes last in either order. Booleans come before numbers and
// those before strings, and an array counts as its element that comes first.
type Sort struct {
	Field string `json:"field" check:"required,nonempty" doc:"A field, $score, $title, $at or $source."`
	Order Order  `json:"order,omitzero" check:"nonempty" schema:"enum=asc|desc" doc:"By default asc, but desc for $score."`
	As    SortAs `json:"as,omitzero" check:"nonempty" schema:"enum=text|time" doc:"Orders strings as the scope's language does, or by instant. By default they go by their bytes."`
	// Then orders what this key leaves equal. In JSON, a Sort that has one is a list.
	Then *Sort `json:"-"`
}

// An Order is the direction of a Sort.
type Order string

// The orders of a Sort. Ascending is the default, but for the field "$score".
const (
	Ascending  Order = "asc"
	Descending Order = "desc"
)

// A SortAs says how a Sort reads its values. Without one, strings go by their bytes.
type SortAs string

// The readings of a Sort.
const (
	// AsText orders strings as a dictionary of the scope's language does.
	AsText SortAs = "text"
	// AsTime orders by instant: strings in ISO 8601 of any precision, in UTC unless they have an
	// offset, and numbers as seconds since 1970. Anything else counts as no value.
	AsTime SortAs = "time"
)

// keys checks a Sort and those that follow it. It returns nil for a nil one.
func (s *Sort) keys() (keys []query.SortKey, _ error) {
	for key := s; key != nil; key = key.Then {
		if len(keys) == limits.SortKeys {
			return nil, invalid("sort", "has more keys than the limit of %d: send fewer", limits.SortKeys)
		}
		if err := key.check(); err != nil && s.Then == nil {
			return nil, within("sort", err)
		} else if err != nil {
			return nil, within(fmt.Sprintf("sort[%d]", len(keys)), err)
		}
		descending := key.Order == Descending || key.Order == "" && key.Field == query.Score
		keys = append(keys, query.SortKey{By: key.Field, Descending: descending, AsText: key.As == AsText, AsTime: key.As == AsTime})
	}
	return keys, nil
}

func (s *Sort) check() error {
	switch {
	case s.Field != query.Score && !validSubject(s.Field):
		return invalid(".field", "must be $score, $title, $at, $source or %s", fieldNameRule)
	case s.Order != "" && s.Order != Ascending && s.Order != Descending:
		return invalid(".order", `must be "asc" or "desc"`)
	case s.As != "" && s.As != AsText && s.As != AsTime:
		return invalid(".as", `must be "text" or "time"`)
	case s.As != "" && s.Field == query.Score:
		return invalid(".as", "has no meaning for $score, which is a number: leave it out")
	}
	return nil
}

const groupFieldPrefix = "field:"

// GroupByField returns the Group that gives the best hit of each of a field's values, which in JSON
// is {"field": name}. An array counts as its least element, and a source without a value stands alone.
func GroupByField(name string) Group { return Group(groupFieldPrefix + name) }

// Field undoes GroupByField, and reports whether that made the Group.
func (g Group) Field() (name string, ok bool) { return strings.CutPrefix(string(g), groupFieldPrefix) }

func (g Group) plan(r *query.Request) error {
	switch name, byField := g.Field(); {
	case byField && !validFieldName(name):
		return invalid("group.field", "must be %s", fieldNameRule)
	case byField:
		r.Group, r.GroupField = rank.ByValue, name
	case g == GroupSource:
		r.Group = rank.BySource
	case g == GroupChunk:
		r.Group = rank.ByChunk
	case g != "" && g != GroupSection:
		return invalid("group", `must be "section", "source" or "chunk", or name a field as {"field": "model"} does`)
	}
	return nil
}
