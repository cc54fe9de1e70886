package writer

import "searchd/core/internal/filter"

// Covered returns the ids of the live sources that pass a condition whole.
func (c *Content) Covered(where *filter.Condition) (sources []string) {
	for _, v := range c.Views {
		for _, ordinal := range where.Covered(v).ToArray() {
			sources = append(sources, v.ID(ordinal))
		}
	}
	return sources
}

// Covered is Content.Covered, with the draft's own sources.
func (d *Draft) Covered(where *filter.Condition) []string {
	sources := d.Content.Covered(where)
	for _, a := range d.added {
		if a != nil && where.Covers(a.Source) {
			sources = append(sources, a.Source.ID)
		}
	}
	return sources
}
