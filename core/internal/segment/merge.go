package segment

import (
	"cmp"
	"context"
	"fmt"
	"io"

	"searchd/core/internal/packed"
)

// Merge writes one segment of the live sources of views, in order, so that a
// source's new ordinal is the number of live sources before it. Nothing of a
// dead source is carried over. Text, vectors and postings stream through, and
// text is not analysed again.
func Merge(ctx context.Context, out io.Writer, views []*View, p Params) error {
	for _, v := range views {
		if v.dimensions != p.Dimensions {
			return fmt.Errorf("a segment of %d dimensions cannot be merged into one of %d", v.dimensions, p.Dimensions)
		}
	}
	if err := verifyAll(views); err != nil {
		return err
	}
	return Guard(func() error {
		m := merger{ctx: ctx, w: newFileWriter(out), views: views, yield: p.Yield}
		m.text(p.Dimensions)
		m.vectors()
		m.index(p)
		lengths, err := writeColumns(m.w, m.roster(), p)
		if err != nil {
			return err
		}
		m.postings(lengths, p.Workers)
		if err := cmp.Or(m.w.err, verifyAll(views)); err != nil {
			return err
		}
		return m.w.finish()
	})
}

type merger struct {
	ctx   context.Context
	w     *fileWriter
	views []*View
	yield func()
	steps int
}

// step counts a few microseconds of work, and now and then looks up from it.
func (m *merger) step() {
	if m.steps++; m.steps%64 == 0 {
		m.stopped()
	}
}

func (m *merger) stopped() bool {
	if m.yield != nil {
		m.yield()
	}
	if m.w.err == nil {
		m.w.err = m.ctx.Err()
	}
	return m.w.err != nil
}

// eachRun calls f with each unbroken range of live sources, first to last.
func (m *merger) eachRun(f func(v *View, first, last uint32)) {
	for _, v := range m.views {
		first := uint32(0)
		for _, end := range append(v.dead.ToArray(), uint32(v.counts.Sources)) {
			if m.stopped() {
				return
			}
			if first < end {
				f(v, first, end-1)
			}
			first = end + 1
		}
	}
}

func (v *View) runRows(first, last uint32) (from, to int) {
	from, _ = v.SourceRows(first)
	_, to = v.SourceRows(last)
	return from, to
}

func (m *merger) text(dimensions int) {
	t := newTextWriter(m.w, dimensions)
	var reader TextReader
	m.eachRun(func(v *View, first, last uint32) {
		_, sections := v.SourceSections(last)
		_, rows := v.SourceRows(last)
		t.copy(&reader, v.Segment, v.sourceRecord(first), int(last)+1+sections+rows, m.step)
	})
	t.finish()
}

func (m *merger) vectors() {
	m.w.begin(tagVectors)
	m.eachRun(func(v *View, first, last uint32) {
		const step = 4096
		for from, to := v.runRows(first, last); from < to && !m.stopped(); from += step {
			m.w.write(packed.Bytes(v.Vectors(from, min(from+step, to))))
		}
	})
}
