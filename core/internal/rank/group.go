package rank

import "bytes"

// A Group says which rows compete for one place in a ranking.
type Group uint8

// The groups. A source has live rows in only one leaf, but a value may have them in all.
const (
	BySection Group = iota
	BySource
	// ByValue goes by each leaf's Values. A source that has none is a group of its own.
	ByValue
	// ByChunk lets no rows compete.
	ByChunk
)

// A groupKey names a section or a source, or with a leaf of anyLeaf a value.
type groupKey struct {
	leaf  int32
	index uint32
}

const anyLeaf = -1

// Of returns the number, within its leaf, of a row's section, of the row itself, or else of its source.
func (g Group) Of(leaf *Leaf, row uint32) uint32 {
	switch g {
	case ByChunk:
		return row
	case BySection:
		return leaf.SectionOf(row)
	}
	return leaf.SourceOf(leaf.SectionOf(row))
}

// JoinsSections reports whether the sections of a source compete.
func (g Group) JoinsSections() bool { return g == BySource || g == ByValue }

// GroupValue returns the key of the value by which a source is grouped, in place, or nil.
func (l *Leaf) GroupValue(source uint32) []byte {
	if l.Values == nil || l.Values.Least[source] == 0 {
		return nil
	}
	return l.Values.Key(l.Values.Least[source])
}

// valueKey numbers the values of all leaves as they turn up.
func (t *Top) valueKey(value []byte) groupKey {
	number, ok := t.values[string(value)]
	if !ok {
		if t.values == nil {
			t.values = map[string]uint32{}
		}
		number = uint32(len(t.values))
		t.values[string(value)] = number
	}
	return groupKey{anyLeaf, number}
}

// precedes decides between two rows of one group that have one score: by source id, by
// section id, and within a section for the earlier.
func (t *Top) precedes(a, b Entry) bool {
	x, y := &t.leaves[a.Leaf], &t.leaves[b.Leaf]
	sectionA, sectionB := x.SectionOf(a.Row), y.SectionOf(b.Row)
	if x == y && sectionA == sectionB {
		return a.Row < b.Row
	}
	if sourceA, sourceB := x.SourceOf(sectionA), y.SourceOf(sectionB); x != y || sourceA != sourceB {
		return bytes.Compare(x.IDBytes(sourceA), y.IDBytes(sourceB)) < 0
	}
	return bytes.Compare(x.SectionID(sectionA), y.SectionID(sectionB)) < 0
}
