package segment

import (
	"bytes"
	"sort"
	"sync/atomic"

	"searchd/core/internal/corrupt"
	"searchd/core/internal/ivf"
	"searchd/core/internal/packed"
	"searchd/core/internal/postings"
)

// Each of these regions is its struct's fields in order.
type (
	shapeColumns struct {
		// The first three have one more entry than their subjects.
		sourceSection, sourceRow, sectionRow packed.Column
		sectionSource, rowSection            packed.Column
	}
	idColumns struct {
		ids    packed.Strings
		sorted packed.Column
	}
	revisionColumns struct {
		revisions, chunkers packed.Strings
		chunker             packed.Column // indexes chunkers
	}
	timeColumns struct {
		values          packed.Strings // sorted and distinct
		source, section packed.Column  // index values; a section's is the one in effect
	}
	hashColumns struct {
		hashes []byte
		sorted packed.Column
	}
	lengthColumns [postings.Fields]packed.Column
)

type columns struct {
	lazyShape      lazy[shapeColumns]
	lazyIDs        lazy[idColumns]
	lazySectionIDs lazy[packed.Strings]
	lazyRevisions  lazy[revisionColumns]
	lazyVersions   lazy[packed.Column]
	lazyByVersion  lazy[[]uint32]
	lazyTimes      lazy[timeColumns]
	lazyHashes     lazy[hashColumns]
	lazyLengths    lazy[lengthColumns]
	lazyFields     lazy[FieldIndex]
	lazyText       lazy[textIndex]
	lazyIndex      lazy[ivf.Index]
	lazyTerms      lazy[termIndex]

	sieve    idSieve
	outline  outline
	weighted atomic.Pointer[[]weightedLengths]
}

func (s *Segment) shape() *shapeColumns {
	return s.lazyShape.get(s, tagShape, func(r *packed.Reader) shapeColumns {
		return shapeColumns{r.Column(), r.Column(), r.Column(), r.Column(), r.Column()}
	})
}

func (s *Segment) ids() *idColumns {
	return s.lazyIDs.get(s, tagIDs, func(r *packed.Reader) idColumns { return idColumns{r.Strings(), r.Column()} })
}

func (s *Segment) revisions() *revisionColumns {
	return s.lazyRevisions.get(s, tagRevisions, func(r *packed.Reader) revisionColumns {
		return revisionColumns{r.Strings(), r.Strings(), r.Column()}
	})
}

func (s *Segment) versions() *packed.Column {
	return s.lazyVersions.get(s, tagVersions, (*packed.Reader).Column)
}

// byVersion returns the sources by version, then id. Few scopes are asked for
// their changes, so it is sorted on first use and not stored.
func (s *Segment) byVersion() []uint32 {
	return *s.lazyByVersion.get(s, tagVersions, func(*packed.Reader) []uint32 {
		byID, items := &s.ids().sorted, make([]keyed, s.counts.Sources)
		for i := range items {
			source := uint32(byID.At(i))
			items[i] = keyedBy(s.Version(source), source)
		}
		sortKeyed(items)
		return indexes(items)
	})
}

func (s *Segment) times() *timeColumns {
	return s.lazyTimes.get(s, tagTimes, func(r *packed.Reader) timeColumns {
		return timeColumns{r.Strings(), r.Column(), r.Column()}
	})
}

func (s *Segment) hashes() *hashColumns {
	return s.lazyHashes.get(s, tagHashes, func(r *packed.Reader) hashColumns { return hashColumns{r.Bytes(), r.Column()} })
}

func (s *Segment) lengths() *lengthColumns {
	return s.lazyLengths.get(s, tagLengths, func(r *packed.Reader) lengthColumns {
		return lengthColumns{r.Column(), r.Column(), r.Column(), r.Column()}
	})
}

// SourceRows returns the range of a source's chunks.
func (s *Segment) SourceRows(source uint32) (from, to int) {
	return s.shape().sourceRow.Span(int(source), s.Rows())
}

// SourceSections returns the range of a source's sections.
func (s *Segment) SourceSections(source uint32) (from, to int) {
	return s.shape().sourceSection.Span(int(source), s.sections)
}

// SectionRows returns the range of a section's chunks.
func (s *Segment) SectionRows(section uint32) (from, to int) {
	return s.shape().sectionRow.Span(int(section), s.Rows())
}

// Sections returns the number of sections.
func (s *Segment) Sections() int { return s.sections }

// RowsShareSections reports whether any section has more than one chunk.
func (s *Segment) RowsShareSections() bool { return s.mostChunks > 1 }

// SectionOf returns the section that a row belongs to.
func (s *Segment) SectionOf(row uint32) uint32 { return uint32(s.shape().rowSection.At(int(row))) }

// SourceOf returns the source that a section belongs to.
func (s *Segment) SourceOf(section uint32) uint32 {
	return uint32(s.shape().sectionSource.At(int(section)))
}

// ID returns a source's id.
func (s *Segment) ID(source uint32) string { return string(s.IDBytes(source)) }

// IDBytes returns a source's id in place.
func (s *Segment) IDBytes(source uint32) []byte { return s.ids().ids.At(int(source)) }

// SectionID returns a section's id in place.
func (s *Segment) SectionID(section uint32) []byte { return s.sectionIDs().At(int(section)) }

func (s *Segment) sectionIDs() *packed.Strings {
	return s.lazySectionIDs.get(s, tagSectionIDs, (*packed.Reader).Strings)
}

// Version returns the version of the commit that wrote a source.
func (s *Segment) Version(source uint32) uint64 { return s.versions().At(int(source)) }

// Chunker returns what cut a source, which may be nothing.
func (s *Segment) Chunker(source uint32) []byte {
	revisions := s.revisions()
	return revisions.chunkers.At(int(revisions.chunker.At(int(source))))
}

// Info describes a source.
func (s *Segment) Info(source uint32) Info {
	from, to := s.SourceRows(source)
	times := s.times()
	return Info{
		ID:       s.ID(source),
		Revision: s.Revision(source),
		At:       string(times.values.At(int(times.source.At(int(source))))),
		Chunker:  string(s.Chunker(source)),
		Version:  s.Version(source),
		Chunks:   to - from,
	}
}

// Times returns the distinct values of at, sorted, and for each section the
// index of the one in effect.
func (s *Segment) Times() (values *packed.Strings, bySection *packed.Column) {
	t := s.times()
	return &t.values, &t.section
}

// SourceTimes returns for each source the index of its own at among Times.
func (s *Segment) SourceTimes() *packed.Column { return &s.times().source }

// SectionAt returns a section's own at, or else its source's, in place.
func (s *Segment) SectionAt(section uint32) []byte {
	t := s.times()
	return t.values.At(int(t.section.At(int(section))))
}

func (s *Segment) hash(row int) Hash { return Hash(s.hashBytes(row)) }

func (s *Segment) hashBytes(row int) []byte {
	hashes := s.hashes().hashes
	if len(hashes) == 0 {
		return zeroHash[:]
	}
	if uint(row) >= uint(len(hashes)/len(Hash{})) {
		corrupt.Fail("a chunk has no hash")
	}
	return hashes[row*len(Hash{}):][:len(Hash{})]
}

// firstWithHash returns the first place in the rows' order by hash that is not below h.
func (s *Segment) firstWithHash(h Hash) int {
	sorted := &s.hashes().sorted
	return sort.Search(sorted.Len(), func(i int) bool {
		other := s.hash(int(sorted.At(i)))
		return bytes.Compare(other[:], h[:]) >= 0
	})
}

// Dimensions returns the length of a vector, or zero for words only.
func (s *Segment) Dimensions() int { return s.dimensions }

// Vectors returns the vectors of a range of rows, in place.
func (s *Segment) Vectors(from, to int) []float32 {
	return packed.As[float32](s.part(tagVectors, 4*s.dimensions*from, 4*s.dimensions*to))
}

func (s *Segment) rowLengths(row int) [postings.Fields]uint32 { return s.lengths().at(row) }

func (lengths *lengthColumns) at(row int) (words [postings.Fields]uint32) {
	for f := range lengths {
		words[f] = uint32(lengths[f].At(row))
	}
	return words
}

type weightedLengths struct {
	weights postings.Weights
	lengths []float32
}

// keptWeights bounds the sets of weights whose lengths stay in memory, at four
// bytes a row each.
const keptWeights = 3

// Lengths returns every row's weighted length. The caller must not change it.
func (s *Segment) Lengths(weights postings.Weights) []float32 {
	var kept []weightedLengths
	if p := s.weighted.Load(); p != nil {
		kept = *p
	}
	for _, k := range kept {
		if k.weights == weights {
			return k.lengths
		}
	}
	lengths := make([]float32, s.Rows())
	for row := range lengths {
		lengths[row] = weights.Sum(s.rowLengths(row))
	}
	kept = append([]weightedLengths{{weights, lengths}}, kept[:min(len(kept), keptWeights-1)]...)
	s.weighted.Store(&kept)
	return lengths
}

// Bounds says what the block floors of this segment's postings mean.
func (s *Segment) Bounds() postings.Bounds { return s.bounds }
