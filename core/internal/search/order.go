package search

import (
	"slices"

	"searchd/core/internal/boost"
	"searchd/core/internal/fault"
	"searchd/core/internal/filter"
	"searchd/core/internal/query"
)

// checkOneCollation refuses to sort as text the scopes of several languages, whose keys do not compare.
func (d *driver) checkOneCollation() error {
	a := d.first()
	if a < 0 || !slices.ContainsFunc(d.Sort, func(k query.SortKey) bool { return k.AsText }) {
		return nil
	}
	b := d.firstWhere(func(p scopePins) bool { return p.Language != d.scopes[a].Language })
	if b < 0 {
		return nil
	}
	return fault.Invalid("scopes", `differ in language, and so in the order of text: %q has %q and %q has %q; search them apart, or sort without "as"`,
		d.Scopes[a], d.scopes[a].Language, d.Scopes[b], d.scopes[b].Language)
}

// titleUser returns the key of the request that names $title, or "".
func (r *Request) titleUser() string {
	switch {
	case r.Filter.Where.UsesTitle() || r.Within.UsesTitle():
		return "filter"
	case slices.ContainsFunc(r.Sort, func(k query.SortKey) bool { return k.By == filter.Title }):
		return "sort"
	case slices.ContainsFunc(r.Boost, func(rule boost.Rule) bool { return rule.Where.UsesTitle() }):
		return "boost"
	}
	return ""
}
