package writer

import (
	"maps"
	"slices"

	"searchd/core/internal/catalog"
	"searchd/core/internal/searchable"
	"searchd/core/internal/segment"
)

// A Stamp tells one write of a source from every other. It is zero for no source.
type Stamp struct {
	Version           uint64
	Revision, Chunker string
}

// SameWrite overlooks the chunker, whose record a Move or a reindex may have changed in a copy.
func (s Stamp) SameWrite(o Stamp) bool { return s.Version == o.Version && s.Revision == o.Revision }

// StampOf returns the stamp that a source was read with.
func StampOf(s *segment.Source) Stamp { return Stamp{s.Version, s.Revision, s.Chunker} }

// Stamp returns that of a live source.
func (c *Content) Stamp(source string) Stamp { return c.Locate(source).stamp() }

// Source returns a copy of a source, which must be live.
func (c *Content) Source(text *segment.TextReader, source string) *segment.Source {
	i, ordinal := c.find(source)
	return text.Source(c.Views[i].Segment, ordinal)
}

// Fields returns a copy of those of a source, which must be live.
func (c *Content) Fields(text *segment.TextReader, source string) map[string]any {
	i, ordinal := c.find(source)
	return text.Fields(c.Views[i].Segment, ordinal)
}

// Stamp is Content.Stamp, with the draft's own sources.
func (d *Draft) Stamp(source string) Stamp { return d.Locate(source).stamp() }

func (s Stored) stamp() Stamp {
	switch {
	case s.Added != nil:
		return StampOf(s.Added)
	case s.View == nil:
		return Stamp{}
	}
	stamp := Stamp{s.View.Version(s.Ordinal), s.Revision(), string(s.View.Chunker(s.Ordinal))}
	if s.Patch != nil {
		stamp.Version = s.Patch.Version
	}
	return stamp
}

// Pending returns copies of the draft's own sources, which share their vectors. Beside a
// reindex, none of those is a patch.
func (d *Draft) Pending() (sources []*segment.Source) {
	for _, id := range slices.Sorted(maps.Keys(d.addedAt)) {
		source := *d.added[d.addedAt[id]].Source
		source.Sections = slices.Clone(source.Sections)
		for i := range source.Sections {
			source.Sections[i].Chunks = slices.Clone(source.Sections[i].Chunks)
		}
		sources = append(sources, &source)
	}
	return sources
}

// Count returns the number of sources, with the draft's own.
func (d *Draft) Count() int64 {
	added, _ := d.Added()
	return d.Live().Sources + added
}

// Mirror is Write for copies of another ref's sources, which keep their versions.
func (d *Draft) Mirror(copies []*segment.Analysed, remove []string) {
	if len(copies)+len(remove) == 0 {
		return
	}
	versions := make([]uint64, len(copies))
	for i, a := range copies {
		versions[i] = a.Source.Version
	}
	d.Write(d.Ref().Pins, copies, remove)
	for i, a := range copies {
		a.Source.Version = versions[i]
	}
}

// removalsFromReindex reads what a write takes off a reindex's branch, and returns the step
// that does it: whatever leaves main, so that the branch never holds up an erasure.
// A branch that is ready keeps replaced sources, as nothing would renew them.
func (d *Draft) removalsFromReindex(put []*segment.Analysed, remove []string) func() {
	ref := d.Root.ReindexBranch()
	if ref == nil || d.Name != catalog.Main || d.At(ref.Name).Damage != nil {
		return func() {}
	}
	branch, gone := d.At(ref.Name), slices.Clone(remove)
	if d.Root.Reindexing() {
		for _, a := range put {
			gone = append(gone, a.Source.ID)
		}
	}
	gone = slices.DeleteFunc(gone, func(source string) bool { return branch.Stamp(source) == Stamp{} })
	return func() { branch.Mirror(nil, gone) }
}

// PromoteReindex ends a reindex by making its branch main. The branch is deleted,
// unless tags were made from it.
func (d *Draft) PromoteReindex() {
	branch := d.At(catalog.ReindexRef)
	branch.Promote()
	d.Root.Reindex.Stage = catalog.Promoted
	if !slices.ContainsFunc(d.Root.Refs, func(r catalog.Ref) bool { return r.Tag && r.Parent == d.Root.Reindex.Generation }) {
		branch.Remove()
	}
}

// CallsForReindex reports whether the settings name other searchable fields than main has, and no
// reindex has begun. Keyed terms have no text to be indexed again.
func (t Tuning) CallsForReindex(root *catalog.Root) bool {
	main, named := root.Ref(catalog.Main), root.Settings.SearchableOver(t.Searchable)
	return named != nil && main != nil && main.Pins.Key == "" && !main.Pins.Provisional && root.Ref(catalog.ReindexRef) == nil &&
		!main.Pins.Searchable.SameNames(searchable.Pin(named))
}
