package segment

// IDBatch looks up the ids of many rows at once, which is several times faster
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
