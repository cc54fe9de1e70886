package rank

import (
	"bytes"

	"searchd/core/internal/segment"
)

// IDs holds the source and section ids of some entries, in their order.
type IDs struct {
	segment.IDBatch
	rows []uint32
}

// Find replaces the ids by those of entries.
func (n *IDs) Find(leaves []Leaf, entries []Entry) {
	n.Reset()
	for len(entries) > 0 {
		leaf := entries[0].Leaf
		for n.rows = n.rows[:0]; len(entries) > 0 && entries[0].Leaf == leaf; entries = entries[1:] {
			n.rows = append(n.rows, entries[0].Row)
		}
		n.Add(leaves[leaf].Segment, n.rows)
	}
}

func (n *IDs) compare(i, j int) int {
	if c := bytes.Compare(n.Sources[i], n.Sources[j]); c != 0 {
		return c
	}
	return bytes.Compare(n.Sections[i], n.Sections[j])
}
