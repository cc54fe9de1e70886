package segment

import (
	"fmt"
	"slices"

	"searchd/core/internal/packed"
	"searchd/core/internal/postings"
)

// A valueTable numbers distinct strings as they come, and sorts them at the end.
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

// append appends the sorted values, and renumbers the columns that use them.
func (t *valueTable) append(dst []byte, columns ...[]uint32) []byte {
	var sorted packed.StringsBuilder
	place := make([]uint32, len(t.values))
	for i, c := range order(len(t.values), func(c uint32) string { return t.values[c] }) {
		packed.Add(&sorted, t.values[c])
		place[c] = uint32(i)
	}
	for _, column := range columns {
		for i, c := range column {
			column[i] = place[c]
		}
	}
	return sorted.Append(dst)
}

// A columnsWriter collects all that is stored by source, section or chunk,
// except text and vectors. Each source is followed by its sections, and each
// section by its chunks.
type columnsWriter struct {
	ids, sectionIDs, revisions packed.StringsBuilder
	versions                   []uint64
	chunkers, times            valueTable
	chunker                    []uint32
	sourceAt, sectionAt        []uint32
	fields                     fieldsWriter

	sourceSection, sourceRow, sectionRow []uint32
	sectionSource, rowSection            []uint32

	lengths [postings.Fields][]uint32
	hashes  []byte // leaves out the zero hashes at its end
	counts  Counts
}

// newColumnsWriter makes room at once, since growing would double a merge's memory.
func newColumnsWriter(sources, sections, rows, idBytes int) *columnsWriter {
	c := &columnsWriter{versions: make([]uint64, 0, sources)}
	c.ids.Grow(sources, idBytes)
	c.revisions.Grow(sources, sources*packedRevision)
	c.sectionIDs.Grow(sections, sections)
	grow := func(n int, columns ...*[]uint32) {
		for _, column := range columns {
			*column = slices.Grow(*column, n+1)
		}
	}
	grow(sources, &c.chunker, &c.sourceAt, &c.sourceSection, &c.sourceRow, &c.fields.sourceStart)
	grow(sections, &c.sectionAt, &c.sectionRow, &c.sectionSource)
	grow(rows, &c.rowSection, &c.lengths[0], &c.lengths[1], &c.lengths[2], &c.lengths[3])
	return c
}

// addSource starts a source, whose revision the caller adds.
func addSource[T string | []byte](c *columnsWriter, id, chunker, at T, version uint64) {
	packed.Add(&c.ids, id)
	c.versions = append(c.versions, version)
	c.chunker = append(c.chunker, code(&c.chunkers, chunker))
	c.sourceAt = append(c.sourceAt, code(&c.times, at))
	c.sourceSection = append(c.sourceSection, uint32(len(c.sectionRow)))
	c.sourceRow = append(c.sourceRow, uint32(len(c.rowSection)))
	c.fields.addSource()
	c.counts.Sources++
}

func addSection[T string | []byte](c *columnsWriter, id, at T) {
	packed.Add(&c.sectionIDs, id)
	c.sectionAt = append(c.sectionAt, code(&c.times, at))
	c.sectionSource = append(c.sectionSource, uint32(c.counts.Sources-1))
	c.sectionRow = append(c.sectionRow, uint32(len(c.rowSection)))
}

func (c *columnsWriter) addChunk(words [postings.Fields]uint32, hash Hash) {
	if hash != (Hash{}) {
		c.padHashes()
		c.hashes = append(c.hashes, hash[:]...)
	}
	c.rowSection = append(c.rowSection, uint32(len(c.sectionRow)-1))
	for f, n := range words {
		c.lengths[f] = append(c.lengths[f], n)
		c.counts.Words[f] += int64(n)
	}
	c.counts.Chunks++
}

func (c *columnsWriter) padHashes() {
	c.hashes = append(c.hashes, make([]byte, len(c.rowSection)*len(Hash{})-len(c.hashes))...)
}

// write writes the regions and fills in the footer. It returns the rows'
// lengths under the weights of the footer's bounds.
func (c *columnsWriter) write(w *fileWriter, p Params) ([]float32, error) {
	sources, sections, rows := int(c.counts.Sources), len(c.sectionRow), len(c.rowSection)
	if most := max(sources, sections, rows); most > MaxChunks {
		return nil, fmt.Errorf("a segment holds at most %d sources, sections or chunks, not %d", MaxChunks, most)
	}
	w.counts, w.sections, w.dimensions, w.bounds = c.counts, sections, p.Dimensions, p.bounds(c.counts)
	c.sectionRow = append(c.sectionRow, uint32(rows))
	for i := range sections {
		w.mostChunks = max(w.mostChunks, int(c.sectionRow[i+1]-c.sectionRow[i]))
	}

	var buf []byte
	region := func(t tag, start []byte, columns ...[]uint32) {
		for _, column := range columns {
			start = packed.AppendColumn(start, column)
		}
		w.region(t, start)
		buf = start[:0]
	}
	region(tagShape, buf, append(c.sourceSection, uint32(sections)), append(c.sourceRow, uint32(rows)),
		c.sectionRow, c.sectionSource, c.rowSection)
	byID := order(sources, c.ids.At)
	region(tagIDs, c.ids.Append(buf), byID)
	region(tagSectionIDs, c.sectionIDs.Append(buf))
	region(tagRevisions, c.chunkers.append(c.revisions.Append(buf), c.chunker), c.chunker)
	region(tagVersions, packed.AppendColumn(buf, c.versions), c.byVersion(byID))
	region(tagTimes, c.times.append(buf, c.sourceAt, c.sectionAt), c.sourceAt, c.sectionAt)
	region(tagFields, c.fields.append(buf))
	region(tagLengths, buf, c.lengths[:]...)
	var byHash []uint32
	if p.Dimensions > 0 || len(c.hashes) > 0 {
		c.padHashes()
	}
	if p.Dimensions > 0 {
		const size = len(Hash{})
		byHash = order(rows, func(row uint32) []byte { return c.hashes[int(row)*size:][:size] })
	}
	region(tagHashes, packed.AppendString(buf, c.hashes), byHash)

	lengths := make([]float32, rows)
	for row := range lengths {
		l := &c.lengths
		lengths[row] = w.bounds.Weights.Sum([postings.Fields]uint32{l[0][row], l[1][row], l[2][row], l[3][row]})
	}
	return lengths, w.err
}

// byVersion orders the sources by version, then id.
func (c *columnsWriter) byVersion(byID []uint32) []uint32 {
	items := make([]keyed, len(byID))
	for i, source := range byID {
		items[i] = keyedBy(c.versions[source], source)
	}
	sortKeyed(items)
	return indexes(items)
}
