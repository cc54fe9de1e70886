package segment

import (
	"bufio"
	"encoding/binary"
	"hash/crc32"
	"io"
	"math"
	"sync"

	"searchd/internal/kernel"
)

// hugePage is the size of every write but the last. Linux can cache such a write
// as one page and map it with one TLB entry, which speeds up scattered reads.
const hugePage = 2 << 20

var bufferPool = sync.Pool{New: func() any { return bufio.NewWriterSize(nil, hugePage) }}

// A fileWriter streams regions and sums them. It keeps the first error, so its
// callers need to ask only now and then.
type fileWriter struct {
	footer
	out     *bufio.Writer
	err     error
	offset  int
	current tag
	sum     uint32
	sums    []byte
}

func newFileWriter(w io.Writer) *fileWriter {
	out := bufferPool.Get().(*bufio.Writer)
	out.Reset(w)
	return &fileWriter{out: out}
}

// begin starts a region; write adds to it.
func (w *fileWriter) begin(t tag) {
	var zeros [alignment]byte
	w.raw(zeros[:-w.offset&(alignment-1)])
	w.current = t
	w.regions[t].offset = w.offset
}

func (w *fileWriter) write(b []byte) {
	w.raw(b)
	w.regions[w.current].size += len(b)
}

// size returns the bytes written to the current region.
func (w *fileWriter) size() uint64 { return uint64(w.regions[w.current].size) }

func (w *fileWriter) region(t tag, b []byte) {
	w.begin(t)
	w.write(b)
}

func (w *fileWriter) raw(b []byte) {
	for len(b) > 0 {
		n := min(len(b), checkedBlock-w.offset%checkedBlock)
		// A longer write would bypass the buffer, and end inside a huge page.
		if w.err == nil {
			_, w.err = w.out.Write(b[:n])
		}
		w.sum = crc32.Update(w.sum, castagnoli, b[:n])
		w.offset, b = w.offset+n, b[n:]
		if w.offset%checkedBlock == 0 {
			w.sums, w.sum = binary.LittleEndian.AppendUint32(w.sums, w.sum), 0
		}
	}
}

func (w *fileWriter) finish() error {
	w.raw(make([]byte, kernel.Slack))
	tail := w.sums
	if w.offset%checkedBlock != 0 {
		tail = binary.LittleEndian.AppendUint32(tail, w.sum)
	}
	tail = w.appendFooter(tail)
	tail = binary.LittleEndian.AppendUint64(tail, uint64(w.offset))
	tail = binary.LittleEndian.AppendUint32(tail, formatVersion)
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

func (f *footer) appendFooter(dst []byte) []byte {
	put := func(values ...int64) {
		for _, v := range values {
			dst = binary.AppendUvarint(dst, uint64(v))
		}
	}
	put(f.counts.Sources, int64(f.sections), f.counts.Chunks)
	put(f.counts.Words[:]...)
	put(int64(f.mostChunks), int64(f.dimensions))
	for _, w := range f.bounds.Weights {
		put(int64(math.Float32bits(w)))
	}
	put(int64(math.Float32bits(f.bounds.Ratio)), int64(tagCount))
	for t, e := range f.regions {
		put(int64(t), int64(e.offset), int64(e.size))
	}
	return dst
}
