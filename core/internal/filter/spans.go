package filter

import (
	"slices"
	"strings"
)

// A group is those operands of an "and" or an "or" that test one subject and nothing else.
// Where the subject has one value at most, they come to one leaf. So a thousand ranges cost
// what they match, and not each half a segment. An operand of any other kind is a group of
// its own, with no leaf.
type group struct {
	operands []*Condition
	leaf     *Condition
}

func groupOperands(k kind, operands []*Condition) (groups []group) {
	bySubject := map[string]int{}
	for _, operand := range operands {
		leaf := operand.asLeaf()
		if leaf == nil {
			groups = append(groups, group{operands: []*Condition{operand}})
			continue
		}
		if _, ok := bySubject[leaf.subject]; !ok {
			bySubject[leaf.subject] = len(groups)
			groups = append(groups, group{leaf: &Condition{subject: leaf.subject, usesAt: leaf.usesAt}})
		}
		g := &groups[bySubject[leaf.subject]]
		if k == all && g.operands != nil {
			g.leaf.spans = intersect(disjoint(g.leaf.spans), disjoint(leaf.spans))
		} else {
			g.leaf.spans = append(g.leaf.spans, leaf.spans...)
		}
		g.operands = append(g.operands, operand)
	}
	for _, g := range groups {
		if g.leaf != nil {
			g.leaf.spans = disjoint(g.leaf.spans)
		}
	}
	return groups
}

// asLeaf returns the leaf that equals c for a subject of one value, or nil if there is none.
func (c *Condition) asLeaf() *Condition {
	switch {
	case c.kind == within:
		return c
	case len(c.groups) == 1:
		return c.groups[0].leaf
	}
	return nil
}

// disjoint returns the same keys as sorted spans that neither overlap nor are empty.
func disjoint(spans []span) (merged []span) {
	for _, s := range slices.SortedFunc(slices.Values(spans), func(a, b span) int { return strings.Compare(a.from, b.from) }) {
		switch last := len(merged) - 1; {
		case s.from >= s.to:
		case last >= 0 && s.from <= merged[last].to:
			merged[last].to = max(merged[last].to, s.to)
		default:
			merged = append(merged, s)
		}
	}
	return merged
}

// intersect takes two results of disjoint.
func intersect(a, b []span) (shared []span) {
	for len(a) > 0 && len(b) > 0 {
		if s := (span{max(a[0].from, b[0].from), min(a[0].to, b[0].to)}); s.from < s.to {
			shared = append(shared, s)
		}
		if a[0].to < b[0].to {
			a = a[1:]
		} else {
			b = b[1:]
		}
	}
	return shared
}
