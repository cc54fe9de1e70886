package segment

import "encoding/hex"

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
	if dst = append(dst, revision...); len(revision) >= packedRevision {
		return append(dst, 0)
	}
	return dst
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
