package main

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/alecthomas/kong"

	"searchd/cmd/searchd/internal/wire"
	"searchd/core"
)

// orderFlags are the flags of search that order and group its hits, and describe their numbers.
type orderFlags struct {
	Boost   []string `sep:"none" placeholder:"RULE" help:"Multiply scores by a factor where a condition holds (stocked=true^2), by a field's number (sales, or with a weight sales^0.5), or by recency with a half-life ('$at~30d'). JSON as in the HTTP API will do too. May be repeated."`
	Sort    sortFlag `placeholder:"FIELD[:desc]" help:"Order the matches by a field, '$title', '$at' or '$score', in place of relevance. Add :text for the order of the scope's language, or :time for that of instants. Repeat it to break ties."`
	GroupBy string   `placeholder:"FIELD" help:"Show only the best hit of each of this field's values."`
	Stats   []string `sep:"none" placeholder:"FIELD" help:"Show the least and the greatest of this field's numbers among the matches. May be repeated."`
	Ranges  []string `sep:"none" placeholder:"FIELD=N,…" help:"Count the matching sources between these bounds, such as price=50,100. May be repeated."`
}

// A sortFlag gains a key each time that it is given.
type sortFlag struct{ keys []string }

func (f *sortFlag) Decode(ctx *kong.DecodeContext) error {
	f.keys = append(f.keys, "")
	return ctx.Scan.PopValueInto("field", &f.keys[len(f.keys)-1])
}

// apply must follow that of the flags that set Group and Filter.
func (f *orderFlags) apply(q *core.Query) error {
	for _, text := range f.Boost {
		boost, err := parseBoost(text)
		if err != nil {
			return usageError{fmt.Errorf("--boost %q: %s", text, strings.TrimPrefix(err.Error(), "body: "))}
		}
		q.Boost = append(q.Boost, boost)
	}
	for _, text := range slices.Backward(f.Sort.keys) {
		if text != "" {
			q.Sort = parseSort(text, q.Sort)
		}
	}
	if f.GroupBy != "" && q.Group != "" && q.Group != core.GroupSection {
		return usageError{errors.New("--group-by already gives one hit for a source at most; leave --group out")}
	} else if f.GroupBy != "" {
		q.Group = core.GroupByField(f.GroupBy)
	}
	if q.Stats = f.Stats; q.Filter == nil && len(f.Stats)+len(f.Ranges) > 0 {
		q.Filter = core.Filter{} // With no words, they describe the whole scope.
	}
	return f.applyRanges(q)
}

func (f *orderFlags) applyRanges(q *core.Query) error {
	for _, text := range f.Ranges {
		at := strings.LastIndexByte(text, '=')
		parsed, err := wire.Decode[core.Ranges]([]byte(`{"bounds":[` + text[at+1:] + `]}`))
		if at < 1 || err != nil || len(parsed) != 1 {
			return usageError{fmt.Errorf("--ranges %q: must be a field and its bounds, such as price=50,100", text)}
		}
		if q.Ranges == nil {
			q.Ranges = core.Ranges{}
		}
		q.Ranges[text[:at]] = append(q.Ranges[text[:at]], parsed["bounds"]...)
	}
	return nil
}

// parseSort takes an order and a reading off the end, whichever comes first.
func parseSort(text string, then *core.Sort) *core.Sort {
	s := &core.Sort{Field: text, Then: then}
	for {
		at := strings.LastIndexByte(s.Field, ':')
		switch suffix := s.Field[at+1:]; {
		case at < 0:
			return s
		case s.Order == "" && (suffix == "asc" || suffix == "desc"):
			s.Order = core.Order(suffix)
		case s.As == "" && (suffix == "text" || suffix == "time"):
			s.As = core.SortAs(suffix)
		default:
			return s
		}
		s.Field = s.Field[:at]
	}
}

var boostForm = regexp.MustCompile(`(?s)^(.*?)(?:\^([^=^]*))?$`)

// parseBoost reads JSON, CONDITION^FACTOR, or FIELD[~HALF_LIFE][^WEIGHT].
func parseBoost(text string) (b core.Boost, err error) {
	if strings.HasPrefix(strings.TrimSpace(text), "{") {
		return wire.Decode[core.Boost]([]byte(text))
	}
	match := boostForm.FindStringSubmatch(text)
	subject, hasNumber := match[1], match[1] != text
	number, err := strconv.ParseFloat(match[2], 64)
	switch isCondition := strings.ContainsAny(subject, "=<>"); {
	case err != nil && (hasNumber || isCondition):
		return b, errors.New("must end in ^ and a number, such as stocked=true^2 or sales^0.5")
	case isCondition:
		b.Factor = number
		b.Filter, err = parseWhere(subject)
		return b, err
	case hasNumber:
		b.Weight = &number
	}
	b.Field, b.HalfLife, _ = strings.Cut(subject, "~")
	return b, nil
}
