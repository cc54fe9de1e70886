package wire

import (
	"errors"
	"reflect"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"searchd/core"
	"searchd/internal/limits"
)

// A FieldGroup is the JSON form of core.GroupByField.
type FieldGroup struct {
	Field string `json:"field" check:"required,nonempty" doc:"Gives the best hit of each of its values."`
}

// group reads a name, or a FieldGroup.
func (r *reader) group() core.Group {
	if r.peek() == '{' {
		var g FieldGroup
		r.object(reflect.ValueOf(&g).Elem())
		return core.GroupByField(g.Field)
	}
	g := core.Group(r.string())
	if _, ok := g.Field(); ok {
		r.fail(`must be "section", "source" or "chunk", or name a field as {"field": "model"} does`)
	}
	return g
}

func marshalGroup(enc *jsontext.Encoder, g core.Group) error {
	if name, ok := g.Field(); ok {
		return json.MarshalEncode(enc, FieldGroup{name})
	}
	return errors.ErrUnsupported // The library then writes it as a string.
}

// sortKeys reads a list of keys into the first.
func (r *reader) sortKeys(first *core.Sort) {
	var last *core.Sort
	for i := range r.items() {
		switch {
		case i == 0:
			last = first
		case i >= limits.SortKeys:
			r.fail("is past the limit of %d keys; send fewer", limits.SortKeys)
		default:
			last.Then = new(core.Sort)
			last = last.Then
		}
		r.object(reflect.ValueOf(last).Elem())
	}
	if last == nil {
		r.fail("must not be empty; give a key or leave sort out")
	}
}

func marshalSort(enc *jsontext.Encoder, s core.Sort) error {
	if s.Then == nil {
		return errors.ErrUnsupported
	}
	var keys []core.Sort
	// One key too many is enough to be refused, and a chain that loops must end somewhere.
	for key := &s; key != nil && len(keys) <= limits.SortKeys; key = key.Then {
		keys = append(keys, *key)
		keys[len(keys)-1].Then = nil
	}
	return json.MarshalEncode(enc, keys)
}

func (r *reader) ranges() core.Ranges {
	ranges := core.Ranges{}
	r.took(mapBytes)
	for key := range r.members() {
		name := string(key)
		r.took(entryBytes + len(name))
		if len(ranges) == limits.Fields {
			r.fail("is past the limit on the number of fields; send fewer")
		}
		ranges[name] = r.list(func() any { return r.scalar("a number") })
	}
	return ranges
}

func marshalRanges(enc *jsontext.Encoder, ranges core.Ranges) error {
	fields := make(core.Fields, len(ranges))
	for name, bounds := range ranges {
		fields[name] = bounds
	}
	return marshalFields(enc, fields)
}

// appendNumbers appends an answer's stats and ranges, where it has them.
func appendNumbers(b []byte, a *core.Answer) []byte {
	if a.Stats != nil {
		b = appendObject(append(b, `,"stats":`...), a.Stats, appendStats)
	}
	if a.Ranges != nil {
		b = appendObject(append(b, `,"ranges":`...), a.Ranges, appendInts)
	}
	return b
}

func appendStats(b []byte, s core.FieldStats) []byte {
	b = appendField(append(b, `{"min":`...), s.Min)
	b = appendField(append(b, `,"max":`...), s.Max)
	return append(appendInt(append(b, `,"count":`...), s.Count), '}')
}

func appendInts(b []byte, all []int) []byte {
	b = append(b, '[')
	for i, n := range all {
		b = appendInt(comma(b, i), n)
	}
	return append(b, ']')
}

// unmarshalStats keeps every digit of an integer.
func unmarshalStats(b []byte, s *core.FieldStats) error {
	return read(b, nil, func(r *reader) {
		for key := range r.members() {
			switch name := string(key); {
			case r.skipNull():
			case name == "min":
				s.Min = r.scalar("a number")
			case name == "max":
				s.Max = r.scalar("a number")
			case name == "count":
				s.Count = int(r.integer(0, 1<<62))
			default:
				r.raw()
			}
		}
	})
}
