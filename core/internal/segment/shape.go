package segment

import (
	"searchd/core/internal/corrupt"
	"searchd/core/internal/packed"
)

// shapeColumns is the region that says which sections and chunks belong to which source.
// Like each struct that is named for a region, it has the stored columns in order.
type shapeColumns struct {
	// These give each source's first section and row, and each section's first row. They
	// have one more entry, for the end.
	sourceSection, sourceRow, sectionRow packed.Column
	// These lead back from a section to its source, and from a row to its section.
	sectionSource, rowSection packed.Column
}

func (s *Segment) shape() *shapeColumns {
	return s.decoded.shape.get(s, tagShape, func(r *packed.Reader) shapeColumns {
		return shapeColumns{r.Column(), r.Column(), r.Column(), r.Column(), r.Column()}
	})
}

func writeShape(b *builder) {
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
	sectionsOf := bySource(b, func(s *Source) int { return len(s.Sections) }, func(s *Segment, source uint32) int {
		from, to := s.SourceSections(source)
		return to - from
	})
	rowsOf := bySection(b, func(s freshSection) int { return len(s.Chunks) }, func(s *Segment, section uint32) int {
		from, to := s.SectionRows(section)
		return to - from
	})
	sourceSection := b.starts(b.sources, sectionsOf)
	sectionSource := owners(sourceSection, b.sections)
	writeColumn(b, sourceSection)

	sectionRow, sourceRow := b.starts(b.sections, rowsOf), make([]uint32, b.sources+1)
	for i, source := range sectionSource {
		chunks := sectionRow[i+1] - sectionRow[i]
		sourceRow[source+1] += uint32(chunks)
		b.w.mostChunks = max(b.w.mostChunks, int(chunks))
	}
	for i := range b.sources {
		sourceRow[i+1] += sourceRow[i]
	}
	writeColumn(b, sourceRow)
	writeColumn(b, sectionRow)
	writeColumn(b, sectionSource)
	writeColumn(b, owners(sectionRow, b.rows))
}

func keepShape(b *builder) {
	b.w.mostChunks = b.erasure.mostChunks
	copyRegion(b)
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

// IsFlat reports whether every source has one section of one chunk, so that all three share a number.
func (s *Segment) IsFlat() bool {
	shape := s.shape()
	return shape.sourceRow.CountsUp() && shape.sectionRow.CountsUp() && s.sections == s.Rows() && s.counts.Sources == s.counts.Chunks
}

// SectionOf returns the section that a row belongs to.
func (s *Segment) SectionOf(row uint32) uint32 { return uint32(s.shape().rowSection.At(int(row))) }

// SourceOf returns the source that a section belongs to.
func (s *Segment) SourceOf(section uint32) uint32 {
	return uint32(s.shape().sectionSource.At(int(section)))
}
