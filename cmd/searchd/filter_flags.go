package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"searchd/cmd/searchd/internal/wire"
	"searchd/core"
)

// filterFlags choose sources and sections. All that are given must hold.
type filterFlags struct {
	Where  []string `sep:"none" placeholder:"CONDITION" help:"Keep what meets a condition, such as kind=doc or 'year>=2020'. The operators are = != < <= > >= and ^= (starts with). May be repeated."`
	Under  *string  `placeholder:"PREFIX" help:"Keep the sources whose ids start so, such as notes/2026/."`
	After  *string  `placeholder:"TIME" help:"Keep what is dated at this time or later, such as 2026-03."`
	Before *string  `placeholder:"TIME" help:"Keep what is dated before this time."`
	Filter []string `sep:"none" placeholder:"JSON" help:"A filter as the HTTP API takes it."`
}

func (f *filterFlags) given() bool {
	return len(f.Where)+len(f.Filter) > 0 || f.Under != nil || f.After != nil || f.Before != nil
}

// filter returns nil if no flag is given.
func (f *filterFlags) filter() (core.Filter, error) {
	var all []any
	for _, text := range f.Filter {
		filter, err := wire.Decode[core.Filter]([]byte(text))
		if err != nil {
			return nil, usageError{fmt.Errorf("--filter: %s", strings.TrimPrefix(err.Error(), "body: "))}
		}
		if len(filter) > 0 {
			all = append(all, filter)
		}
	}
	for _, text := range f.Where {
		filter, err := parseWhere(text)
		if err != nil {
			return nil, usageError{fmt.Errorf("--where %q: %w", text, err)}
		}
		all = append(all, filter)
	}
	for _, flag := range []struct {
		value                   *string
		name, subject, operator string
	}{{f.Under, "under", "$source", "$prefix"}, {f.After, "after", "$at", "$gte"}, {f.Before, "before", "$at", "$lt"}} {
		if flag.value == nil {
			continue
		}
		if *flag.value == "" { // An unset shell variable must not widen a delete.
			return nil, usageError{fmt.Errorf("--%s is empty; give it a value, or leave it out", flag.name)}
		}
		all = append(all, core.Filter{flag.subject: core.Filter{flag.operator: *flag.value}})
	}
	switch {
	case len(all) > 1:
		return core.Filter{"$and": all}, nil
	case len(all) == 1:
		return all[0].(core.Filter), nil
	case f.given():
		return core.Filter{}, nil
	}
	return nil, nil
}

var (
	whereForm      = regexp.MustCompile(`(?s)^\s*([^=<>]*?[^\s=<>!^])\s*(==?|!=|\^=|<=?|>=?)\s*([^\s=<>].*?)\s*$`)
	whereOperators = map[string]string{
		"=": "$in", "==": "$in", "!=": "$nin", "^=": "$prefix", "<": "$lt", "<=": "$lte", ">": "$gt", ">=": "$gte",
	}
)

// parseWhere reads FIELD OPERATOR VALUE. A shell has no types, so year=2020 finds
// the number and the string alike; double quotes make a value a string alone.
func parseWhere(text string) (core.Filter, error) {
	match := whereForm.FindStringSubmatch(text)
	if match == nil {
		return nil, errors.New("must be a field, an operator and a value, such as kind=doc or 'year>=2020'; the operators are = != < <= > >= and ^=")
	}
	field, operator, spelt := match[1], whereOperators[match[2]], match[3]
	values := []any{spelt}
	if json.Valid([]byte(spelt)) {
		typed, _ := wire.Decode[core.Filter]([]byte(`{"value":` + spelt + `}`)) // What it refuses stays text.
		switch value := typed["value"].(type) {
		case string:
			values[0] = value
		case int64, float64, bool:
			if operator != "$prefix" && !strings.HasPrefix(field, "$") {
				values = []any{value, spelt}
			}
		}
	}
	if operator == "$in" || operator == "$nin" {
		return core.Filter{field: core.Filter{operator: values}}, nil
	}
	return core.Filter{field: core.Filter{operator: values[0]}}, nil
}

// selectionFlags filter and count the hits of a search.
type selectionFlags struct {
	Filters filterFlags `embed:""`

	Facet []string `sep:"none" placeholder:"FIELD" help:"Count the matching sources by this field's values. May be repeated."`
	Count bool     `help:"Count all the sections that match."`
}

func (f *selectionFlags) apply(q *core.Query) (err error) {
	if q.Filter, err = f.Filters.filter(); err != nil {
		return err
	}
	q.Facets, q.Count = f.Facet, f.Count
	if q.Filter == nil && (q.Count || len(q.Facets) > 0) {
		q.Filter = core.Filter{} // With no words, they count the whole scope.
	}
	return nil
}
