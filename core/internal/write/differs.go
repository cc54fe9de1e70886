package write

import (
	"maps"
	"slices"

	"searchd/core/internal/fault"
	"searchd/core/internal/segment"
	"searchd/core/internal/writer"
)

// An upsert under the current revision writes nothing, and says whether it differs from what is
// stored. Only this much can be compared:
//
//  1. A derived revision vouches for all but the fields, which a patch may have changed. Those are
//     in the segment's index, so sending an unchanged source again reads no text.
//  2. A text is not stored as it came, and its chunker may have found a title, a time and more
//     fields. So only the title, time and fields that the upsert gives itself count.
//  3. Keyed terms keep neither a title nor any text.

// A comparison is what an upsert was found to be against the source of one version. The writer
// need not repeat what predict has done.
type comparison struct {
	version uint64
	differs bool
}

// checkRepeat sets the Effect of an upsert that repeats the revision. If it also names that one
// as the one that it replaces, it was meant to change the source, and must not seem to succeed.
func (b *batch) checkRepeat(o *Op, p *plan) error {
	switch now := b.present(o.Source, p); {
	case now.Added != nil:
		o.Effect.Differs = o.differsFromAdded(now.Added, b.key == nil)
	case now.Patch != nil:
		o.Effect.Differs = o.differsFromRow(&p.text, now, b.key == nil)
	case now.View != nil:
		if version := now.View.Version(now.Ordinal); version != o.compared.version {
			o.compared = comparison{version, o.differsFromRow(&p.text, now, b.key == nil)}
		}
		o.Effect.Differs = o.compared.differs
	}
	if !o.Effect.Differs || o.Replaces == nil || *o.Replaces != o.Effect.Revision {
		return nil
	}
	e := fault.Errorf(fault.ErrConflict, "revision: %q is the current one, and the source is stored with other content: give a new revision, or leave it out, or patch the fields", *o.Replaces)
	e.Revision = o.Replaces
	return e
}

// differsIn reports whether an upsert has another title or time than the stored one.
func (u *Upsert) differsIn(given, stored string) bool {
	return given != stored && (given != "" || u.Text == nil)
}

// differsFromAdded compares an upsert with a source that is in no segment yet.
func (o *Op) differsFromAdded(source *segment.Source, hasText bool) bool {
	u := o.Upsert.Read()
	if u.differsIn(u.At, source.At) || hasText && u.differsIn(u.Title, source.Title) || !hasFields(source.Fields, o.Fields, u.Text == nil) {
		return true
	}
	return hasText && u.Text == nil && !u.hasSections(len(source.Sections),
		func(i int) (segment.Section, int) { return source.Sections[i], len(source.Sections[i].Chunks) },
		func(i, j int) string { return source.Sections[i].Chunks[j].Text })
}

// differsFromRow compares an upsert with a source in a segment, and stops at the first difference.
func (o *Op) differsFromRow(text *segment.TextReader, row writer.Stored, hasText bool) bool {
	u, s, source := o.Upsert.Read(), row.View.Segment, row.Ordinal
	same, sure := true, false
	if row.Patch == nil {
		same, sure = s.HasFields(source, o.Fields, u.Text == nil)
	}
	if !same || !sure && !hasFields(row.Fields(text), o.Fields, u.Text == nil) {
		return true
	}
	if u.Revision == "" {
		return false
	}
	if u.differsIn(u.At, s.Info(source).At) || hasText && (u.Title != "" || u.Text == nil) && u.Title != text.Title(s, source) {
		return true
	}
	first, end := s.SourceSections(source)
	var firstRow int
	section := func(i int) (segment.Section, int) {
		var endRow int
		firstRow, endRow = s.SectionRows(uint32(first + i))
		return text.Section(s, uint32(first+i)), endRow - firstRow
	}
	return hasText && u.Text == nil && !u.hasSections(end-first, section, func(_, j int) string { return text.Chunk(s, uint32(firstRow+j)) })
}

// hasFields reports whether some stored fields include the given ones, and with only, no others.
func hasFields(stored, given map[string]any, only bool) bool {
	if only {
		return maps.EqualFunc(stored, given, segment.SameValue)
	}
	for name, value := range given {
		if !segment.SameValue(stored[name], value) {
			return false
		}
	}
	return true
}

// hasSections reports whether an upsert has the text of so many stored sections. It asks for each
// with its number of chunks, and then for those.
func (u *Upsert) hasSections(count int, section func(i int) (segment.Section, int), chunk func(i, j int) string) bool {
	if count != u.Sections.Len() {
		return false
	}
	for i := range count {
		given := u.Sections.Section(i)
		stored, chunks := section(i)
		if chunks != u.Sections.ChunkCount(i) || given.Heading != stored.Heading || given.At != stored.At || !slices.Equal(given.Context, stored.Context) {
			return false
		}
		for j := range chunks {
			if text, _, _ := u.Sections.Chunk(i, j); text != chunk(i, j) {
				return false
			}
		}
	}
	return true
}
