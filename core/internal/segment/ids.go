package segment

import (
	"hash/maphash"
	"math/bits"
	"sync/atomic"

	"searchd/core/internal/packed"
)

// idColumns is the region of source ids.
type idColumns struct {
	ids    packed.Strings
	sorted packed.Column // the sources in the order of their ids
}

func (s *Segment) ids() *idColumns {
	return s.decoded.ids.get(s, tagIDs, func(r *packed.Reader) idColumns { return idColumns{r.Strings(), r.Column()} })
}

func writeIDs(b *builder) {
	id := bySource(b, func(s *Source) []byte { return bytesOf(s.ID) }, (*Segment).IDBytes)
	b.writeStrings(b.sources, id)
	writeColumn(b, order(b.sources, id))
}

func idValues(s *Segment, visit visitor) { visit.eachSource(s, "id", s.IDBytes) }

// ID returns a source's id.
func (s *Segment) ID(source uint32) string { return string(s.IDBytes(source)) }

// IDBytes returns a source's id in place.
func (s *Segment) IDBytes(source uint32) []byte { return s.ids().ids.At(int(source)) }

// The region of section ids is one packed.Strings.
func (s *Segment) sectionIDs() *packed.Strings {
	return s.decoded.sectionIDs.get(s, tagSectionIDs, (*packed.Reader).Strings)
}

func writeSectionIDs(b *builder) {
	b.writeStrings(b.sections, bySection(b, func(s freshSection) []byte { return bytesOf(s.ID) }, (*Segment).SectionID))
}

func sectionIDValues(s *Segment, visit visitor) { visit.eachSection(s, "id", s.SectionID) }

// SectionID returns a section's id in place.
func (s *Segment) SectionID(section uint32) []byte { return s.sectionIDs().At(int(section)) }

// FindSection returns the number of a source's section with this id.
func (s *Segment) FindSection(source uint32, id string) (section uint32, found bool) {
	for i, end := s.SourceSections(source); i < end; i++ {
		if string(s.SectionID(uint32(i))) == id {
			return uint32(i), true
		}
	}
	return 0, false
}

// An IDBatch looks up the ids of many rows at once, which is several times faster
// than one by one. Its zero value is ready for use by one goroutine.
type IDBatch struct {
	// Sources and Sections have an id, in place, for each row added since Reset.
	Sources, Sections [][]byte

	sources, sections []uint32
}

// Reset forgets the ids.
func (n *IDBatch) Reset() { n.Sources, n.Sections = n.Sources[:0], n.Sections[:0] }

// Add looks up some rows of s.
func (n *IDBatch) Add(s *Segment, rows []uint32) {
	shape := s.shape()
	n.sources, n.sections = n.sources[:0], n.sections[:0]
	for _, row := range rows {
		n.sections = append(n.sections, uint32(shape.rowSection.At(int(row))))
	}
	for _, section := range n.sections {
		n.sources = append(n.sources, uint32(shape.sectionSource.At(int(section))))
	}
	n.Sources = s.ids().ids.Gather(n.Sources, n.sources)
	n.Sections = s.sectionIDs().Gather(n.Sections, n.sections)
}

// A bloomFilter holds a segment's ids, in two bytes a source. A new
// source is sought in every segment, so bulk writes are mostly misses. It is
// built in memory once searching has cost about as much as building will.
type bloomFilter struct {
	searches atomic.Int64
	words    atomic.Pointer[[]uint64]
}

const (
	idsPerWord   = 4
	idsPerSearch = 32
)

var bloomSeed = maphash.MakeSeed()

// bloomBits returns the word that a hash falls in, and its bits there.
func bloomBits(words []uint64, hash uint64) (word *uint64, mask uint64) {
	i, _ := bits.Mul64(hash, uint64(len(words)))
	return &words[i], 1<<(hash&63) | 1<<(hash>>6&63) | 1<<(hash>>12&63) | 1<<(hash>>18&63)
}

// mayHave is false only if no source, live or dead, has the id.
func (s *Segment) mayHave(id string) bool {
	if words := s.idFilter.words.Load(); words != nil {
		word, mask := bloomBits(*words, maphash.String(bloomSeed, id))
		return *word&mask == mask
	}
	if s.idFilter.searches.Add(1) == s.counts.Sources/idsPerSearch+8 {
		ids := &s.ids().ids
		words := make([]uint64, ids.Len()/idsPerWord+1)
		for i := range ids.Len() {
			word, mask := bloomBits(words, maphash.Bytes(bloomSeed, ids.At(i)))
			*word |= mask
		}
		s.idFilter.words.Store(&words)
	}
	return true
}
