package writer

import (
	"cmp"

	"searchd/core/internal/filter"
	"searchd/core/internal/segment"
)

// Stored is where a live source lies: in a segment, or among a draft's own. It is zero for
// no source. Reading it must run inside segment.Guard.
type Stored struct {
	View    *segment.View
	Ordinal uint32
	// Patch is set beside those if the source has a patch that is in no segment yet.
	Patch *segment.Source
	// Added is set in place of the others. Neither must be changed.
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
	i, ok := d.addedAt[source]
	if ok && !d.added[i].Source.Patch {
		return Stored{Added: d.added[i].Source}
	}
	stored := d.Content.Locate(source)
	if ok {
		stored.Patch = d.added[i].Source
	}
	return stored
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

// Fields returns those of a source that exists. The caller must not change them.
func (s Stored) Fields(text *segment.TextReader) map[string]any {
	if own := cmp.Or(s.Added, s.Patch); own != nil {
		return own.Fields
	}
	return text.Fields(s.View.Segment, s.Ordinal)
}

// Passes is Condition.Covers for a source that exists. It reads no text but a title that is asked about.
func (s Stored) Passes(where *filter.Condition, text *segment.TextReader) bool {
	if s.Added != nil {
		return where.Covers(s.Added)
	}
	info := s.View.Info(s.Ordinal)
	outline := &segment.Source{ID: info.ID, At: info.At, Fields: s.Fields(text)}
	if where.UsesTitle() {
		outline.Title = text.Title(s.View.Segment, s.Ordinal)
	}
	for i, end := s.View.SourceSections(s.Ordinal); i < end; i++ {
		outline.Sections = append(outline.Sections, segment.Section{At: string(s.View.SectionAt(uint32(i)))})
	}
	return where.Covers(outline)
}
