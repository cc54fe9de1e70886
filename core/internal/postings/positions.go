package postings

import (
	"math"

	"searchd/core/internal/corrupt"
	"searchd/core/internal/packed"
	"searchd/internal/kernel"
)

// PositionEnds writes, for each posting, the number of the block's positions
// up to the end of its own.
func (b *Block) PositionEnds(dst *kernel.Rows) { kernel.SumFrequencies(dst, b.N, b.Data, b.Fields()) }

// A Sketcher summarises the positions of a block's postings.
type Sketcher struct {
	src   []byte
	width uint
	ends  kernel.Rows
}

// Load prepares for the postings of b.
func (s *Sketcher) Load(b *Block) {
	b.PositionEnds(&s.ends)
	var most uint64
	for _, f := range b.Fields() {
		most += BlockSize << f.Width
	}
	if most > math.MaxUint32 { // no real frequency is that wide, and the totals could wrap
		corrupt.Fail("a block's frequencies are too large")
	}
	s.src, s.width = b.positionBytes(int(s.ends[b.N-1])), b.positionWidth
}

// Before returns the number of the block's positions before posting i's.
func (s *Sketcher) Before(i int) int {
	if i == 0 {
		return 0
	}
	return int(s.ends[i-1])
}

// Sketch has bit p mod 64 set for each position p of posting i, in any field.
func (s *Sketcher) Sketch(i int) (sketch uint64) {
	for j, end := s.Before(i), int(s.ends[i]); j < end; j++ {
		sketch |= 1 << (packed.Bits(s.src, j, s.width) % 64)
	}
	return sketch
}

// positionBytes returns the packed positions, of which there are at least n.
func (b *Block) positionBytes(n int) []byte {
	at := b.end
	if b.list.Last != nil {
		at = b.list.positionsAt[b.index]
	}
	if n > MaxRows || int(at)+packed.Size(n, b.positionWidth) > len(b.Data)-kernel.Slack {
		corrupt.Fail("positions run past their list")
	}
	return b.Data[at:]
}

// Positions appends n of the block's positions, after skipping those of earlier
// postings and fields.
func (b *Block) Positions(dst []uint32, skip, n int) []uint32 {
	src := b.positionBytes(skip + n)
	for i := skip; i < skip+n; i++ {
		dst = append(dst, uint32(packed.Bits(src, i, b.positionWidth)))
	}
	return dst
}
