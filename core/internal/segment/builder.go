package segment

import (
	"context"
	"encoding/binary"
	"fmt"
	"io"
	"unsafe"

	"searchd/core/internal/ivf"
	"searchd/core/internal/packed"
)

// A builder holds the input of a new segment, and what one region leaves for a later
// one. Regions are written one at a time, so a merge takes about 40 bytes a source.
type builder struct {
	w                       *fileWriter
	params                  Params
	sources, sections, rows int

	// Exactly one of the two inputs is set.
	fresh *freshInput
	live  *liveInput
	// erasure is set beside live, in Erase.
	erasure *erasure

	index        ivf.Bytes
	fieldsApart  bool
	records      *recordWriter
	terms        *termsWriter
	lengths      []float32 // of each row, under the weights of the footer's bounds
	fieldLengths []byte

	// scratch and buf are reused from column to column.
	scratch []uint64
	buf     []byte
}

// Write builds a segment of one object, of sources with distinct ids. A source's ordinal is
// its index. Words analysed for other sources leave no trace.
func Write(out io.Writer, sources []*Analysed, p Params) error {
	in := newFreshInput(sources)
	b := &builder{w: newFileWriter(out, nil), params: p, fresh: in, sources: len(sources), sections: len(in.sections), rows: len(in.rows)}
	// The words are inverted while the other regions are written, unless there are few.
	const minParallel = 64
	if len(sources) < minParallel {
		in.inverted = invert(sources)
	} else {
		in.inverting.Go(func() { in.inverted = invert(sources) })
		defer in.inverting.Wait()
	}
	if err := b.writeRegions(); err != nil {
		return err
	}
	return b.w.finish()
}

// Merge writes one segment of the live sources of views, in order, so that a
// source's new ordinal is the number of live sources before it. Nothing of a
// dead source is carried over. Text, vectors and postings stream through, and
// text is not analysed again. A view's patches are folded in. If it has packs, out gets its head.
func Merge(ctx context.Context, out io.Writer, views []*View, p Params) error {
	for _, v := range views {
		// Sources without chunks may have been stored before the scope had its model.
		if v.dimensions != p.Dimensions && v.Rows() > 0 {
			return fmt.Errorf("a segment of %d dimensions cannot be merged into one of %d", v.dimensions, p.Dimensions)
		}
	}
	if err := verifyAll(views); err != nil {
		return err
	}
	return Guard(func() error {
		w := newFileWriter(out, p.Packs)
		in := newLiveInput(ctx, w, views, p.Yield)
		b := &builder{w: w, params: p, live: in, sources: in.sources.count, sections: in.sections.count, rows: in.rows.count}
		if err := b.writeRegions(); err != nil {
			return err
		}
		if err := verifyAll(views); err != nil {
			return err
		}
		return w.finish()
	})
}

func (b *builder) writeRegions() error {
	if most := max(b.sources, b.sections, b.rows); most > MaxChunks {
		return fmt.Errorf("a segment holds at most %d sources, sections or chunks, not %d", MaxChunks, most)
	}
	b.w.counts = Counts{Sources: int64(b.sources), Chunks: int64(b.rows)}
	if b.isPatches() {
		b.params.Dimensions = 0
	}
	b.w.sections, b.w.dimensions, b.fieldsApart = b.sections, b.params.Dimensions, b.decideFieldsApart()
	for _, r := range &regions {
		if b.erasure != nil && len(b.erasure.sources) == 0 && !r.patched {
			b.keepRegion(&r)
			continue
		}
		if b.w.err != nil || r.wanted != nil && !r.wanted(b) {
			continue
		}
		b.w.begin(&r)
		switch {
		case b.erasure != nil && r.erase != nil:
			r.erase(b)
		case b.live != nil && r.merge != nil:
			r.merge(b)
		default:
			r.write(b)
		}
	}
	return b.w.err
}

func (b *builder) hasPacks() bool { return b.w.packOut != nil }

// bySource returns a function from a source's ordinal in the new segment to one of its
// values. Write takes the value from the source, and Merge from the segment that has it.
func bySource[T any](b *builder, fresh func(*Source) T, stored func(*Segment, uint32) T) func(uint32) T {
	if b.live == nil {
		return func(i uint32) T { return fresh(b.fresh.sources[i].Source) }
	}
	value := func(i uint32) T { return stored(b.live.sources.locate(i)) }
	if b.erasure != nil {
		return orBlank(b.erasure.dead, func() T { return fresh(blankSource) }, value)
	}
	return value
}

// bySection is bySource for a value of each section.
func bySection[T any](b *builder, fresh func(freshSection) T, stored func(*Segment, uint32) T) func(uint32) T {
	if b.live == nil {
		return func(i uint32) T { return fresh(b.fresh.sections[i]) }
	}
	value := func(i uint32) T { return stored(b.live.sections.locate(i)) }
	if b.erasure != nil {
		return orBlank(b.erasure.deadSections, func() T { return fresh(blankSection) }, value)
	}
	return value
}

// byRow is bySource for a value of each chunk.
func byRow[T any](b *builder, fresh func(freshRow) T, stored func(*Segment, uint32) T) func(uint32) T {
	if b.live == nil {
		return func(i uint32) T { return fresh(b.fresh.rows[i]) }
	}
	value := func(i uint32) T { return stored(b.live.rows.locate(i)) }
	if b.erasure != nil {
		return orBlank(b.erasure.deadRows, func() T { return fresh(blankRow) }, value)
	}
	return value
}

// bytesOf views a string as bytes, which must only be read.
func bytesOf(s string) []byte { return unsafe.Slice(unsafe.StringData(s), len(s)) }

// stringOf views bytes that never change as a string.
func stringOf(b []byte) string { return unsafe.String(unsafe.SliceData(b), len(b)) }

// numbers returns room for n numbers, valid until the next call.
func (b *builder) numbers(n int) []uint64 {
	if len(b.scratch) < n {
		b.scratch = make([]uint64, max(n, b.sources+1, b.sections+1, b.rows+1))
	}
	return b.scratch[:n]
}

// writeColumn writes a packed.Column, and leaves its bytes in b.buf.
func writeColumn[T uint32 | uint64](b *builder, values []T) {
	b.buf = packed.AppendColumn(b.buf[:0], values)
	b.w.write(b.buf)
}

// starts returns where each of n spans starts, and where the last ends.
func (b *builder) starts(n int, length func(uint32) int) []uint64 {
	starts := b.numbers(n + 1)
	starts[0] = 0
	for i := range uint32(n) {
		starts[i+1] = starts[i] + uint64(length(i))
	}
	return starts
}

// writeStrings writes a packed.Strings. A value need only be valid until the next.
func (b *builder) writeStrings(n int, value func(uint32) []byte) {
	offsets := b.starts(n, func(i uint32) int { return len(value(i)) })
	writeColumn(b, offsets)
	b.writeJoined(n, offsets[n], value)
}

// writeJoined writes values as one string of the given size.
func (b *builder) writeJoined(n int, size uint64, value func(uint32) []byte) {
	b.w.write(binary.AppendUvarint(b.buf[:0], size))
	b.writeValues(n, value)
}

// writeValues writes values one after another.
func (b *builder) writeValues(n int, value func(uint32) []byte) {
	const batch = 64 << 10
	b.buf = b.buf[:0]
	for i := range uint32(n) {
		b.buf = append(b.buf, value(i)...)
		if len(b.buf) >= batch {
			b.w.write(b.buf)
			b.buf = b.buf[:0]
		}
	}
	b.w.write(b.buf)
}

// writeTable writes a table's values in order, as a packed.Strings, and renumbers
// the columns of codes to match.
func (b *builder) writeTable(t *valueTable, columns ...[]uint32) {
	sorted := order(len(t.values), func(code uint32) string { return t.values[code] })
	b.writeStrings(len(sorted), func(i uint32) []byte { return bytesOf(t.values[sorted[i]]) })
	place := make([]uint32, len(sorted))
	for i, code := range sorted {
		place[code] = uint32(i)
	}
	for _, column := range columns {
		for i, code := range column {
			column[i] = place[code]
		}
	}
}

// A valueTable numbers distinct strings as they come. writeTable sorts them.
type valueTable struct {
	codes  map[string]uint32
	values []string
	last   uint32
}

func code[T string | []byte](t *valueTable, value T) uint32 {
	if len(t.values) > 0 && t.values[t.last] == string(value) {
		return t.last
	}
	c, ok := t.codes[string(value)]
	if !ok {
		if t.codes == nil {
			t.codes = map[string]uint32{}
		}
		c = uint32(len(t.values))
		t.values = append(t.values, string(value))
		t.codes[t.values[c]] = c
	}
	t.last = c
	return c
}

// encode returns the codes of n values.
func (t *valueTable) encode(n int, value func(uint32) []byte) []uint32 {
	codes := make([]uint32, n)
	for i := range codes {
		codes[i] = code(t, value(uint32(i)))
	}
	return codes
}
