package segment

import (
	"bufio"
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"io"
	"slices"
	"sync"

	"searchd/core/internal/packed"
	"searchd/internal/kernel"
)

// hugePage is the size of every write but the last. Linux can cache such a write
// as one page and map it with one TLB entry, which speeds up scattered reads.
const hugePage = 2 << 20

var bufferPool = sync.Pool{New: func() any { return bufio.NewWriterSize(nil, hugePage) }}

// A PackWriter takes the packs of a new segment, in order.
type PackWriter interface {
	// WritePack stores a pack. The bytes are valid until it returns.
	WritePack(data []byte) error
	// KeepPack takes over a pack of the segment that is being erased from, counted from 0.
	KeepPack(index int)
}

// A stream is the head or the packs, as they are written and summed.
type stream struct {
	offset int
	sum    uint32
	sums   []byte
}

// A fileWriter streams regions and sums them. It keeps the first error, so its
// callers need to ask only now and then.
type fileWriter struct {
	tail
	out     *bufio.Writer
	err     error
	current tag

	// The offsets of the regions in the head count from its start, until finish.
	head, packStream stream
	inHead           [tagCount]bool

	// packOut is nil for a segment of one object.
	packOut PackWriter
	// pack is being filled, for regions of that place.
	pack     []byte
	place    place
	packSize int
}

func newFileWriter(w io.Writer, packs PackWriter) *fileWriter {
	out := bufferPool.Get().(*bufio.Writer)
	out.Reset(w)
	writer := &fileWriter{out: out, packOut: packs}
	writer.blockShift = wideBlockShift
	if packs != nil {
		writer.blockShift = narrowBlockShift
	}
	return writer
}

// fail keeps err, unless it is nil or there is an earlier one.
func (w *fileWriter) fail(err error) {
	if w.err == nil {
		w.err = err
	}
}

func (w *fileWriter) stream() *stream {
	if w.inHead[w.current] {
		return &w.head
	}
	return &w.packStream
}

// begin starts a region; write adds to it.
func (w *fileWriter) begin(r *region) {
	t, p := r.tag, r.place
	w.current, w.inHead[t] = t, w.packOut == nil || p == inHead
	if !w.inHead[t] && (p != w.place || p != inRebuiltPacks) {
		w.endPack()
		w.place, w.packSize = p, r.packSizeFor(w.dimensions)
		if w.packSize >= hugePage {
			w.addHole(-w.packStream.offset & (hugePage - 1))
		}
	}
	w.pad(alignment)
	w.regions[t].offset = w.stream().offset
}

func (w *fileWriter) write(b []byte) {
	w.raw(b)
	w.regions[w.current].size += len(b)
}

// size returns the bytes written to the current region.
func (w *fileWriter) size() uint64 { return uint64(w.regions[w.current].size) }

var zeros [packUnit]byte

func (w *fileWriter) pad(multiple int) { w.raw(zeros[:-w.stream().offset&(multiple-1)]) }

func (w *fileWriter) raw(b []byte) {
	to, block := w.stream(), 1<<w.blockShift
	for len(b) > 0 {
		// A longer write would bypass the buffer, and end inside a huge page.
		piece := b[:min(len(b), block-to.offset%block)]
		b = b[len(piece):]
		to.add(piece, block)
		switch {
		case to == &w.packStream:
			w.pack = append(w.pack, piece...)
			if len(w.pack) == w.packSize && w.place != inTextPacks { // Text ends its own, between blocks.
				w.endPack()
			}
		case w.err == nil:
			_, w.err = w.out.Write(piece)
		}
	}
}

// add takes bytes that do not pass the end of a block.
func (s *stream) add(piece []byte, block int) {
	s.sum, s.offset = crc32.Update(s.sum, castagnoli, piece), s.offset+len(piece)
	if s.offset%block == 0 {
		s.sums, s.sum = binary.LittleEndian.AppendUint32(s.sums, s.sum), 0
	}
}

func (s *stream) addZeros(n, block int) {
	for n > 0 {
		piece := min(n, block-s.offset%block)
		s.add(zeros[:piece], block)
		n -= piece
	}
}

// endPack pads and stores the pack that is being filled, if there is one.
func (w *fileWriter) endPack() {
	if len(w.pack) == 0 {
		return
	}
	padding := -len(w.pack) & (packUnit - 1)
	w.packStream.addZeros(padding, 1<<w.blockShift)
	w.pack = append(w.pack, zeros[:padding]...)
	hole := !slices.ContainsFunc(packed.As[uint64](w.pack), func(word uint64) bool { return word != 0 })
	if !hole && w.err == nil {
		w.err = w.packOut.WritePack(w.pack)
	}
	w.packs, w.pack = append(w.packs, packEntry{len(w.pack), hole}), w.pack[:0]
}

func (w *fileWriter) addHole(size int) {
	if size > 0 {
		w.packStream.addZeros(size, 1<<w.blockShift)
		w.packs = append(w.packs, packEntry{size, true})
	}
}

// keep takes over another segment's pack, of which so many bytes belong to the current region.
func (w *fileWriter) keep(s *Segment, p *part, used int) {
	w.packStream.sums = append(w.packStream.sums, packed.Bytes(s.sumsOf(p.offset, p.size).Sums)...)
	w.packStream.offset += p.size
	w.regions[w.current].size += used
	w.packs = append(w.packs, packEntry{p.size, p.object == noObject})
	if p.object != noObject {
		w.packOut.KeepPack(p.object - 1)
	}
}

func (w *fileWriter) finish() error {
	w.endPack()
	if len(w.packs) > MaxPacks {
		w.fail(fmt.Errorf("a segment has at most %d packs, not %d", MaxPacks, len(w.packs)))
	}
	for t := range w.regions {
		if w.inHead[t] {
			w.regions[t].offset += w.packStream.offset
		}
	}
	w.inHead[w.current] = true
	w.raw(zeros[:kernel.Slack])

	var tail []byte
	if w.format() > firstFormat {
		tail = w.appendPacks(tail)
	}
	tail = append(append(tail, w.packStream.sums...), w.head.sums...)
	if w.head.offset%(1<<w.blockShift) != 0 {
		tail = binary.LittleEndian.AppendUint32(tail, w.head.sum)
	}
	tail = w.appendFooter(tail)
	tail = binary.LittleEndian.AppendUint64(tail, uint64(w.head.offset))
	tail = binary.LittleEndian.AppendUint32(tail, w.format())
	tail = binary.LittleEndian.AppendUint32(tail, crc32.Checksum(tail, castagnoli))
	if w.err == nil {
		_, w.err = w.out.Write(append(tail, magic...))
	}
	if w.err == nil {
		w.err = w.out.Flush()
	}
	w.out.Reset(nil)
	bufferPool.Put(w.out)
	return w.err
}
