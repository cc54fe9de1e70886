package core

import (
	"fmt"
	"regexp"
	"strconv"
	"time"

	"searchd/core/internal/boost"
	"searchd/core/internal/filter"
	"searchd/core/internal/query"
	"searchd/internal/limits"
)

// A Boost is one factor of the scores of a Query. It has one of three forms:
//
//	Boost{Filter: Filter{"stocked": true}, Factor: 2}  2 for what passes, and otherwise 1
//	Boost{Field: "sales"}                              1 + Weight · ln(1 + value)
//	Boost{Field: "$at", HalfLife: "30d"}               1 + Weight · ½^(age / HalfLife)
//
// An array counts as its greatest number or its latest time. What has none, or a number
// below 0, gets 1, and a time to come has an age of 0.
type Boost struct {
	Filter Filter  `json:"filter,omitzero"`
	Factor float64 `json:"factor,omitzero" check:"min=MinFactor,max=MaxFactor" doc:"For what passes the filter."`

	Field string `json:"field,omitzero" check:"nonempty" doc:"Gives 1 + weight · ln(1 + value). With half_life it may be $at."`
	// Weight is 1 if it is nil.
	Weight   *float64 `json:"weight,omitzero" schema:"minimum=0,maximum=Weight,default=1"`
	HalfLife string   `json:"half_life,omitzero" check:"nonempty" doc:"Such as 30d, in s, m, h, d, w or y. Gives 1 + weight · ½^(age / half_life)."`
}

// planBoost checks the boosts, whose filters share one allowance, and reads the clock for them all.
func (q *Query) planBoost(r *query.Request) error {
	if len(q.Boost) == 0 {
		return nil
	}
	if err := checkCount("boost", len(q.Boost), limits.Boosts); err != nil {
		return err
	}
	var filters filterParser
	for i := range q.Boost {
		rule, err := q.Boost[i].rule(&filters)
		if err != nil {
			return within(fmt.Sprintf("boost[%d]", i), err)
		}
		r.Boost = append(r.Boost, rule)
	}
	r.Now = float64(time.Now().UnixMicro()) / 1e6
	return nil
}

func (b *Boost) rule(filters *filterParser) (rule boost.Rule, err error) {
	byFilter, byField := b.Filter != nil || b.Factor != 0, b.Field != "" || b.Weight != nil || b.HalfLife != ""
	switch {
	case byFilter == byField:
		return rule, invalid("", "must have either a filter and a factor, or a field with any weight and half_life")
	case byField:
		return b.fieldRule()
	case !(b.Factor >= limits.MinFactor && b.Factor <= limits.MaxFactor):
		return rule, invalid(".factor", "must be given with a filter, and be %v to %v", limits.MinFactor, limits.MaxFactor)
	}
	rule.Factor = b.Factor
	rule.Where, err = filters.filter(b.Filter, 1)
	return rule, within(".filter", err)
}

func (b *Boost) fieldRule() (boost.Rule, error) {
	rule := boost.Rule{Field: b.Field, Weight: or(b.Weight, 1), HalfLife: halfLifeSeconds(b.HalfLife)}
	switch {
	case b.Field == filter.At && b.HalfLife == "":
		return rule, invalid(".half_life", `is required for $at, which is a time: give one such as "30d"`)
	case b.Field != filter.At && !validFieldName(b.Field):
		return rule, invalid(".field", "must be $at or %s", fieldNameRule)
	case !(rule.Weight >= 0 && rule.Weight <= limits.Weight):
		return rule, invalid(".weight", "is %v; it must be 0 to %d", rule.Weight, limits.Weight)
	case b.HalfLife != "" && rule.HalfLife == 0:
		return rule, invalid(".half_life", `must be a number above 0 and a unit, such as "30d"; the units are s, m, h, d, w and y`)
	}
	return rule, nil
}

const daySeconds = 24 * 60 * 60

var (
	halfLifeForm = regexp.MustCompile(`^(\d{1,12}(?:\.\d{1,9})?)([smhdwy])`)
	unitSeconds  = map[string]float64{"s": 1, "m": 60, "h": 60 * 60, "d": daySeconds, "w": 7 * daySeconds, "y": 365 * daySeconds}
)

// halfLifeSeconds adds up parts such as "1d12h". It returns 0 for a text of any other form.
func halfLifeSeconds(text string) (seconds float64) {
	if len(text) > limits.At {
		return 0
	}
	for text != "" {
		part := halfLifeForm.FindStringSubmatch(text)
		if part == nil {
			return 0
		}
		n, _ := strconv.ParseFloat(part[1], 64) // The form admits only numbers.
		seconds, text = seconds+n*unitSeconds[part[2]], text[len(part[0]):]
	}
	return seconds
}
