// Package postings owns the encoding of one term's list: the chunks (rows) that
// hold the term in any field, each field's frequency, and the positions.
//
// A list is cut into blocks of 128 postings. With b > 1 blocks it is
//
//	b × u32  last row of each block
//	b × u32  offset of each block
//	b × u32  offset of each block's positions
//	3b × f32 the blocks' floors, one array for each of the three (see Bounds)
//	the blocks, then their positions
//
// and with one block just that block and its positions. A block of n is
//
//	u32      six widths of 5 bits: rows, title, heading, context, body, positions;
//	         and above them a bit that is set if the block has any further field
//	further  only then: a uvarint with a bit for each of those, and a byte with each one's width
//	uvarint  first row, less the row after the block before
//	rows     n gaps; or, if the width is 31, a uvarint size and a bitset from the first row
//	f × n    frequencies, a field after a field; an absent field has width 0
//
// Positions are absolute within their field, in order of posting and field.
// Readers run under corrupt.Guard.
package postings

import (
	"encoding/binary"
	"math"
	"math/bits"

	"searchd/core/internal/packed"
	"searchd/internal/kernel"
)

const (
	// BaseFields are title, heading, context and body. Package searchable numbers the rest of the Fields.
	BaseFields, Fields = 4, 24
	// BlockSize is the number of postings in every block but the last.
	BlockSize = kernel.BlockSize
	// MaxRows bounds rows, frequencies and positions.
	MaxRows = 1 << kernel.MaxWidth

	widthBits   = 5
	bitsetWidth = 31
	skipBytes   = 6 * 4
	hasFurther  = 1 << (widthBits * (BaseFields + 2))
)

// A Writer encodes lists one after another.
type Writer struct {
	bounds  Bounds
	lengths []float32
	fields  int

	n         int
	rows      [BlockSize]uint32
	freqs     [Fields][BlockSize]uint32
	positions []uint32

	count                       int
	next                        uint32
	last, blockAt, positionsAt  []uint32
	floors                      [3][]float32
	blocks, packedPositions, to []byte
}

// NewWriter takes every row's length under the weights of bounds.
func NewWriter(bounds Bounds, lengths []float32) *Writer {
	return &Writer{bounds: bounds, lengths: lengths, fields: bounds.Fields()}
}

// Add appends a posting. Rows ascend, and positions are in field order.
func (w *Writer) Add(row uint32, freqs *[Fields]uint32, positions []uint32) {
	if w.n == BlockSize {
		w.flush()
	}
	w.rows[w.n] = row
	for f, freq := range freqs[:w.fields] {
		w.freqs[f][w.n] = freq
	}
	w.positions = append(w.positions, positions...)
	w.n++
	w.count++
}

// Finish ends the list and returns its bytes, which are valid until the next
// call, and its number of postings.
func (w *Writer) Finish() (list []byte, count int) {
	if w.count == 0 {
		return nil, 0
	}
	w.flush()
	out := w.to[:0]
	if blocks := len(w.last); blocks > 1 {
		for i := range blocks {
			w.blockAt[i] += uint32(blocks * skipBytes)
			w.positionsAt[i] += uint32(blocks*skipBytes + len(w.blocks))
		}
		for _, column := range [][]uint32{w.last, w.blockAt, w.positionsAt} {
			out = append(out, packed.Bytes(column)...)
		}
		for _, column := range w.floors {
			out = append(out, packed.Bytes(column)...)
		}
	}
	w.to = append(append(out, w.blocks...), w.packedPositions...)

	count, w.count, w.next = w.count, 0, 0
	w.last, w.blockAt, w.positionsAt = w.last[:0], w.blockAt[:0], w.positionsAt[:0]
	w.blocks, w.packedPositions = w.blocks[:0], w.packedPositions[:0]
	for i := range w.floors {
		w.floors[i] = w.floors[i][:0]
	}
	return w.to, count
}

func (w *Writer) flush() {
	rows := w.rows[:w.n]
	w.last = append(w.last, rows[w.n-1])
	w.blockAt = append(w.blockAt, uint32(len(w.blocks)))
	w.positionsAt = append(w.positionsAt, uint32(len(w.packedPositions)))
	if w.n == BlockSize || len(w.last) > 1 {
		w.addFloors()
	}

	var widths [Fields]uint
	for f := range w.fields {
		widths[f] = widest(w.freqs[f][:w.n])
	}
	start := len(w.blocks)
	out, header := appendFurther(append(w.blocks, 0, 0, 0, 0), widths[BaseFields:w.fields])
	out, rowWidth := appendRows(binary.AppendUvarint(out, uint64(rows[0]-w.next)), rows)
	header |= rowWidth
	for f, width := range widths[:w.fields] {
		out = packed.AppendBits(out, w.freqs[f][:w.n], width)
		if f < BaseFields {
			header |= width << (widthBits * (f + 1))
		}
	}
	width := widest(w.positions)
	w.packedPositions = packed.AppendBits(w.packedPositions, w.positions, width)
	header |= width << (widthBits * (BaseFields + 1))
	binary.LittleEndian.PutUint32(out[start:], uint32(header))

	w.blocks, w.next = out, rows[w.n-1]+1
	w.n, w.positions = 0, w.positions[:0]
}

func (w *Writer) addFloors() {
	floors := [3]float32{math.MaxFloat32, math.MaxFloat32, math.MaxFloat32}
	var tf [BlockSize]float32
	for f, weight := range w.bounds.Weights[:w.fields] {
		for i, freq := range w.freqs[f][:w.n] {
			tf[i] += float32(weight * float32(freq))
		}
	}
	for i, row := range w.rows[:w.n] {
		x := 1 / tf[i]
		y := w.lengths[row] * x
		for j, v := range [3]float32{x, y, x + w.bounds.Ratio*y} {
			if v < floors[j] {
				floors[j] = v
			}
		}
	}
	for i, floor := range floors {
		w.floors[i] = append(w.floors[i], floor)
	}
}

// appendFurther takes the widths of the fields past the base, and returns their bit of the header.
func appendFurther(dst []byte, widths []uint) (out []byte, header uint) {
	var present uint64
	for i, width := range widths {
		present |= uint64(min(width, 1)) << i
	}
	if present == 0 {
		return dst, 0
	}
	dst = binary.AppendUvarint(dst, present)
	for _, width := range widths {
		if width > 0 {
			dst = append(dst, byte(width))
		}
	}
	return dst, hasFurther
}

// appendRows takes the bitset whenever it is no larger than the gaps, since a
// row can be looked up in it without decoding.
func appendRows(dst []byte, rows []uint32) (out []byte, width uint) {
	var gaps [BlockSize]uint32
	for i := 1; i < len(rows); i++ {
		gaps[i] = rows[i] - rows[i-1] - 1
	}
	width = widest(gaps[:len(rows)])
	size := int(rows[len(rows)-1]-rows[0])/8 + 1
	if size >= packed.Size(len(rows), width) {
		return packed.AppendBits(dst, gaps[:len(rows)], width), width
	}
	dst = binary.AppendUvarint(dst, uint64(size))
	start := len(dst)
	dst = append(dst, make([]byte, size)...)
	for _, row := range rows {
		bit := row - rows[0]
		dst[start+int(bit/8)] |= 1 << (bit % 8)
	}
	return dst, bitsetWidth
}

func widest(values []uint32) uint {
	var all uint32
	for _, v := range values {
		all |= v
	}
	return uint(bits.Len32(all))
}
