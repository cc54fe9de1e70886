package catalog

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"iter"
)

// A Pack is one of the objects of a large segment besides its head. An erasure makes a segment
// with a new head and a few new packs, which shares the others with the old one.
type Pack struct {
	ID   ID
	Size int64
}

// A Cost has the fields of segment.Cost, so that merges can be planned from the root.
type Cost struct{ Rebuilt, Lists, Chunks int64 }

// Objects yields a segment's objects with their sizes, the head first.
func (s *Segment) Objects() iter.Seq2[ID, int64] {
	return func(yield func(ID, int64) bool) {
		more := yield(s.ID, s.HeadSize())
		for i := 0; more && i < len(s.Packs); i++ {
			more = yield(s.Packs[i].ID, s.Packs[i].Size)
		}
	}
}

// HeadSize returns the size of the object that has the segment's ID.
func (s *Segment) HeadSize() int64 {
	size := s.Size
	for _, p := range s.Packs {
		size -= p.Size
	}
	return size
}

// SegmentBytes returns the size of all segments.
func (r *Root) SegmentBytes() (n int64) {
	for i := range r.Segments {
		n += r.Segments[i].Size
	}
	return n
}

// SegmentObjects returns the sizes of the heads and packs of all segments.
func (r *Root) SegmentObjects() map[ID]int64 {
	sizes := make(map[ID]int64, len(r.Segments))
	for i := range r.Segments {
		for id, size := range r.Segments[i].Objects() {
			sizes[id] = size
		}
	}
	return sizes
}

// packsField codes a pack by how it differs from the one before. The packs of one rewrite have
// consecutive names and mostly one size, and then take three bytes each.
func packsField(s *Segment) field {
	return field{tagPacks, len(s.Packs) > 0, func(c *coder) {
		numbers(c, &s.Cost.Rebuilt, &s.Cost.Lists, &s.Cost.Chunks, &s.Erased)
		last := Pack{ID: s.ID}
		list(c, &s.Packs, func(p *Pack) {
			step, sizeChange := p.ID.Nonce-last.ID.Nonce, p.Size^last.Size
			numbers(c, &p.ID.Epoch, &step)
			numbers(c, &sizeChange)
			if c.reading {
				p.ID.Nonce, p.Size = last.ID.Nonce+step, last.Size^sizeChange
			}
			if p.ID.IsZero() || p.Size <= packTrailerSize || p.Size > s.Size {
				c.fail()
			}
			last = *p
		})
		if s.HeadSize() <= 0 || s.Erased > s.Sources {
			c.fail()
		}
	}}
}

// A stored pack is the segment's bytes, so that they can be mapped in place, and then
//
//	epoch (8) | nonce (8) | CRC-32C of all before (4) | magic (4)
//
// by which it can be checked without its head.
const (
	packMagic       = "SDPK"
	packTrailerSize = 24
)

// PackTrailer returns what follows a pack's data in its object.
func PackTrailer(id ID, data []byte) []byte {
	trailer := binary.LittleEndian.AppendUint64(binary.LittleEndian.AppendUint64(nil, id.Epoch), id.Nonce)
	sum := crc32.Update(crc32.Checksum(data, castagnoli), castagnoli, trailer)
	return append(binary.LittleEndian.AppendUint32(trailer, sum), packMagic...)
}

// IsPack reports whether an object ends as a pack does.
func IsPack(data []byte) bool { return bytes.HasSuffix(data, []byte(packMagic)) }

// VerifyPack checks the bytes that are stored as a pack of that name.
func VerifyPack(id ID, data []byte) error {
	if end := len(data) - packTrailerSize; end < 0 || !bytes.Equal(data[end:], PackTrailer(id, data[:end])) {
		return fmt.Errorf("%w: wrong checksum", ErrCorrupt)
	}
	return nil
}
