package segment

import (
	"sync"

	"github.com/klauspost/compress/zstd"

	"searchd/core/internal/corrupt"
	"searchd/core/internal/packed"
)

// maxTextBlock is above the largest record: a source with all its fields full.
const maxTextBlock = 64 << 20

// Blocks share no dictionary, so a merge can copy one as it is, and erasing a
// source leaves none of its words in the others.
var (
	encoder = lazyEncoder()
	// Reading a small block's Huffman table would take longer than its text.
	smallEncoder = lazyEncoder(zstd.WithNoEntropyCompression(true))
	// An Original is soon gone again.
	quickEncoder = lazyEncoder(zstd.WithEncoderLevel(zstd.SpeedFastest))
	decoder      = sync.OnceValue(func() *zstd.Decoder {
		return must(zstd.NewReader(nil, zstd.WithDecoderConcurrency(0), zstd.WithDecoderMaxMemory(maxTextBlock)))
	})
)

func lazyEncoder(options ...zstd.EOption) func() *zstd.Encoder {
	options = append(options, zstd.WithEncoderCRC(false), zstd.WithWindowSize(64<<10), zstd.WithLowerEncoderMem(true))
	return sync.OnceValue(func() *zstd.Encoder { return must(zstd.NewWriter(nil, options...)) })
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// A blockIndex is the region that finds a record's block. It has an entry for each
// block, and one for the end. The zeros at the end of a pack are a block of no records.
type blockIndex struct{ firstRecord, offset packed.Column }

func readBlockIndex(r *packed.Reader) blockIndex { return blockIndex{r.Column(), r.Column()} }

// recordBlocks is a region of numbered records, each with its length before it, in zstd blocks.
type recordBlocks struct {
	segment *Segment
	tag     tag
}

func (s *Segment) textRecords() recordBlocks  { return recordBlocks{s, tagText} }
func (s *Segment) fieldRecords() recordBlocks { return recordBlocks{s, tagFieldRecords} }

func (r recordBlocks) index() *blockIndex {
	if s := r.segment; r.tag == tagText {
		return s.decoded.textIndex.get(s, tagTextIndex, readBlockIndex)
	}
	return r.segment.decoded.fieldRecordIndex.get(r.segment, tagFieldRecordIndex, readBlockIndex)
}

func (r recordBlocks) blockOf(record int) int { return r.index().firstRecord.Floor(uint64(record)) }

// span returns where a block lies in the region.
func (r recordBlocks) span(block int) (from, to int) {
	return r.index().offset.Span(block, r.segment.regions[r.tag].size)
}

// block returns a block's compressed bytes and the range of its records.
func (r recordBlocks) block(block int) (compressed []byte, first, end int) {
	from, to := r.span(block)
	first, end = r.index().firstRecord.Span(block, 3*MaxChunks)
	return r.segment.readRange(r.tag, from, to), first, end
}

// decodedSize returns that of the blocks that hold a range of records.
func (r recordBlocks) decodedSize(from, to int) (size int) {
	for block := r.blockOf(from); from < to; block++ {
		var compressed []byte
		compressed, _, from = r.block(block)
		size += decodedSize(compressed)
	}
	return size
}

// decodedSize returns zero for a block so small that its header does not say.
func decodedSize(compressed []byte) int {
	var header zstd.Header
	_ = header.Decode(compressed) // Decoding the block reports damage.
	return int(min(header.FrameContentSize, maxTextBlock))
}

// A recordReader reads one region of any segment, and keeps the block that it last decoded.
type recordReader struct {
	segment    *opened
	first, end int
	block      []byte
	next       int // the record that rest starts with
	rest       packed.Reader
}

func (t *recordReader) reset() {
	t.segment = nil
	if cap(t.block) > 16*textBlock {
		*t = recordReader{}
	}
}

// record returns bytes that are valid until the next call.
func (t *recordReader) record(in recordBlocks, record int) packed.Reader {
	if in.segment.opened != t.segment || record < t.first || record >= t.end {
		t.segment = nil
		compressed, first, end := in.block(in.blockOf(record))
		block, err := decoder().DecodeAll(compressed, t.block[:0])
		if err != nil {
			corrupt.Fail("a block of text does not decode")
		}
		*t = recordReader{segment: in.segment.opened, first: first, end: end, block: block, next: first, rest: block}
	}
	if record < t.next {
		t.next, t.rest = t.first, t.block
	}
	for ; t.next < record; t.next++ {
		t.rest.Bytes()
	}
	t.next++
	return t.rest.Bytes()
}

type recordWriter struct {
	w                   *fileWriter
	size                int // of a block
	encoder             *zstd.Encoder
	block, compressed   []byte
	records, flushed    uint64
	firstRecord, offset []uint64
}

func addRecord[T string | []byte](t *recordWriter, record T) {
	if len(t.block)+len(record) > t.size {
		t.flush()
	}
	t.block = packed.AppendString(t.block, record)
	t.records++
}

func (t *recordWriter) flush() {
	if t.records == t.flushed {
		return
	}
	t.compressed = t.encoder.EncodeAll(t.block, t.compressed[:0])
	t.block = t.block[:0]
	t.writeBlock(t.compressed)
}

// writeBlock writes the block that holds the records not yet flushed.
func (t *recordWriter) writeBlock(compressed []byte) {
	if len(t.w.pack)+len(compressed) > inTextPacks.packSize() {
		t.endPack()
	}
	t.firstRecord, t.offset = append(t.firstRecord, t.flushed), append(t.offset, t.w.size())
	t.w.write(compressed)
	t.flushed = t.records
}

// endPack ends a pack after the blocks so far, if the segment has packs.
func (t *recordWriter) endPack() {
	if padding := -len(t.w.pack) & (packUnit - 1); padding > 0 {
		t.firstRecord, t.offset = append(t.firstRecord, t.flushed), append(t.offset, t.w.size())
		t.w.write(zeros[:padding])
	}
	t.w.endPack()
}

// finish ends a pack after all records so far.
func (t *recordWriter) finish() {
	t.flush()
	t.endPack()
}

// copy adds a range of another segment's records. It decodes only the blocks
// that the range cuts, or that are too small to stay on their own.
func (t *recordWriter) copy(reader *recordReader, in recordBlocks, from, to int, step func()) {
	for block := in.blockOf(from); from < to; block++ {
		step()
		compressed, first, end := in.block(block)
		if first == from && end <= to && decodedSize(compressed) > t.size/2 {
			t.flush()
			t.records += uint64(end - first)
			t.writeBlock(compressed)
			from = end
		}
		for ; from < min(end, to); from++ {
			addRecord(t, []byte(reader.record(in, from)))
		}
	}
}

// rewritePacks is the erasure of such a region. It keeps each pack in whose range of records nothing
// changes, and has write add those of any other.
func (t *recordWriter) rewritePacks(b *builder, old recordBlocks, changes func(first, end int) bool, write func(first, end int)) {
	index := old.index()
	b.eachPack(func(from, to int) bool {
		firstBlock, endBlock := index.offset.Floor(uint64(from)), index.offset.Floor(uint64(to))
		first, end := int(index.firstRecord.At(firstBlock)), int(index.firstRecord.At(endBlock))
		if index.offset.At(firstBlock) != uint64(from) || index.offset.At(endBlock) != uint64(to) || uint64(first) != t.records {
			corrupt.Fail("a block of text lies across two packs")
		}
		if changes(first, end) {
			write(first, end)
			return true
		}
		t.finish()
		for block := firstBlock; block < endBlock; block++ {
			t.firstRecord = append(t.firstRecord, index.firstRecord.At(block))
			t.offset = append(t.offset, t.w.size()+index.offset.At(block)-uint64(from))
		}
		t.records, t.flushed = uint64(end), uint64(end)
		return false
	})
	t.finish()
}

// writeBlockIndex returns the writer of the index of a region, which must come just before that.
func writeBlockIndex(of tag) func(*builder) {
	return func(b *builder) {
		writeColumn(b, append(b.records.firstRecord, b.records.records))
		writeColumn(b, append(b.records.offset, uint64(b.w.regions[of].size)))
	}
}
