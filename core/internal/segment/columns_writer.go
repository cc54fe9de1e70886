package segment

import (
	"bytes"
	"encoding/binary"
	"fmt"

	"searchd/core/internal/corrupt"
	"searchd/core/internal/packed"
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

// encode returns the codes of n values.
func (t *valueTable) encode(n int, value func(uint32) []byte) []uint32 {
	codes := make([]uint32, n)
	for i := range codes {
		codes[i] = code(t, value(uint32(i)))
	}
	return codes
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

// A columnsWriter writes all that is stored by source, section or chunk, except
// text and vectors. It holds one column at a time, so that a merge takes about
// 40 bytes a source.
type columnsWriter struct {
	roster
	w      *fileWriter
	values []uint64
	buf    []byte
}

// writeColumns writes the regions and fills in the footer. It returns the rows'
// lengths under the weights of the footer's bounds.
func writeColumns(w *fileWriter, r roster, p Params) ([]float32, error) {
	sources, sections, rows := r.size()
	most := max(sources, sections, rows)
	if most > MaxChunks {
		return nil, fmt.Errorf("a segment holds at most %d sources, sections or chunks, not %d", MaxChunks, most)
	}
	w.counts, w.sections, w.dimensions = Counts{Sources: int64(sources), Chunks: int64(rows)}, sections, p.Dimensions
	c := columnsWriter{roster: r, w: w, values: make([]uint64, most+1)}
	c.shape(sources, sections, rows)

	w.begin(tagIDs)
	c.strings(sources, r.id)
	writeColumn(&c, order(sources, r.id))

	w.begin(tagSectionIDs)
	c.strings(sections, r.sectionID)

	w.begin(tagRevisions)
	c.strings(sources, r.storedRevision)
	var chunkers valueTable
	c.table(&chunkers, chunkers.encode(sources, r.chunker))

	w.begin(tagVersions)
	for i := range uint32(sources) {
		c.values[i] = r.version(i)
	}
	writeColumn(&c, c.values[:sources])

	w.begin(tagTimes)
	var times valueTable
	c.table(&times, times.encode(sources, r.sourceAt), times.encode(sections, r.sectionAt))

	fields := fieldsWriter{sourceStart: make([]uint32, 0, sources+1)}
	for i := range uint32(sources) {
		fields.addSource()
		r.addFields(&fields, i)
	}
	w.region(tagFields, fields.append(c.buf[:0]))

	lengths := c.lengths(rows, p)
	c.hashes(rows, p.Dimensions > 0)
	return lengths, w.err
}

func writeColumn[T uint32 | uint64](c *columnsWriter, values []T) {
	c.buf = packed.AppendColumn(c.buf[:0], values)
	c.w.write(c.buf)
}

// starts returns where each of n spans starts, and where the last ends.
func (c *columnsWriter) starts(n int, length func(uint32) int) []uint64 {
	c.values[0] = 0
	for i := range uint32(n) {
		c.values[i+1] = c.values[i] + uint64(length(i))
	}
	return c.values[:n+1]
}

// strings writes a packed.Strings.
func (c *columnsWriter) strings(n int, value func(uint32) []byte) {
	offsets := c.starts(n, func(i uint32) int { return len(value(i)) })
	writeColumn(c, offsets)
	c.joined(n, offsets[n], value)
}

// joined writes values as one string of the given size.
func (c *columnsWriter) joined(n int, size uint64, value func(uint32) []byte) {
	c.buf = binary.AppendUvarint(c.buf[:0], size)
	for i := range uint32(n) {
		if c.buf = append(c.buf, value(i)...); len(c.buf) >= checkedBlock {
			c.w.write(c.buf)
			c.buf = c.buf[:0]
		}
	}
	c.w.write(c.buf)
}

func (c *columnsWriter) table(t *valueTable, columns ...[]uint32) {
	c.w.write(t.append(c.buf[:0], columns...))
	for _, column := range columns {
		writeColumn(c, column)
	}
}

func (c *columnsWriter) shape(sources, sections, rows int) {
	// owners gives each of n things the span that it falls in.
	owners := func(starts []uint64, n int) []uint32 {
		if starts[len(starts)-1] != uint64(n) {
			corrupt.Fail("the segment's shape does not add up")
		}
		owner := make([]uint32, n)
		for i := range len(starts) - 1 {
			for j := starts[i]; j < starts[i+1]; j++ {
				owner[j] = uint32(i)
			}
		}
		return owner
	}
	c.w.begin(tagShape)
	sourceSection := c.starts(sources, c.sectionsOf)
	sectionSource := owners(sourceSection, sections)
	writeColumn(c, sourceSection)

	sectionRow, sourceRow := c.starts(sections, c.rowsOf), make([]uint32, sources+1)
	for i, source := range sectionSource {
		chunks := sectionRow[i+1] - sectionRow[i]
		sourceRow[source+1] += uint32(chunks)
		c.w.mostChunks = max(c.w.mostChunks, int(chunks))
	}
	for i := range sources {
		sourceRow[i+1] += sourceRow[i]
	}
	writeColumn(c, sourceRow)
	writeColumn(c, sectionRow)
	writeColumn(c, sectionSource)
	writeColumn(c, owners(sectionRow, rows))
}

func (c *columnsWriter) lengths(rows int, p Params) []float32 {
	c.w.begin(tagLengths)
	var columns lengthColumns
	for f := range columns {
		for row := range uint32(rows) {
			c.values[row] = uint64(c.words(row, f))
			c.w.counts.Words[f] += int64(c.values[row])
		}
		writeColumn(c, c.values[:rows])
		written := packed.Reader(bytes.Clone(c.buf))
		columns[f] = written.Column()
	}
	c.w.bounds = p.bounds(c.w.counts)
	lengths := make([]float32, rows)
	for row := range lengths {
		lengths[row] = c.w.bounds.Weights.Sum(columns.at(row))
	}
	return lengths
}

func (c *columnsWriter) hashes(rows int, hasVectors bool) {
	stored := 0
	for row := 0; row < rows && stored == 0; row++ {
		if hasVectors || Hash(c.hash(uint32(row))) != zeroHash {
			stored = rows
		}
	}
	c.w.begin(tagHashes)
	c.joined(stored, uint64(stored*len(zeroHash)), c.hash)
	var byHash []uint32
	if hasVectors {
		byHash = order(rows, c.hash)
	}
	writeColumn(c, byHash)
}
