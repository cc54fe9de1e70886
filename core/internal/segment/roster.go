package segment

import (
	"cmp"
	"sort"
	"unsafe"

	"searchd/core/internal/corrupt"
	"searchd/core/internal/postings"
)

// A roster gives what the columns of a new segment will hold, by the numbers
// that sources, sections and rows will have there. Its bytes are only read, and
// a revision's only until the next.
type roster interface {
	size() (sources, sections, rows int)

	id(source uint32) []byte
	storedRevision(source uint32) []byte
	chunker(source uint32) []byte
	sourceAt(source uint32) []byte
	version(source uint32) uint64
	sectionsOf(source uint32) int
	addFields(w *fieldsWriter, source uint32)

	sectionID(section uint32) []byte
	sectionAt(section uint32) []byte
	rowsOf(section uint32) int

	words(row uint32, field int) uint32
	hash(row uint32) []byte
}

var zeroHash Hash

// A freshRoster lists analysed sources.
type freshRoster struct {
	sources  []*Analysed
	sections []freshSection
	rows     []freshRow
	revision []byte
}

type freshSection struct {
	*Section
	source *Source
}

type freshRow struct {
	hash  *Hash
	spans *[postings.Fields]span
}

func newFreshRoster(sources []*Analysed) *freshRoster {
	r := &freshRoster{sources: sources, sections: make([]freshSection, 0, len(sources)), rows: make([]freshRow, 0, len(sources))}
	for _, a := range sources {
		first := len(r.rows)
		for i := range a.Source.Sections {
			section := &a.Source.Sections[i]
			r.sections = append(r.sections, freshSection{section, a.Source})
			for j := range section.Chunks {
				r.rows = append(r.rows, freshRow{&section.Chunks[j].Hash, &a.chunks[len(r.rows)-first]})
			}
		}
	}
	return r
}

func bytesOf(s string) []byte { return unsafe.Slice(unsafe.StringData(s), len(s)) }

func (r *freshRoster) size() (int, int, int)     { return len(r.sources), len(r.sections), len(r.rows) }
func (r *freshRoster) id(i uint32) []byte        { return bytesOf(r.sources[i].Source.ID) }
func (r *freshRoster) chunker(i uint32) []byte   { return bytesOf(r.sources[i].Source.Chunker) }
func (r *freshRoster) sourceAt(i uint32) []byte  { return bytesOf(r.sources[i].Source.At) }
func (r *freshRoster) version(i uint32) uint64   { return r.sources[i].Source.Version }
func (r *freshRoster) sectionsOf(i uint32) int   { return len(r.sources[i].Source.Sections) }
func (r *freshRoster) sectionID(i uint32) []byte { return bytesOf(r.sections[i].ID) }
func (r *freshRoster) rowsOf(i uint32) int       { return len(r.sections[i].Chunks) }
func (r *freshRoster) hash(i uint32) []byte      { return r.rows[i].hash[:] }

func (r *freshRoster) storedRevision(i uint32) []byte {
	r.revision = appendStoredRevision(r.revision[:0], r.sources[i].Source.Revision)
	return r.revision
}

func (r *freshRoster) addFields(w *fieldsWriter, i uint32) { w.addFields(r.sources[i].Source.Fields) }

func (r *freshRoster) sectionAt(i uint32) []byte {
	return bytesOf(cmp.Or(r.sections[i].At, r.sections[i].source.At))
}

func (r *freshRoster) words(i uint32, field int) uint32 {
	s := r.rows[i].spans[field]
	return s.to - s.from
}

// A liveRoster lists the live sources of views, and reads them where they lie.
type liveRoster struct {
	sources, sections, rows renumbering
	keys                    []uint32
}

// A renumbering leads from new numbers to old ones.
type renumbering struct {
	runs  []numberRun
	count int
	last  *numberRun
	step  func()
}

// A numberRun holds the new numbers from first to before end.
type numberRun struct {
	view            *View
	first, end, old uint32
}

func (n *renumbering) add(v *View, from, to int) {
	if from > to {
		corrupt.Fail("a column of offsets is out of order")
	}
	n.runs = append(n.runs, numberRun{v, uint32(n.count), uint32(n.count + to - from), uint32(from)})
	n.count, n.last = n.count+to-from, &n.runs[0]
}

func (n *renumbering) locate(i uint32) (*View, uint32) {
	if i%16 == 0 {
		n.step()
	}
	if i < n.last.first || i >= n.last.end {
		n.last = &n.runs[sort.Search(len(n.runs), func(r int) bool { return n.runs[r].end > i })]
	}
	return n.last.view, n.last.old + i - n.last.first
}

func (m *merger) roster() *liveRoster {
	none := renumbering{step: m.step}
	r := &liveRoster{sources: none, sections: none, rows: none}
	m.eachRun(func(v *View, first, last uint32) {
		r.sources.add(v, int(first), int(last)+1)
		from, _ := v.SourceSections(first)
		_, to := v.SourceSections(last)
		r.sections.add(v, from, to)
		from, to = v.runRows(first, last)
		r.rows.add(v, from, to)
	})
	return r
}

func (r *liveRoster) size() (int, int, int) { return r.sources.count, r.sections.count, r.rows.count }

func (r *liveRoster) id(i uint32) []byte {
	v, source := r.sources.locate(i)
	return v.IDBytes(source)
}

func (r *liveRoster) storedRevision(i uint32) []byte {
	v, source := r.sources.locate(i)
	return v.revisions().revisions.At(int(source))
}

func (r *liveRoster) chunker(i uint32) []byte {
	v, source := r.sources.locate(i)
	c := v.revisions()
	return c.chunkers.At(int(c.chunker.At(int(source))))
}

func (r *liveRoster) sourceAt(i uint32) []byte {
	v, source := r.sources.locate(i)
	t := v.times()
	return t.values.At(int(t.source.At(int(source))))
}

func (r *liveRoster) version(i uint32) uint64 {
	v, source := r.sources.locate(i)
	return v.Version(source)
}

func (r *liveRoster) sectionsOf(i uint32) int {
	v, source := r.sources.locate(i)
	from, to := v.SourceSections(source)
	return to - from
}

func (r *liveRoster) addFields(w *fieldsWriter, i uint32) {
	v, source := r.sources.locate(i)
	fields := v.FieldIndex()
	r.keys = fields.KeysOf(r.keys[:0], source)
	for _, key := range r.keys {
		w.codes = append(w.codes, code(&w.keys, fields.Keys.At(int(key))))
	}
}

func (r *liveRoster) sectionID(i uint32) []byte {
	v, section := r.sections.locate(i)
	return v.SectionID(section)
}

func (r *liveRoster) sectionAt(i uint32) []byte {
	v, section := r.sections.locate(i)
	return v.SectionAt(section)
}

func (r *liveRoster) rowsOf(i uint32) int {
	v, section := r.sections.locate(i)
	from, to := v.SectionRows(section)
	return to - from
}

func (r *liveRoster) words(i uint32, field int) uint32 {
	v, row := r.rows.locate(i)
	return uint32(v.lengths()[field].At(int(row)))
}

func (r *liveRoster) hash(i uint32) []byte {
	v, row := r.rows.locate(i)
	return v.hashBytes(int(row))
}
