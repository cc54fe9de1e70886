package segment

import (
	"sync"

	"github.com/klauspost/compress/zstd"

	"searchd/core/internal/corrupt"
	"searchd/core/internal/packed"
)

const (
	// textBlock is the size at which a block of records is closed. A hit costs
	// one or two blocks to decode, and smaller ones compress worse.
	textBlock = 8 << 10
	// Beside vectors text is a small share of a segment, so speed comes first.
	textBlockBesideVectors = 1 << 10
	// maxTextBlock is above the largest record: a source with all its fields full.
	maxTextBlock = 64 << 20
)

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

// A textIndex is the region that finds a record's block. It has an entry for each
// block, and one for the end. The zeros at the end of a pack are a block of no records.
type textIndex struct{ firstRecord, offset packed.Column }

func (s *Segment) textIndex() *textIndex {
	return s.decoded.textIndex.get(s, tagTextIndex, func(r *packed.Reader) textIndex { return textIndex{r.Column(), r.Column()} })
}

// textBlock returns a block's compressed bytes and the range of its records.
func (s *Segment) textBlock(block int) (compressed []byte, first, end int) {
	index := s.textIndex()
	from, to := index.offset.Span(block, s.regions[tagText].size)
	first, end = index.firstRecord.Span(block, 3*MaxChunks)
	return s.readRange(tagText, from, to), first, end
}

// textSize returns the decoded length of the blocks that hold a range of records.
func (s *Segment) textSize(from, to int) (size int) {
	for block := s.textIndex().firstRecord.Floor(uint64(from)); from < to; block++ {
		var compressed []byte
		compressed, _, from = s.textBlock(block)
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

// A TextReader decodes stored text, and keeps the block it last decoded. The
// zero value is ready for use by one goroutine.
type TextReader struct {
	segment    *opened
	first, end int
	block      []byte
	next       int // the record that rest starts with
	rest       packed.Reader
}

// Reset forgets the segment last read, and keeps a buffer of ordinary size.
func (t *TextReader) Reset() {
	t.segment = nil
	if cap(t.block) > 16*textBlock {
		*t = TextReader{}
	}
}

// record returns bytes that are valid until the next call.
func (t *TextReader) record(s *Segment, record int) packed.Reader {
	if s.opened != t.segment || record < t.first || record >= t.end {
		t.segment = nil
		compressed, first, end := s.textBlock(s.textIndex().firstRecord.Floor(uint64(record)))
		block, err := decoder().DecodeAll(compressed, t.block[:0])
		if err != nil {
			corrupt.Fail("a block of text does not decode")
		}
		*t = TextReader{segment: s.opened, first: first, end: end, block: block, next: first, rest: block}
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

type textWriter struct {
	w                   *fileWriter
	size                int // of a block
	encoder             *zstd.Encoder
	block, compressed   []byte
	records, flushed    uint64
	firstRecord, offset []uint64
}

func (b *builder) startText() *textWriter {
	b.text = &textWriter{w: b.w, size: textBlockBesideVectors}
	if b.params.Dimensions > 0 {
		b.text.encoder = smallEncoder()
	} else {
		b.text.size, b.text.encoder = textBlock, encoder()
	}
	return b.text
}

// The text region is zstd blocks of records (records.go), one after another.
func writeText(b *builder) {
	t := b.startText()
	var record []byte
	for _, a := range b.fresh.sources {
		record = appendSourceRecord(record[:0], a.Source)
		addRecord(t, record)
		for i := range a.Source.Sections {
			section := &a.Source.Sections[i]
			record = appendSectionRecord(record[:0], section)
			addRecord(t, record)
			for j := range section.Chunks {
				addRecord(t, section.Chunks[j].Text)
			}
		}
	}
	t.flush()
}

func mergeText(b *builder) {
	t, in := b.startText(), b.live
	var reader TextReader
	for i, run := range in.sources.runs {
		if in.stopped() {
			return
		}
		// Each source, section and chunk has one record.
		firstSource, endSource := run.oldRange()
		firstSection, endSection := in.sections.runs[i].oldRange()
		firstRow, endRow := in.rows.runs[i].oldRange()
		t.copy(&reader, run.segment, firstSource+firstSection+firstRow, endSource+endSection+endRow, in.step)
	}
	t.finish()
}

func eraseText(b *builder) {
	t, e, index := b.startText(), b.erasure, b.erasure.textIndex()
	erased := e.spans(e.sourceRecords)
	var reader TextReader
	b.eachPack(func(from, to int) bool {
		firstBlock, endBlock := index.offset.Floor(uint64(from)), index.offset.Floor(uint64(to))
		first, end := int(index.firstRecord.At(firstBlock)), int(index.firstRecord.At(endBlock))
		if index.offset.At(firstBlock) != uint64(from) || index.offset.At(endBlock) != uint64(to) || uint64(first) != t.records {
			corrupt.Fail("a block of text lies across two packs")
		}
		blanks := erased.within(first, end)
		if len(blanks) == 0 {
			t.finish()
			for block := firstBlock; block < endBlock; block++ {
				t.firstRecord = append(t.firstRecord, index.firstRecord.At(block))
				t.offset = append(t.offset, t.w.size()+index.offset.At(block)-uint64(from))
			}
			t.records, t.flushed = uint64(end), uint64(end)
			return false
		}
		for _, r := range blanks {
			t.copy(&reader, e.Segment, first, r.From, b.live.step)
			for first = max(first, r.From); first < min(r.To, end); first++ {
				addRecord(t, blankRecord)
			}
		}
		t.copy(&reader, e.Segment, first, end, b.live.step)
		return true
	})
	t.finish()
}

func addRecord[T string | []byte](t *textWriter, record T) {
	if len(t.block)+len(record) > t.size {
		t.flush()
	}
	t.block = packed.AppendString(t.block, record)
	t.records++
}

func (t *textWriter) flush() {
	if t.records == t.flushed {
		return
	}
	t.compressed = t.encoder.EncodeAll(t.block, t.compressed[:0])
	t.block = t.block[:0]
	t.writeBlock(t.compressed)
}

// writeBlock writes the block that holds the records not yet flushed.
func (t *textWriter) writeBlock(compressed []byte) {
	if len(t.w.pack)+len(compressed) > inTextPacks.packSize() {
		t.endPack()
	}
	t.firstRecord, t.offset = append(t.firstRecord, t.flushed), append(t.offset, t.w.size())
	t.w.write(compressed)
	t.flushed = t.records
}

// endPack ends a pack after the blocks so far, if the segment has packs.
func (t *textWriter) endPack() {
	if padding := -len(t.w.pack) & (packUnit - 1); padding > 0 {
		t.firstRecord, t.offset = append(t.firstRecord, t.flushed), append(t.offset, t.w.size())
		t.w.write(zeros[:padding])
	}
	t.w.endPack()
}

// finish ends a pack after all records so far.
func (t *textWriter) finish() {
	t.flush()
	t.endPack()
}

// copy adds a range of another segment's records. It decodes only the blocks
// that the range cuts, or that are too small to stay on their own.
func (t *textWriter) copy(reader *TextReader, s *Segment, from, to int, step func()) {
	for block := s.textIndex().firstRecord.Floor(uint64(from)); from < to; block++ {
		step()
		compressed, first, end := s.textBlock(block)
		if first == from && end <= to && t.standsAlone(compressed) {
			t.flush()
			t.records += uint64(end - first)
			t.writeBlock(compressed)
			from = end
		}
		for ; from < min(end, to); from++ {
			addRecord(t, []byte(reader.record(s, from)))
		}
	}
}

// standsAlone reports whether a block holds enough text to be copied as it is.
func (t *textWriter) standsAlone(compressed []byte) bool {
	return decodedSize(compressed) > t.size/2
}

func writeTextIndex(b *builder) {
	writeColumn(b, append(b.text.firstRecord, b.text.records))
	writeColumn(b, append(b.text.offset, uint64(b.w.regions[tagText].size)))
}
