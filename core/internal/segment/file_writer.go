package segment

import (
	"bufio"
	"encoding/binary"
	"hash/crc32"
	"io"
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

// fail keeps err, unless it is nil or there is an earlier one.
func (w *fileWriter) fail(err error) {
	if w.err == nil {
		w.err = err
	}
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
