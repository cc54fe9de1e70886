package olddecoder

import (
	"slices"

	"searchd/core"
)

// DecodeFilter reads a filter by itself. The engine checks what it means.
func DecodeFilter(text []byte) (core.Filter, error) { return decode(text, (*reader).filter) }

func (r *reader) filter() core.Filter {
	if r.null() {
		return nil
	}
	room := maxItems
	return r.conditions(&room)
}

// conditions reads an object, with room for so many more values in the filter.
func (r *reader) conditions(room *int) core.Filter {
	f := core.Filter{}
	for key := range r.members() {
		name := string(key)
		f[name] = r.condition(room)
	}
	return f
}

func (r *reader) condition(room *int) any {
	*room--
	switch kind := r.peek(); {
	case *room < 0:
		r.fail("is far past the limits of a filter; send a smaller one")
	case (kind == '{' || kind == '[') && len(r.path) >= maxNesting:
		r.tooDeep()
	case kind == '{':
		return r.conditions(room)
	case kind == '[':
		return list(r, func(r *reader) any { return r.condition(room) })
	case !r.null():
		return r.scalar("a value")
	}
	return nil
}

func (r *reader) sort() *core.Sort {
	if r.null() {
		return nil
	}
	var s core.Sort
	for key := range r.members() {
		switch string(key) {
		case "field":
			s.Field = r.nonEmpty()
		case "order":
			s.Order = core.Order(r.nonEmpty())
		default:
			r.unknown("field and order")
		}
	}
	r.require(s.Field != "", "field")
	return &s
}

// appendCounts appends an answer's total and facets, where it has them.
func appendCounts(b []byte, a *core.Answer) []byte {
	if a.Total != nil {
		b = appendInt(append(b, `,"total":`...), *a.Total)
	}
	if a.Facets == nil {
		return b
	}
	names := make([]string, 0, 64)
	for name := range a.Facets {
		names = append(names, name)
	}
	slices.Sort(names)
	b = append(b, `,"facets":{`...)
	for i, name := range names {
		b = append(appendString(comma(b, i), name), ":["...)
		for j, facet := range a.Facets[name] {
			b = appendFacet(comma(b, j), facet)
		}
		b = append(b, ']')
	}
	return append(b, '}')
}

func appendFacet(b []byte, f core.Facet) []byte {
	b = appendField(append(b, `{"value":`...), f.Value)
	return append(appendInt(append(b, `,"count":`...), f.Count), '}')
}

// unmarshalFacet keeps every digit of an integer.
func unmarshalFacet(b []byte, f *core.Facet) (err error) {
	*f, err = decode(b, func(r *reader) (f core.Facet) {
		for key := range r.members() {
			switch string(key) {
			case "value":
				f.Value = r.scalar("a string, a number or a boolean")
			case "count":
				f.Count = int(r.whole(0, 1<<62))
			default:
				r.raw()
			}
		}
		return f
	})
	return err
}
