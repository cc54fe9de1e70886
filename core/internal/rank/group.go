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

func (g Group) key(leaves []Leaf, e Entry) groupKey {
	leaf := &leaves[e.Leaf]
	index := leaf.SectionOf(e.Row)
	if g == BySource {
		index = leaf.SourceOf(index)
	}
	return groupKey{e.Leaf, index}
}

// precedes decides between two rows of one source that have one score: by
// section id, and within a section for the earlier.
func (p *Leaf) precedes(a, b uint32) bool {
	if x, y := p.SectionOf(a), p.SectionOf(b); x != y {
		return bytes.Compare(p.SectionID(x), p.SectionID(y)) < 0
	}
	return a < b
}
