package core

import "slices"

// checkFilters parses the filters of a batch's deletes, which share the limits.
func (b *batch) checkFilters() (err error) {
	var parser filterParser
	for _, o := range b.ops {
		switch {
		case o.filter == nil:
			continue
		case o.source != "":
			err = invalid("filter", "stands in place of source: give only one of them")
		case o.replaces != nil:
			err = invalid("replaces", "goes only with source: leave it out")
		case len(o.filter) == 0:
			err = invalid("filter", "has no condition, and would delete every source: give one, or drop the scope")
		default:
			o.where, err = parser.parse(o.filter)
		}
		if err != nil {
			return o.locate(err)
		}
		b.filtered = true
	}
	return nil
}

// wantCuts has a batch with a filter cut all of its upserts, since a chunker may
// give the fields that the filter tests. It reports whether any is still uncut.
func (b *batch) wantCuts() (uncut bool) {
	if !b.filtered {
		return false
	}
	for _, o := range b.ops {
		o.written = o.upsert != nil
	}
	return slices.ContainsFunc(b.ops, func(o *op) bool { return o.written && o.cut == nil })
}

// sweep plays a delete by filter, and returns how many sources it removes. Those
// that other ops name change in states, and the rest go into the plan.
func (b *batch) sweep(o *op, stored sources, states []sourceState, p *plan) (count int) {
	for _, source := range stored.Covered(o.where) {
		if first, named := b.firsts[source]; !named && !p.swept[source] {
			p.swept[source], p.remove = true, append(p.remove, source)
			count++
		} else if named && states[first].last == nil {
			states[first].revision, states[first].last = "", o
			count++
		}
	}
	for i := range states {
		if s := &states[i]; s.last != nil && s.last.cut != nil && o.where.Covers(s.last.cut) {
			s.revision, s.last = "", o
			count++
		}
	}
	return count
}
