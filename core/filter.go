package core

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"searchd/core/internal/filter"
	"searchd/internal/limits"
)

// A Filter keeps what meets all of its entries. It has the shape of its JSON:
//
//	Filter{"kind": "doc", "year": Filter{"$gte": 2020}}
//
// A key is a field's name, "$source", "$title" or "$at", with a value to equal or a Filter
// of the operators $eq, $ne, $gt, $gte, $lt, $lte, $in, $nin, $exists and $prefix.
// Or it is "$and" or "$or" with a list of Filters, or "$not" with one. Values
// are the scalars of Fields, a list is a []any, and a map[string]any will do for
// a Filter.
//
// An array matches if an element does. $ne and $nin match what lacks the field.
type Filter map[string]any

// And returns a Filter that keeps only what both keep, whatever either holds.
// Either may be nil, and neither is changed.
func (f Filter) And(other Filter) Filter {
	switch {
	case len(f) == 0 && other != nil:
		return other
	case len(other) == 0:
		return f
	}
	return Filter{"$and": []any{f, other}}
}

// A filterParser checks Filters against one allowance, and makes conditions of
// them. Its errors' paths start below the value that it was given.
type filterParser struct{ nodes, values int }

// parse returns nil for a Filter without entries.
func (p *filterParser) parse(f Filter) (*filter.Condition, error) {
	if len(f) == 0 {
		return nil, nil
	}
	c, err := p.filter(f, 1)
	return c, within("filter", err)
}

func (p *filterParser) filter(value any, depth int) (*filter.Condition, error) {
	if depth > limits.FilterDepth {
		return nil, invalid("", "nests deeper than the limit of %d levels: flatten it", limits.FilterDepth)
	}
	return p.entries(value, func(key string, value any) (*filter.Condition, error) {
		switch key {
		case "$and", "$or":
			return p.junction(key, value, depth)
		case "$not":
			return negated(p.filter(value, depth+1))
		}
		if !validSubject(key) {
			return nil, invalid("", "is not $and, $or, $not, $source, $title, $at or %s", fieldNameRule)
		}
		if _, ok := asFilter(value); !ok {
			return p.comparison(key, "$eq", value)
		}
		p.nodes-- // Its operators count in its place.
		return p.entries(value, func(operator string, value any) (*filter.Condition, error) {
			return p.comparison(key, operator, value)
		})
	})
}

// entries joins the conditions of an object's entries, each of which is a node.
func (p *filterParser) entries(value any, parse func(string, any) (*filter.Condition, error)) (*filter.Condition, error) {
	object, _ := asFilter(value)
	if len(object) == 0 {
		return nil, invalid("", "must be an object with at least one condition")
	}
	var operands []*filter.Condition
	for _, key := range slices.Sorted(maps.Keys(object)) {
		p.nodes++
		if p.nodes > limits.FilterNodes {
			return nil, invalid("", "takes the request over the limit of %d filter nodes: use $in for a list of values", limits.FilterNodes)
		}
		c, err := parse(key, object[key])
		if err != nil {
			return nil, within(pathStep(key), err)
		}
		operands = append(operands, c)
	}
	return filter.All(operands...), nil
}

func (p *filterParser) junction(key string, value any, depth int) (*filter.Condition, error) {
	items, _ := value.([]any)
	if len(items) == 0 {
		return nil, invalid("", "must be a list of one or more filters")
	}
	var operands []*filter.Condition
	for i, item := range items {
		c, err := p.filter(item, depth+1)
		if err != nil {
			return nil, within(fmt.Sprintf("[%d]", i), err)
		}
		operands = append(operands, c)
	}
	if key == "$or" {
		return filter.Any(operands...), nil
	}
	return filter.All(operands...), nil
}

func (p *filterParser) comparison(subject, operator string, value any) (*filter.Condition, error) {
	switch operator {
	case "$in":
		return p.list(subject, value)
	case "$nin":
		return negated(p.list(subject, value))
	case "$exists":
		wanted, ok := value.(bool)
		if !ok {
			return nil, invalid("", "must be true or false")
		} else if wanted {
			return filter.Exists(subject), nil
		}
		return filter.Not(filter.Exists(subject)), nil
	case "$eq", "$ne", "$gt", "$gte", "$lt", "$lte", "$prefix":
	default:
		return nil, invalid("", "is no operator: use $eq, $ne, $gt, $gte, $lt, $lte, $in, $nin, $exists or $prefix")
	}
	value, err := operand(subject, value)
	if err != nil {
		return nil, err
	}
	switch operator {
	case "$eq":
		return filter.In(subject, value), nil
	case "$ne":
		return filter.Not(filter.In(subject, value)), nil
	case "$gt", "$gte":
		return filter.Above(subject, value, operator == "$gte"), nil
	case "$lt", "$lte":
		return filter.Below(subject, value, operator == "$lte"), nil
	}
	prefix, ok := value.(string)
	if !ok {
		return nil, invalid("", "must be a string")
	}
	return filter.Prefix(subject, prefix), nil
}

func (p *filterParser) list(subject string, value any) (c *filter.Condition, err error) {
	items, ok := value.([]any)
	if !ok {
		return nil, invalid("", "must be a list of values")
	}
	p.values += len(items)
	if p.values > limits.FilterValues {
		return nil, invalid("", "takes the request over the limit of %d values in $in and $nin: send fewer", limits.FilterValues)
	}
	values := make([]any, len(items))
	for i, item := range items {
		if values[i], err = operand(subject, item); err != nil {
			return nil, within(fmt.Sprintf("[%d]", i), err)
		}
	}
	return filter.In(subject, values...), nil
}

// operand refuses null, since to skip the condition would widen a delete.
func operand(subject string, value any) (any, error) {
	switch value.(type) {
	case nil:
		return nil, invalid("", `is null, which no value equals: use {"$exists": false}, or leave it out`)
	case []any:
		return nil, invalid("", "is a list: use $in for any of its values, or $and for all of them")
	case string:
	case bool, int, int64, float64:
		if strings.HasPrefix(subject, "$") {
			return nil, invalid("", "must be a string, as %s is one", subject)
		}
	default:
		return nil, invalid("", "must be a string, a 64-bit integer, a float or a boolean")
	}
	return cleanScalar(value)
}

func negated(c *filter.Condition, err error) (*filter.Condition, error) {
	if err != nil {
		return nil, err
	}
	return filter.Not(c), nil
}

func asFilter(value any) (Filter, bool) {
	if object, ok := value.(map[string]any); ok {
		return object, true
	}
	f, ok := value.(Filter)
	return f, ok
}

const fieldNameRule = `a field's name, which has 1 to 64 bytes, no control character and no "$" at its start`

func validFieldName(name string) bool {
	return checkRequiredName("", name, limits.FieldKey) == nil && name[0] != '$'
}

// validSubject reports whether a filter or a sort can go by a name.
func validSubject(name string) bool {
	return name == filter.Source || name == filter.At || name == filter.Title || validFieldName(name)
}

func pathStep(key string) string {
	if validFieldName(strings.TrimPrefix(key, "$")) && !strings.ContainsAny(key, " .[") {
		return "." + key
	}
	return fmt.Sprintf("[%.80q]", key)
}

// Check refuses a Filter that a search would.
func (f Filter) Check() error {
	_, err := new(filterParser).parse(f)
	return err
}
