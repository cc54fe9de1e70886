package segment

import (
	"cmp"
	"fmt"
	"iter"
	"slices"
	"sort"

	"searchd/core/internal/corrupt"
	"searchd/core/internal/sparse"
	"searchd/internal/kernel"
)

// wholeRegion is readRange for all of a region. Where damaged blocks fault by themselves,
// it verifies nothing, so that they spoil only the values that lie in them.
func (s *Segment) wholeRegion(t tag) []byte {
	e := s.regions[t]
	if s.unreadable != nil {
		return s.checked[e.offset:e.end()]
	}
	return s.readRange(t, 0, e.size)
}

// readRange returns a range of a region, having verified each block that it touches. It is in
// place unless it could be evicted. At least kernel.Slack more bytes may be read after it.
func (s *Segment) readRange(t tag, from, to int) []byte {
	r := s.locate(t, from, to)
	if !s.isVerified(r) {
		return s.load(r, new(Scratch))
	}
	return s.checked[r.From:r.To]
}

// A Scratch is memory for what has to be copied to be read, and is valid until the next such read.
// The zero value is ready for use by one goroutine.
type Scratch struct{ bytes []byte }

// Trim lets go of more memory than an ordinary search needs.
func (s *Scratch) Trim() {
	if cap(s.bytes) > 256<<10 {
		s.bytes = nil
	}
}

// readBriefly is readRange for what is soon done with.
func (s *Segment) readBriefly(scratch *Scratch, t tag, from, to int) []byte {
	r := s.locate(t, from, to)
	if !s.isVerified(r) {
		return s.load(r, scratch)
	}
	return s.checked[r.From:r.To]
}

// peek returns bytes that are only good for telling the processor what will be read.
func (s *Segment) peek(t tag, from, to int) []byte {
	r := s.locate(t, from, to)
	return s.checked[r.From:r.To]
}

func (s *Segment) locate(t tag, from, to int) sparse.Range {
	e := s.regions[t]
	if from < 0 || from > to || to > e.size {
		corrupt.Fail("an offset lies outside its region")
	}
	return sparse.Range{From: from + e.offset, To: to + e.offset}
}

func (s *Segment) isVerified(r sparse.Range) bool {
	shift := s.blockShift & 63
	return r.From == r.To || s.verified.HasAll(r.From>>shift, (r.To-1)>>shift)
}

// load is the first read of a block, and every read of one that could be evicted.
func (s *Segment) load(r sparse.Range, scratch *Scratch) []byte {
	blocks := sparse.Range{From: r.From &^ (s.sums.BlockSize - 1), To: min(s.blocksTo(r.To)<<s.blockShift, len(s.checked))}
	inPlace := true
	for p, own := range s.partsIn(blocks) {
		if p.file != nil {
			corrupt.AbortOn(p.file.Load(s.wait, own))
			inPlace = inPlace && p.file.Kept() && p.file.Has(own)
		}
	}
	if inPlace {
		for block := blocks.From >> s.blockShift; block < s.blocksTo(blocks.To); block++ {
			if !s.verified.Has(block) {
				s.verify(block)
			}
		}
		return s.checked[r.From:r.To]
	}
	scratch.bytes = slices.Grow(scratch.bytes[:0], blocks.To-blocks.From+kernel.Slack)
	for p, own := range s.partsIn(blocks) {
		s.copyOut(scratch.bytes[p.offset+own.From-blocks.From:p.offset+own.To-blocks.From], p, own)
	}
	return scratch.bytes[r.From-blocks.From : r.To-blocks.From]
}

// copyOut reads whole blocks of a part, from the store if the copy has lost them.
func (s *Segment) copyOut(dst []byte, p *part, own sparse.Range) {
	if p.object == noObject {
		clear(dst)
		return
	}
	if p.file.Has(own) {
		from := p.offset + own.From
		if succeeds(func() { copy(dst, s.checked[from:]) }) && s.sums.Hold(from, dst) {
			return
		}
		if p.file.Kept() {
			corrupt.Fail(fmt.Sprintf("the segment's bytes from %d fail their checksum", from))
		}
		p.file.Evict(own)
	}
	data, err := p.file.Download(s.wait, own)
	corrupt.AbortOn(err)
	copy(dst, data)
}

// partsIn yields the parts that a range overlaps, each with its share by its own offsets.
func (s *Segment) partsIn(r sparse.Range) iter.Seq2[*part, sparse.Range] {
	return func(yield func(*part, sparse.Range) bool) {
		first := sort.Search(len(s.parts), func(i int) bool { return s.parts[i].end() > r.From })
		for i := first; i < len(s.parts) && s.parts[i].offset < r.To; i++ {
			p := &s.parts[i]
			if !yield(p, sparse.Range{From: max(r.From-p.offset, 0), To: min(r.To-p.offset, p.size)}) {
				return
			}
		}
	}
}

func (s *Segment) verify(block int) {
	from := block << s.blockShift
	if !s.sums.Hold(from, s.checked[from:min(from+s.sums.BlockSize, len(s.checked))]) {
		s.verified.Remove(block)
		corrupt.Fail(fmt.Sprintf("the segment's bytes from %d fail their checksum", from))
	}
	s.verified.Add(block)
}

// Verify checks now, whatever was verified before, every block that can be used in place. It
// discards the copies that fail. It passes over the blocks that OpenDamaged made unreadable.
func (s *Segment) Verify() (err error) {
	for i := range s.parts {
		err = cmp.Or(err, s.verifyPart(&s.parts[i]))
	}
	return err
}

func (s *Segment) verifyPart(p *part) error {
	if p.file != nil && p.file.Discarded() {
		return fmt.Errorf("%w: a copy was damaged or lost", ErrCorrupt)
	}
	if p.object == noObject || p.file != nil && !p.file.Kept() {
		return nil
	}
	has := func(from, to int) bool { return p.file == nil || p.file.Has(sparse.Range{From: from, To: to}) }
	err := Guard(func() error {
		if p.object == 0 && has(0, p.size) {
			if _, err := readTail(s.data[p.offset:], p.size); err != nil {
				return err
			}
		}
		for from, end := p.offset, min(p.end(), len(s.checked)); from < end; from += s.sums.BlockSize {
			if block := from >> s.blockShift; !s.unreadable[block] && has(from-p.offset, min(from+s.sums.BlockSize, end)-p.offset) {
				s.verify(block)
			}
		}
		return nil
	})
	if err != nil && p.file != nil {
		p.file.Discard()
	}
	return err
}

// Hydrated reports whether the segment has all its blocks here, and keeps them.
func (s *Segment) Hydrated() bool {
	if s.hydrated.Load() {
		return true
	}
	lacking := slices.ContainsFunc(s.parts, part.lacksBlocks)
	if !lacking {
		s.hydrated.Store(true)
	}
	return !lacking
}

// lacksBlocks reports whether some of the part is not here, or may be evicted.
func (p part) lacksBlocks() bool {
	return p.file != nil && (!p.file.Kept() || !p.file.Has(sparse.Range{To: p.size}))
}

// Waiting returns a handle on the same segment whose reads wait for blocks in another way. It has no
// reference of its own.
func (s *Segment) Waiting(wait sparse.Wait) *Segment { return &Segment{s.opened, wait, s.overlay} }
