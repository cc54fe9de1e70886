package rank

import "bytes"

// A Group says which rows compete for one place in a ranking.
type Group bool

// The groups. A source has live rows in only one part.
const (
	BySection Group = false
	BySource  Group = true
)

// A groupKey names a section or a source.
type groupKey struct {
	part  int32
	index uint32
}

func (g Group) key(parts []Part, e Entry) groupKey {
	part := &parts[e.Part]
	index := part.SectionOf(e.Row)
	if g == BySource {
		index = part.SourceOf(index)
	}
	return groupKey{e.Part, index}
}

// precedes decides between two rows of one source that have one score: by
// section id, and within a section for the earlier.
func (p *Part) precedes(a, b uint32) bool {
	if x, y := p.SectionOf(a), p.SectionOf(b); x != y {
		return bytes.Compare(p.SectionID(x), p.SectionID(y)) < 0
	}
	return a < b
}
