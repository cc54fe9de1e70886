package segment

import "searchd/core/internal/packed"

const (
	// textBlock is the size at which a block of records is closed. A hit costs
	// one or two blocks to decode, and smaller ones compress worse.
	textBlock = 8 << 10
	// Beside vectors text is a small share of a segment, so speed comes first.
	textBlockBesideVectors = 1 << 10
)

// A TextReader decodes stored text and fields, and keeps the blocks that it last decoded. The
// zero value is ready for use by one goroutine.
type TextReader struct{ text, fields recordReader }

// Reset forgets the segment last read, and keeps buffers of ordinary size.
func (t *TextReader) Reset() {
	t.text.reset()
	t.fields.reset()
}

// record returns bytes of the text that are valid until the next call.
func (t *TextReader) record(s *Segment, record int) packed.Reader {
	return t.text.record(s.textRecords(), record)
}

func (b *builder) startText() *recordWriter {
	b.records = &recordWriter{w: b.w, size: textBlockBesideVectors}
	if b.params.Dimensions > 0 {
		b.records.encoder = smallEncoder()
	} else {
		b.records.size, b.records.encoder = textBlock, encoder()
	}
	return b.records
}

// The text region is zstd blocks of records (records.go), one after another.
func writeText(b *builder) {
	t := b.startText()
	var record []byte
	for _, a := range b.fresh.sources {
		fields := a.Source.Fields
		if b.fieldsApart {
			fields = nil
		}
		record = appendFields(packed.AppendString(record[:0], a.Source.Title), fields)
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
		firstSource, endSource := run.oldRange()
		if b.fieldsApart && run.segment.hasFieldsInText() {
			b.copyTextWithoutFields(&reader, run.segment, firstSource, endSource)
			continue
		}
		// Each source, section and chunk has one record.
		firstSection, endSection := in.sections.runs[i].oldRange()
		firstRow, endRow := in.rows.runs[i].oldRange()
		t.copy(&reader.text, run.segment.textRecords(), firstSource+firstSection+firstRow, endSource+endSection+endRow, in.step)
	}
	t.finish()
}

func (b *builder) copyTextWithoutFields(reader *TextReader, s *Segment, firstSource, endSource int) {
	for source := firstSource; source < endSource; source++ {
		from, to := s.sourceRecords(uint32(source))
		record := reader.record(s, from)
		b.buf = appendFields(packed.AppendString(b.buf[:0], record.Bytes()), nil)
		addRecord(b.records, b.buf)
		b.records.copy(&reader.text, s.textRecords(), from+1, to, b.live.step)
	}
}

func eraseText(b *builder) {
	t, old := b.startText(), b.erasure.textRecords()
	erased := b.erasure.spans(b.erasure.sourceRecords)
	var reader recordReader
	t.rewritePacks(b, old, func(first, end int) bool { return len(erased.within(first, end)) > 0 }, func(first, end int) {
		for _, r := range erased.within(first, end) {
			t.copy(&reader, old, first, r.From, b.live.step)
			for first = max(first, r.From); first < min(r.To, end); first++ {
				addRecord(t, blankRecord)
			}
		}
		t.copy(&reader, old, first, end, b.live.step)
	})
}
