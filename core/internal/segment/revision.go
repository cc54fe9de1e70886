package segment

import (
	"encoding/hex"

	"searchd/core/internal/packed"
)

// A revision of 32 lower-case hexadecimal digits, as every derived one is, is
// stored as its 16 bytes. Any other of 16 bytes or more gains a zero byte, so
// that the length tells the two apart.
const packedRevision = 16

func addRevision(b *packed.StringsBuilder, revision string) {
	var buf [4 * packedRevision]byte
	switch {
	case len(revision) < packedRevision:
		packed.Add(b, revision)
	case len(revision) == 2*packedRevision && unhex(buf[:packedRevision], revision):
		packed.Add(b, buf[:packedRevision])
	default:
		packed.Add(b, append(append(buf[:0], revision...), 0))
	}
}

// unhex fills dst, and reports whether s is what hex.Encode would make of it.
func unhex(dst []byte, s string) bool {
	var again [2 * packedRevision]byte
	_, err := hex.Decode(dst, []byte(s))
	return err == nil && string(hex.AppendEncode(again[:0], dst)) == s
}

// AppendRevision appends a source's revision.
func (s *Segment) AppendRevision(dst []byte, source uint32) []byte {
	switch stored := s.revisions().revisions.At(int(source)); {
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
	return string(s.AppendRevision(buf[:0], source))
}
