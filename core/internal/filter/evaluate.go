package filter

import (
	"context"

	"github.com/RoaringBitmap/roaring/v2"

	"searchd/core/internal/corrupt"
	"searchd/core/internal/segment"
)

// Covered returns the live sources that pass whole: in every section, or by
// their own at if they have no section.
func (c *Condition) Covered(v *segment.View) *roaring.Bitmap {
	e := evaluation{View: v}
	if c.UsesTitle() {
		e.titles, _ = v.Column(Title, func(int) error { return nil }) // Only that function could fail.
	}
	sources := e.members(c, false)
	if c.usesAt {
		sections := e.members(c, true)
		for source := range uint32(v.Counts().Sources) {
			switch from, to := v.SourceSections(source); {
			case from == to:
			case sections.CardinalityInRange(uint64(from), uint64(to)) == uint64(to-from):
				sources.Add(source)
			default:
				sources.Remove(source)
			}
		}
	}
	sources.AndNot(v.Dead())
	return sources
}

// evaluate returns the rows that pass, dead or not. After an error they are to be thrown away.
func (c *Condition) evaluate(ctx context.Context, v *segment.View, hold segment.Hold) (_ *roaring.Bitmap, err error) {
	e := evaluation{View: v, stopped: ctx.Err}
	if c.UsesTitle() {
		if e.titles, err = v.Column(Title, hold); err != nil {
			return roaring.New(), err
		}
	}
	members := e.members(c, c.usesAt)
	switch {
	case v.IsFlat():
		return members, ctx.Err()
	case c.usesAt:
		return rowsOf(members, v.SectionRows), ctx.Err()
	}
	return rowsOf(members, v.SourceRows), ctx.Err()
}

type evaluation struct {
	*segment.View
	// stopped, if set, ends the work early, with a result to be thrown away.
	stopped func() error
	// titles is set if the condition needs them.
	titles *segment.Column
	found  []uint32
}

// members returns the sources that pass, or the sections. Whatever does not
// depend on At is worked out for sources, which are fewer.
func (e *evaluation) members(c *Condition, bySection bool) *roaring.Bitmap {
	size := int(e.Counts().Sources)
	if bySection {
		size = e.Sections()
	}
	switch {
	case e.stopped != nil && e.stopped() != nil:
		return roaring.New()
	case bySection && !c.usesAt:
		return rowsOf(e.members(c, false), e.SourceSections)
	case c.kind == within:
		e.find(c, bySection)
		return setOf(e.found, size)
	case c.kind == not:
		return roaring.Flip(e.members(c.operands[0], bySection), 0, uint64(size))
	}
	set := roaring.New()
	if c.kind == all {
		set.AddRange(0, uint64(size))
	}
	for _, g := range c.groups {
		operands := g.operands
		if g.leaf != nil && e.hasOneValue(g.leaf.subject) {
			operands = []*Condition{g.leaf}
		}
		for _, operand := range operands {
			if c.kind == some {
				set.Or(e.members(operand, bySection))
			} else if !set.IsEmpty() {
				set.And(e.members(operand, bySection))
			}
		}
	}
	return set
}

// hasOneValue reports whether no source of the segment has an array for the subject.
func (e *evaluation) hasOneValue(subject string) bool {
	if !segment.IsField(subject) {
		return true
	}
	_, arrays, end := segment.FieldSpan(subject)
	for index := range e.FieldIndexes(subject) {
		if index.Keys.Search(arrays) != index.Keys.Search(end) {
			return false
		}
	}
	return true
}

// find lists a leaf's members in e.found, in any order and maybe repeated.
func (e *evaluation) find(c *Condition, bySection bool) {
	e.found = e.found[:0]
	switch c.subject {
	case Source:
		for _, s := range c.spans {
			e.found = e.SourcesBetween(e.found, s.from, s.to)
		}
	case Title:
		e.findTitles(c.spans)
	case At:
		values, column := e.Times()
		if !bySection {
			column = e.SourceTimes()
		}
		wanted := make([]bool, values.Len())
		for _, s := range c.spans {
			for i, to := values.Search(s.from), values.Search(s.to); i < to; i++ {
				wanted[i] = true
			}
		}
		for i := range column.Len() {
			if at := column.At(i); at < uint64(len(wanted)) && wanted[at] {
				e.found = append(e.found, uint32(i))
			}
		}
	default:
		e.found = e.FindByField(e.found, c.subject, c.findIn)
	}
}

// findIn appends the sources that have a key in any of a leaf's spans.
func (c *Condition) findIn(found []uint32, index *segment.FieldIndex) []uint32 {
	seen := map[int]bool{}
	for _, s := range c.spans {
		// A value that a list repeats is read once.
		if from, to := index.Keys.Search(s.from), index.Keys.Search(s.to); from < to && !seen[from] {
			found, seen[from] = index.Sources(found, from, to), true
		}
	}
	return found
}

func (e *evaluation) findTitles(spans []span) {
	wanted := make([]bool, e.titles.Codes+1)
	for _, s := range spans {
		for code, to := e.titles.Search(s.from), e.titles.Search(s.to); code < to; code++ {
			wanted[code] = true
		}
	}
	for source, code := range e.titles.Least {
		if wanted[code] {
			e.found = append(e.found, uint32(source))
		}
	}
}

// setOf goes through plain bits when there are many members, since a roaring
// bitmap is slow to take them out of order.
func setOf(members []uint32, size int) *roaring.Bitmap {
	if len(members) <= size/1024 {
		return roaring.BitmapOf(members...)
	}
	words := make([]uint64, (size+63)/64)
	for _, m := range members {
		if int(m) >= size {
			corrupt.Fail("an index names a source that is not there")
		}
		words[m/64] |= 1 << (m % 64)
	}
	return roaring.FromDense(words, true)
}
