package writer

import (
	"bytes"
	"cmp"
	"iter"
	"slices"

	"searchd/core/internal/segment"
)

// Sources describes the first limit sources whose ids are greater than after,
// and reports whether there are more.
func (c *Content) Sources(after string, limit int) (infos []segment.Info, more bool) {
	return c.page(limit, byID, func(v *segment.View) iter.Seq[uint32] { return v.ByID(after) })
}

// SourcesCutBy is Sources, of those whose chunker is wanted.
func (c *Content) SourcesCutBy(wanted func(chunker []byte) bool, after string, limit int) (infos []segment.Info, more bool) {
	return c.page(limit, byID, func(v *segment.View) iter.Seq[uint32] {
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
	infos, more = c.page(limit, byVersion(floor), func(v *segment.View) iter.Seq[uint32] {
		if floor == 0 || version > floor {
			return v.ByVersionAfter(version, id)
		}
		return func(yield func(uint32) bool) {
			for ordinal := range v.ByID(id) {
				if v.Version(ordinal) <= floor && !yield(ordinal) {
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

// A place is where a source lies.
type place struct {
	view    *segment.View
	ordinal uint32
}

func byID(a, b place) int { return bytes.Compare(a.view.IDBytes(a.ordinal), b.view.IDBytes(b.ordinal)) }

func byVersion(floor uint64) func(a, b place) int {
	return func(a, b place) int {
		return cmp.Or(cmp.Compare(max(a.view.Version(a.ordinal), floor), max(b.view.Version(b.ordinal), floor)), byID(a, b))
	}
}

// page merges the views' walks, which are in the given order. It takes no more
// than a page from each.
func (c *Content) page(limit int, order func(a, b place) int, walk func(*segment.View) iter.Seq[uint32]) (infos []segment.Info, more bool) {
	var best []place
	for _, v := range c.Views {
		full, taken := len(best) > limit, 0
		for ordinal := range walk(v) {
			p := place{v, ordinal}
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
