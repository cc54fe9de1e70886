package segment

import (
	"cmp"

	"searchd/core/internal/packed"
)

// timeColumns is the region of the times ("at") of sources and sections.
type timeColumns struct {
	values packed.Strings // sorted and distinct
	// These index values. A section with no time of its own has its source's.
	source, section packed.Column
}

func (s *Segment) times() *timeColumns {
	return s.decoded.times.get(s, tagTimes, func(r *packed.Reader) timeColumns {
		return timeColumns{r.Strings(), r.Column(), r.Column()}
	})
}

func writeTimes(b *builder) {
	sourceAt := bySource(b, func(s *Source) []byte { return bytesOf(s.At) }, (*Segment).sourceAt)
	sectionAt := bySection(b, func(s freshSection) []byte { return bytesOf(cmp.Or(s.At, s.source.At)) }, (*Segment).SectionAt)
	var times valueTable
	sources, sections := times.encode(b.sources, sourceAt), times.encode(b.sections, sectionAt)
	b.writeTable(&times, sources, sections)
	writeColumn(b, sources)
	writeColumn(b, sections)
}

func timeValues(s *Segment, visit visitor) {
	visit.eachSource(s, "at", s.sourceAt)
	visit.eachSection(s, "at", s.SectionAt)
	visit.eachShared("at", &s.times().values)
}

func (s *Segment) sourceAt(source uint32) []byte {
	t := s.times()
	return t.values.At(int(t.source.At(int(source))))
}

// SectionAt returns a section's own at, or else its source's, in place.
func (s *Segment) SectionAt(section uint32) []byte {
	t := s.times()
	return t.values.At(int(t.section.At(int(section))))
}

// Times returns the distinct values of at, sorted, and for each section the
// index of the one in effect.
func (s *Segment) Times() (values *packed.Strings, bySection *packed.Column) {
	t := s.times()
	return &t.values, &t.section
}

// SourceTimes returns for each source the index of its own at among Times.
func (s *Segment) SourceTimes() *packed.Column { return &s.times().source }
