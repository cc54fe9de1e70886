package segment

import (
	"context"
	"sort"
	"sync"

	"searchd/core/internal/corrupt"
	"searchd/core/internal/postings"
)

// A freshInput is the input of Write, with its sections and chunks numbered.
type freshInput struct {
	sources  []*Analysed
	sections []freshSection
	rows     []freshRow

	// inverted is ready once inverting is done.
	inverting sync.WaitGroup
	inverted  inversion
}

type freshSection struct {
	*Section
	source *Source
}

type freshRow struct {
	*Chunk
	spans *[postings.BaseFields]span
	// fields has the spans of those that follow.
	fields []span
}

func (r freshRow) words(field int) uint32 {
	var s span
	if field < postings.BaseFields {
		s = r.spans[field]
	} else if field-postings.BaseFields < len(r.fields) {
		s = r.fields[field-postings.BaseFields]
	}
	return s.to - s.from
}

func newFreshInput(sources []*Analysed) *freshInput {
	in := &freshInput{sources: sources, sections: make([]freshSection, 0, len(sources)), rows: make([]freshRow, 0, len(sources))}
	for _, a := range sources {
		first := len(in.rows)
		for i := range a.Source.Sections {
			section := &a.Source.Sections[i]
			in.sections = append(in.sections, freshSection{section, a.Source})
			for j := range section.Chunks {
				in.rows = append(in.rows, freshRow{&section.Chunks[j], &a.chunks[len(in.rows)-first], a.fields})
			}
		}
	}
	return in
}

// A liveInput is the input of Merge: the live sources of views, read where they lie.
type liveInput struct {
	views []*View
	// Run i of each renumbering covers the same unbroken range of live sources.
	sources, sections, rows renumbering
	// keepsNumbers says that dead rows leave gaps.
	keepsNumbers bool

	ctx   context.Context
	w     *fileWriter
	yield func()
	steps int
}

func newLiveInput(ctx context.Context, w *fileWriter, views []*View, yield func()) *liveInput {
	in := &liveInput{views: views, ctx: ctx, w: w, yield: yield}
	in.sources.input, in.sections.input, in.rows.input = in, in, in
	for _, v := range views {
		first := uint32(0)
		for _, end := range append(v.dead.ToArray(), uint32(v.counts.Sources)) {
			in.step()
			if first < end {
				shape := v.shape()
				in.sources.add(v.Segment, uint64(first), uint64(end), int(end))
				in.sections.add(v.Segment, shape.sourceSection.At(int(first)), shape.sourceSection.At(int(end)), v.sections)
				in.rows.add(v.Segment, shape.sourceRow.At(int(first)), shape.sourceRow.At(int(end)), v.Rows())
			}
			first = end + 1
		}
	}
	return in
}

// addWhole adds a view with all its numbers as they are, dead or not.
func (in *liveInput) addWhole(v *View) {
	in.views, in.keepsNumbers = append(in.views, v), true
	in.sources.add(v.Segment, 0, uint64(v.counts.Sources), int(v.counts.Sources))
	in.sections.add(v.Segment, 0, uint64(v.sections), v.sections)
	in.rows.add(v.Segment, 0, uint64(v.Rows()), v.Rows())
}

// step counts a few microseconds of work, and now and then calls stopped.
func (in *liveInput) step() {
	in.steps++
	if in.steps%64 == 0 {
		in.stopped()
	}
}

// stopped gives way to searches, and reports whether the merge has failed or been cancelled.
func (in *liveInput) stopped() bool {
	if in.yield != nil {
		in.yield()
	}
	in.w.fail(in.ctx.Err())
	return in.w.err != nil
}

// A renumbering leads from numbers in the new segment to those in the old ones.
type renumbering struct {
	input *liveInput
	runs  []numberRun
	count int
	last  *numberRun // the run of the last look-up, which is usually that of the next
}

// A numberRun maps the new numbers in [first, end) to a segment's, from old on.
type numberRun struct {
	segment         *Segment
	first, end, old uint32
}

func (r numberRun) oldRange() (from, to int) { return int(r.old), int(r.old + r.end - r.first) }

// add appends the numbers in [from, to) of a segment that has limit in all.
func (n *renumbering) add(s *Segment, from, to uint64, limit int) {
	if from > to || to > uint64(limit) {
		corrupt.Fail("a column of offsets is out of order")
	}
	end := n.count + int(to-from)
	n.runs = append(n.runs, numberRun{s, uint32(n.count), uint32(end), uint32(from)})
	n.count, n.last = end, &n.runs[0]
}

func (n *renumbering) locate(i uint32) (*Segment, uint32) {
	if i%16 == 0 {
		n.input.step()
	}
	if i < n.last.first || i >= n.last.end {
		n.last = &n.runs[sort.Search(len(n.runs), func(r int) bool { return n.runs[r].end > i })]
	}
	return n.last.segment, n.last.old + i - n.last.first
}
