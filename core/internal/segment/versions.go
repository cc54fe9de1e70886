package segment

import (
	"searchd/core/internal/packed"
)

// The region of versions is one packed.Column, by source.
func (s *Segment) versions() *packed.Column {
	return s.decoded.versions.get(s, tagVersions, (*packed.Reader).Column)
}

func writeVersions(b *builder) {
	version := bySource(b, func(s *Source) uint64 { return s.Version }, (*Segment).Version)
	if b.erasure != nil { // A blank keeps its own.
		version = b.erasure.Version
	}
	versions := b.numbers(b.sources)
	for i := range versions {
		versions[i] = version(uint32(i))
	}
	writeColumn(b, versions)
}

// Version returns the version of the commit that wrote a source, or last patched it.
func (s *Segment) Version(source uint32) uint64 {
	s, source = s.current(source)
	return s.storedVersion(source)
}

func (s *Segment) storedVersion(source uint32) uint64 { return s.versions().At(int(source)) }

// byVersion returns the sources by stored version, then id. Few scopes are asked for
// their changes, so it is sorted on first use and not stored.
func (s *Segment) byVersion() []uint32 {
	return *s.sourcesByVersion.get(s, tagVersions, func(*packed.Reader) []uint32 {
		byID, items := &s.ids().sorted, make([]sortItem, s.counts.Sources)
		for i := range items {
			source := uint32(byID.At(i))
			items[i] = newSortItem(s.storedVersion(source), source)
		}
		radixSort(items)
		return indexes(items)
	})
}
