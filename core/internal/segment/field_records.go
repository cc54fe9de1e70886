package segment

import (
	"encoding/binary"
	"slices"

	"searchd/core/internal/packed"
)

// The region of field records has a record for each source, in zstd blocks as the text has:
//
//	count | count × (name | value)
//
// It is apart from the text so that a patch is folded in without writing any text. A segment without
// it has that record at the end of the source's own, or has no field at all.

// fieldBlock is small, since a hit decodes one besides its text.
const fieldBlock = 2 << 10

// noFields is the record of a source that has none.
var noFields = []byte{0}

func (s *Segment) hasFieldRecords() bool { return s.regions[tagFieldRecords].size > 0 }

// hasFieldsInText is true of format 1, wherever a source has a field.
func (s *Segment) hasFieldsInText() bool {
	return !s.hasFieldRecords() && s.FieldIndex().Keys.Len() > 0
}

// wantsFieldRecords keeps to Params.FieldsInText only where the segment can be in format 1.
func wantsFieldRecords(b *builder) bool { return b.fieldsApart }

func (b *builder) decideFieldsApart() bool {
	if b.live == nil {
		return b.isPatches() || !b.params.FieldsInText && slices.ContainsFunc(b.fresh.sources, func(a *Analysed) bool { return len(a.Source.Fields) > 0 })
	}
	moves := b.erasure == nil && (b.hasPacks() || !b.params.FieldsInText)
	return slices.ContainsFunc(b.live.views, func(v *View) bool {
		return v.hasFieldRecords() || v.overlay != nil || moves && v.hasFieldsInText()
	})
}

func appendFields(dst []byte, fields map[string]any) []byte {
	dst = binary.AppendUvarint(dst, uint64(len(fields)))
	if len(fields) == 0 {
		return dst
	}
	names := make([]string, 0, 8)
	for name := range fields {
		names = append(names, name)
	}
	slices.Sort(names)
	for _, name := range names {
		dst = appendValue(packed.AppendString(dst, name), fields[name])
	}
	return dst
}

// fieldRecord returns the one that is in effect, which is valid until the reader's next call.
func (t *TextReader) fieldRecord(s *Segment, source uint32) packed.Reader {
	if s, source = s.current(source); s.hasFieldRecords() {
		return t.fields.record(s.fieldRecords(), int(source))
	}
	r := t.record(s, s.sourceRecord(source))
	r.Bytes()
	return r
}

// Fields returns a source's fields, or nil if it has none.
func (t *TextReader) Fields(s *Segment, source uint32) map[string]any {
	r := t.fieldRecord(s, source)
	n := r.Count(len(r))
	if n == 0 {
		return nil
	}
	fields := make(map[string]any, n)
	for range n {
		name := r.Text()
		fields[name] = readValue(&r, false)
	}
	return fields
}

// fieldRecordSize returns how much is decoded for a source's fields, besides its text.
func (s *Segment) fieldRecordSize(source uint32) int {
	if s, source = s.current(source); s.hasFieldRecords() {
		return s.fieldRecords().decodedSize(int(source), int(source)+1)
	}
	return 0
}

func (b *builder) startFieldRecords() *recordWriter {
	b.records = &recordWriter{w: b.w, size: fieldBlock, encoder: smallEncoder()}
	return b.records
}

func writeFieldRecords(b *builder) {
	t := b.startFieldRecords()
	var record []byte
	for _, a := range b.fresh.sources {
		record = appendFields(record[:0], a.Source.Fields)
		addRecord(t, record)
	}
	t.flush()
}

func mergeFieldRecords(b *builder) {
	t := b.startFieldRecords()
	var reader TextReader
	for _, run := range b.live.sources.runs {
		if b.live.stopped() {
			return
		}
		from, to := run.oldRange()
		b.copyFieldRecords(&reader, run.segment, from, to)
	}
	t.finish()
}

// copyFieldRecords adds those of a range of sources, by whole blocks where none has changed.
func (b *builder) copyFieldRecords(reader *TextReader, s *Segment, from, to int) {
	t, changed := b.records, s.Patched()
	if b.erasure != nil {
		changed = b.erasure.changed
	}
	storesAny := s.hasFieldRecords() || s.hasFieldsInText()
	for from < to {
		if next := changed.NextValue(uint32(from)); s.hasFieldRecords() && int(next) != from {
			end := to
			if next >= 0 {
				end = min(to, int(next))
			}
			t.copy(&reader.fields, s.fieldRecords(), from, end, b.live.step)
			from = end
			continue
		}
		b.live.step()
		if source := uint32(from); b.erasure != nil && b.erasure.dead.Contains(source) || !storesAny && !changed.Contains(source) {
			addRecord(t, noFields)
		} else {
			addRecord(t, []byte(reader.fieldRecord(s, source)))
		}
		from++
	}
}

func eraseFieldRecords(b *builder) {
	e := b.erasure
	if !e.hasFieldRecords() {
		mergeFieldRecords(b)
		return
	}
	var reader TextReader
	b.startFieldRecords().rewritePacks(b, e.fieldRecords(),
		func(first, end int) bool { return e.changed.IntersectsWithInterval(uint64(first), uint64(end)) },
		func(first, end int) { b.copyFieldRecords(&reader, e.Segment, first, end) })
}
