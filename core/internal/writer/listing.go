package writer

import (
	"bytes"
	"cmp"
	"iter"
	"slices"

	"searchd/core/internal/filter"
	"searchd/core/internal/segment"
)

// Sources describes the first limit sources whose ids are greater than after,
// and reports whether there are more.
func (c *Content) Sources(after string, limit int) (infos []segment.Info, more bool) {
	return c.page(c.SourceViews(), limit, byID, func(v *segment.View) iter.Seq[uint32] { return v.ByID(after) })
}

// SourcesCutBy is Sources, of those whose chunker is wanted.
func (c *Content) SourcesCutBy(wanted func(chunker []byte) bool, after string, limit int) (infos []segment.Info, more bool) {
	return c.page(c.SourceViews(), limit, byID, func(v *segment.View) iter.Seq[uint32] {
		return func(yield func(uint32) bool) {
			for ordinal := range v.ByID(after) {
				if wanted(v.Chunker(ordinal)) && !yield(ordinal) {
					return
				}
			}
		}
	})
}

// Changes is Sources in the order of version and then id, from just after the
// pair given. No source's version is below the ref's Floor.
func (c *Content) Changes(version uint64, id string, limit int) (infos []segment.Info, more bool) {
	floor := c.Ref().Floor
	if version < floor {
		version, id = floor, ""
	}
	// A patched source comes in the order of its patch.
	infos, more = c.page(c.Views, limit, byVersion(floor), func(v *segment.View) iter.Seq[uint32] {
		if floor == 0 || version > floor {
			return v.ByVersionAfter(version, id)
		}
		return func(yield func(uint32) bool) {
			for ordinal := range v.ByID(id) {
				if !v.Patched().Contains(ordinal) && v.Version(ordinal) <= floor && !yield(ordinal) {
					return
				}
			}
			v.ByVersion(floor + 1)(yield)
		}
	})
	for i := range infos {
		infos[i].Version = max(infos[i].Version, floor)
	}
	return infos, more
}

// A sourceRow is where a source lies.
type sourceRow struct {
	view    *segment.View
	ordinal uint32
}

func byID(a, b sourceRow) int {
	return bytes.Compare(a.view.IDBytes(a.ordinal), b.view.IDBytes(b.ordinal))
}

func byVersion(floor uint64) func(a, b sourceRow) int {
	return func(a, b sourceRow) int {
		return cmp.Or(cmp.Compare(max(a.view.Version(a.ordinal), floor), max(b.view.Version(b.ordinal), floor)), byID(a, b))
	}
}

// page merges the views' walks, which are in the given order. It takes no more
// than a page from each.
func (c *Content) page(views []*segment.View, limit int, order func(a, b sourceRow) int, walk func(*segment.View) iter.Seq[uint32]) (infos []segment.Info, more bool) {
	var best []sourceRow
	for _, v := range views {
		full, taken := len(best) > limit, 0
		for ordinal := range walk(v) {
			p := sourceRow{v, ordinal}
			if v.IsPatches() {
				source := c.Locate(v.ID(ordinal))
				if p = (sourceRow{source.View, source.Ordinal}); p.view == nil {
					continue // A repair has lost it.
				}
			}
			if taken > limit || full && order(p, best[limit]) > 0 {
				break
			}
			best = append(best, p)
			taken++
		}
		slices.SortFunc(best, order)
		best = best[:min(len(best), limit+1)]
	}
	for _, p := range best[:min(len(best), limit)] {
		infos = append(infos, p.view.Info(p.ordinal))
	}
	return infos, len(best) > limit
}

// Covered returns the ids of the live sources that pass a condition whole.
func (c *Content) Covered(where *filter.Condition) (sources []string) {
	for _, v := range c.SourceViews() {
		for _, ordinal := range where.Covered(v).ToArray() {
			sources = append(sources, v.ID(ordinal))
		}
	}
	return sources
}

// Covered is Content.Covered, with the draft's own sources.
func (d *Draft) Covered(where *filter.Condition) []string {
	sources := slices.DeleteFunc(d.Content.Covered(where), func(source string) bool {
		_, patched := d.addedAt[source]
		return patched
	})
	var text segment.TextReader
	for _, a := range d.added {
		if a != nil && d.Locate(a.Source.ID).Passes(where, &text) {
			sources = append(sources, a.Source.ID)
		}
	}
	return sources
}
