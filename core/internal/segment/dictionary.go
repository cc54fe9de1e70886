package segment

import (
	"encoding/binary"
	"math/bits"

	"searchd/core/internal/corrupt"
	"searchd/core/internal/packed"
	"searchd/core/internal/postings"
	"searchd/internal/kernel"
)

// The terms region, or dictionary, is the sorted terms in blocks of 16:
//
//	uvarint  offset of the first term's postings
//	16 ×     u8 bytes shared with the term before | u8 n | n more bytes |
//	         uvarint count of postings | uvarint their size
//
// The term index region holds each block's first eight bytes as a big-endian number,
// and its offset. So a look-up is a binary search over integers and a scan of one block.
const termsPerBlock = 16

type termIndex struct {
	prefixes []uint64
	offsets  packed.Column
}

func prefixOf[T string | []byte](term T) uint64 {
	var first [8]byte
	copy(first[:], term)
	return binary.BigEndian.Uint64(first[:])
}

func (s *Segment) termIndex() *termIndex {
	return s.decoded.termIndex.get(s, tagTermIndex, func(r *packed.Reader) termIndex {
		return termIndex{packed.As[uint64](r.Bytes()), r.Column()}
	})
}

// Terms walks a segment's dictionary in order.
type Terms struct {
	segment   *Segment
	nextBlock int
	rest      packed.Reader

	term                [255]byte
	length              int
	count, offset, size int
}

// Reset places t before the first term of s.
func (t *Terms) Reset(s *Segment) { t.segment, t.nextBlock, t.rest = s, 0, nil }

// loadBlock goes on to the next block, and reports whether there is one.
func (t *Terms) loadBlock() bool {
	s := t.segment
	index := s.termIndex()
	if t.nextBlock >= len(index.prefixes) {
		return false
	}
	from, to := index.offsets.Span(t.nextBlock, s.regions[tagTerms].size)
	t.rest = s.readRange(tagTerms, from, to)
	t.nextBlock++
	t.offset, t.size, t.length = t.rest.Count(packed.MaxValue), 0, 0
	return true
}

// Next moves to the next term, and reports whether there is one.
func (t *Terms) Next() bool {
	if len(t.rest) == 0 && !t.loadBlock() {
		return false
	}
	lengths := t.rest.Take(2)
	shared, more := int(lengths[0]), int(lengths[1])
	if shared > t.length || shared+more > len(t.term) {
		corrupt.Fail("a term is malformed")
	}
	t.length = shared + copy(t.term[shared:], t.rest.Take(more))
	t.offset += t.size
	if r := t.rest; len(r) >= 2 && r[0]|r[1] < 0x80 { // as most terms are rare
		t.count, t.size, t.rest = int(r[0]), int(r[1]), r[2:]
		return true
	}
	t.count, t.size = t.rest.Count(MaxChunks), t.rest.Count(packed.MaxValue)
	return true
}

// Seek moves to the first term that is at least key, and reports whether there is one.
func (t *Terms) Seek(key string) bool {
	prefixes, prefix := t.segment.termIndex().prefixes, prefixOf(key)
	low := countBelow(prefixes, prefix)
	if low < len(prefixes) && prefixes[low] == prefix {
		// Blocks that start with the same eight bytes are told apart by their first terms.
		high := low
		for step := 1; high < len(prefixes) && prefixes[high] == prefix; step *= 2 {
			high = min(high+step, len(prefixes))
		}
		for low < high {
			middle := (low + high) / 2
			t.nextBlock, t.rest = middle, nil
			if t.Next() && string(t.Term()) <= key {
				low = middle + 1
			} else {
				high = middle
			}
		}
	}
	t.nextBlock, t.rest = max(low-1, 0), nil
	if t.loadBlock() {
		t.passLower(key)
	}
	for t.Next() {
		if string(t.Term()) >= key {
			return true
		}
	}
	return false
}

// countBelow is a search in four parts at a time, with no branch. So its waits for memory
// overlap, among themselves and with those of the next search.
func countBelow(sorted []uint64, value uint64) (n int) {
	below := func(i int) int {
		_, borrow := bits.Sub64(sorted[i], value, 0)
		return int(borrow)
	}
	left := len(sorted)
	for ; left >= 4; left -= 3 * (left / 4) {
		part := left / 4
		n += part * (below(n+part-1) + below(n+2*part-1) + below(n+3*part-1))
	}
	first := n
	for i := range left {
		n += below(first + i)
	}
	return n
}

// passLower passes the terms below key at the start of a block, without putting them together.
// matched is how much of key the last of them has, which is all that Next can need of it.
func (t *Terms) passLower(key string) {
	r, matched := t.rest, 0
	for len(r) >= 4 && int(r[0]) >= matched && int(r[1])+4 <= len(r) {
		end := 2 + int(r[1])
		if int(r[0]) == matched {
			more, wanted, n := r[2:end], key[matched:], 0
			for n < len(more) && n < len(wanted) && more[n] == wanted[n] {
				n++
			}
			if n == len(wanted) || n < len(more) && more[n] > wanted[n] {
				break
			}
			matched += n
		}
		if r = r[end:]; r[0]|r[1] < 0x80 {
			t.offset, r = t.offset+int(r[1]), r[2:]
			continue
		}
		r.Uvarint()
		t.offset += r.Count(packed.MaxValue)
	}
	t.rest, t.length = r, copy(t.term[:], key[:matched])
}

// PrefetchTerm asks for a term's block of the dictionary from memory, ahead of Postings.
func (s *Segment) PrefetchTerm(term string) {
	if index := s.termIndex(); len(index.prefixes) > 0 {
		from, to := index.offsets.Span(max(countBelow(index.prefixes, prefixOf(term))-1, 0), s.regions[tagTerms].size)
		kernel.PrefetchBytes(s.peek(tagTerms, from, to))
	}
}

// Term returns the current term, valid until t moves.
func (t *Terms) Term() []byte { return t.term[:t.length] }

// Count returns the current term's number of postings, deleted ones included.
func (t *Terms) Count() int { return t.count }

// List returns the current term's postings.
func (t *Terms) List() postings.List {
	data := t.segment.readRange(tagPostings, t.offset, t.offset+t.size)
	return postings.Open(data[:len(data)+kernel.Slack], t.count, t.segment.Rows())
}

// Postings returns a term's list, whose Count is zero if the segment lacks it.
func (s *Segment) Postings(term string) postings.List {
	var t Terms
	t.Reset(s)
	if !t.Seek(term) || string(t.Term()) != term {
		return postings.List{}
	}
	kernel.PrefetchBytes(s.peek(tagPostings, t.offset, t.offset+min(t.size, 256))) // while the next word is looked up
	return t.List()
}

// A termsWriter streams the lists, and keeps the dictionary to write after them.
type termsWriter struct {
	*postings.Writer
	w                 *fileWriter
	terms             int
	last, blocks      []byte
	prefixes, offsets []uint64
}

func (b *builder) startPostings() *termsWriter {
	b.terms = &termsWriter{Writer: postings.NewWriter(b.w.bounds, b.lengths), w: b.w}
	return b.terms
}

func (t *termsWriter) addTerm(term, list []byte, count int) {
	if t.terms%termsPerBlock == 0 {
		t.prefixes, t.offsets = append(t.prefixes, prefixOf(term)), append(t.offsets, uint64(len(t.blocks)))
		t.blocks, t.last = binary.AppendUvarint(t.blocks, t.w.size()), t.last[:0]
	}
	shared := 0
	for shared < min(len(term), len(t.last)) && term[shared] == t.last[shared] {
		shared++
	}
	t.blocks = append(append(t.blocks, byte(shared), byte(len(term)-shared)), term[shared:]...)
	t.blocks = binary.AppendUvarint(binary.AppendUvarint(t.blocks, uint64(count)), uint64(len(list)))
	t.last = append(t.last[:0], term...)
	t.terms++
	t.w.write(list)
}

func writeTerms(b *builder) { b.w.write(b.terms.blocks) }

func writeTermIndex(b *builder) {
	b.w.write(packed.AppendString(nil, packed.Bytes(b.terms.prefixes)))
	writeColumn(b, append(b.terms.offsets, uint64(len(b.terms.blocks))))
}
