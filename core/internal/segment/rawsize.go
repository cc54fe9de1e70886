package segment

// RawSize is the size of a source's text and vectors, before they are compressed or indexed.
func (s *Source) RawSize() int64 {
	n := len(s.ID) + len(s.Title)
	for _, section := range s.Sections {
		n += len(section.Heading)
		for _, chunk := range section.Chunks {
			n += len(chunk.Text) + 4*len(chunk.Vector)
		}
	}
	return int64(n)
}
