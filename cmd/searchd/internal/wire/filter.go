package wire

import "searchd/core"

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
		return r.list(func() any { return r.condition(room) })
	case !r.null():
		return r.scalar("a value")
	}
	return nil
}
