package writer

import "searchd/core/internal/segment"

// Stored is where a live source lies: in a segment, or among a draft's own. It is zero for
// no source. Reading it must run inside segment.Guard.
type Stored struct {
	View    *segment.View
	Ordinal uint32
	// Added is set in place of the others, and must not be changed.
	Added *segment.Source
}

// Locate finds a source.
func (c *Content) Locate(source string) Stored {
	if i, ordinal := c.find(source); i >= 0 {
		return Stored{View: c.Views[i], Ordinal: ordinal}
	}
	return Stored{}
}

// Locate is Content.Locate, with the draft's own sources.
func (d *Draft) Locate(source string) Stored {
	if i, ok := d.addedAt[source]; ok {
		return Stored{Added: d.added[i].Source}
	}
	return d.Content.Locate(source)
}

// Revision is "" for no source.
func (s Stored) Revision() string {
	switch {
	case s.Added != nil:
		return s.Added.Revision
	case s.View != nil:
		return s.View.Revision(s.Ordinal)
	}
	return ""
}
