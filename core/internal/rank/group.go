package rank

import "bytes"

// A Group says which rows compete for one place in a ranking.
type Group bool

// The groups. A source has live rows in only one leaf.
const (
	BySection Group = false
	BySource  Group = true
)

// A groupKey names a section or a source.
type groupKey struct {
	leaf  int32
	index uint32
}

// Of returns the number of a row's section or source within its leaf.
func (g Group) Of(leaf *Leaf, row uint32) uint32 {
	section := leaf.SectionOf(row)
	if g == BySource {
		return leaf.SourceOf(section)
	}
	return section
}

// precedes decides between two rows of one source that have one score: by
// section id, and within a section for the earlier.
func (l *Leaf) precedes(a, b uint32) bool {
	if x, y := l.SectionOf(a), l.SectionOf(b); x != y {
		return bytes.Compare(l.SectionID(x), l.SectionID(y)) < 0
	}
	return a < b
}
