package segment

import (
	"encoding/hex"
	"slices"

	"searchd/core/internal/packed"
)

// revisionColumns is the region of each source's revision and chunker. With packs, the bytes
// of the revisions are a region of their own.
type revisionColumns struct {
	offsets   packed.Column
	revisions []byte
	chunkers  packed.Strings
	chunker   packed.Column // indexes chunkers
}

func (s *Segment) revisions() *revisionColumns {
	return s.decoded.revisions.get(s, tagRevisions, func(r *packed.Reader) revisionColumns {
		return revisionColumns{r.Column(), r.Bytes(), r.Strings(), r.Column()}
	})
}

func (b *builder) storedRevisions() func(uint32) []byte {
	var stored []byte
	return bySource(b, func(s *Source) []byte {
		stored = appendStoredRevision(stored[:0], s.Revision)
		return stored
	}, (*Segment).storedRevision)
}

func writeRevisionBytes(b *builder) { b.writeValues(b.sources, b.storedRevisions()) }

func eraseRevisionBytes(b *builder) { b.zeroSources(b.erasure.revisionSpan) }

func writeRevisions(b *builder) {
	if b.hasPacks() { // An erased revision keeps its length.
		writeColumn(b, b.starts(b.sources, func(source uint32) int {
			s, old := b.live.sources.locate(source)
			from, to := s.revisionSpan(old)
			return to - from
		}))
		b.writeJoined(0, 0, nil)
	} else {
		b.writeStrings(b.sources, b.storedRevisions())
	}
	var chunkers valueTable
	codes := chunkers.encode(b.sources, bySource(b, func(s *Source) []byte { return bytesOf(s.Chunker) }, (*Segment).Chunker))
	b.writeTable(&chunkers, codes)
	writeColumn(b, codes)
}

func revisionValues(s *Segment, visit visitor) {
	visit.eachSource(s, "revision", func(source uint32) []byte {
		if !slices.ContainsFunc(s.storedRevision(source), func(b byte) bool { return b != 0 }) && s.erased().sources.Contains(source) {
			return nil
		}
		return s.appendRevision(nil, source)
	})
	visit.eachSource(s, "chunker", s.Chunker)
	visit.eachShared("chunker", &s.revisions().chunkers)
}

func (s *Segment) storedRevision(source uint32) []byte {
	from, to := s.revisionSpan(source)
	if s.HasPacks() {
		return s.readRange(tagRevisionBytes, from, to)
	}
	return s.revisions().revisions[from:to]
}

func (s *Segment) revisionSpan(source uint32) (from, to int) {
	c := s.revisions()
	if s.HasPacks() {
		return c.offsets.Span(int(source), s.regions[tagRevisionBytes].size)
	}
	return c.offsets.Span(int(source), len(c.revisions))
}

// A revision of 24 lower-case hexadecimal digits, as every derived one is, is
// stored as its 12 bytes. Any other of 12 bytes or more gains a zero byte, so
// that the length tells the two apart.
const packedRevision = 12

func appendStoredRevision(dst []byte, revision string) []byte {
	if len(revision) == 2*packedRevision {
		var again [2 * packedRevision]byte
		out, err := hex.AppendDecode(dst, bytesOf(revision))
		if err == nil && string(hex.AppendEncode(again[:0], out[len(dst):])) == revision {
			return out
		}
	}
	dst = append(dst, revision...)
	if len(revision) >= packedRevision {
		return append(dst, 0)
	}
	return dst
}

func (s *Segment) appendRevision(dst []byte, source uint32) []byte {
	switch stored := s.storedRevision(source); {
	case len(stored) < packedRevision:
		return append(dst, stored...)
	case len(stored) == packedRevision:
		return hex.AppendEncode(dst, stored)
	default:
		return append(dst, stored[:len(stored)-1]...)
	}
}

// Revision returns a source's revision.
func (s *Segment) Revision(source uint32) string {
	var buf [4 * packedRevision]byte
	return string(s.appendRevision(buf[:0], source))
}

// Chunker returns what cut a source, which may be nothing.
func (s *Segment) Chunker(source uint32) []byte {
	revisions := s.revisions()
	return revisions.chunkers.At(int(revisions.chunker.At(int(source))))
}
