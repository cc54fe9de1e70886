package packed

import (
	"encoding/binary"

	"searchd/core/internal/corrupt"
)

// A Reader is the bytes that remain to be read. Reading past them is damage.
type Reader []byte

// AppendString appends s with its length before it.
func AppendString[T string | []byte](dst []byte, s T) []byte {
	return append(binary.AppendUvarint(dst, uint64(len(s))), s...)
}

// Take returns the next n bytes, in place.
func (r *Reader) Take(n int) []byte {
	if uint(n) > uint(len(*r)) {
		corrupt.Fail("a value runs past its region")
	}
	b := (*r)[:n]
	*r = (*r)[n:]
	return b
}

// Byte reads one byte.
func (r *Reader) Byte() byte { return r.Take(1)[0] }

// Uint64 reads eight bytes.
func (r *Reader) Uint64() uint64 { return binary.LittleEndian.Uint64(r.Take(8)) }

// Uvarint reads an unsigned variable-length integer.
func (r *Reader) Uvarint() uint64 {
	v, n := binary.Uvarint(*r)
	if n <= 0 {
		corrupt.Fail("a number is malformed")
	}
	*r = (*r)[n:]
	return v
}

// Varint reads a signed variable-length integer.
func (r *Reader) Varint() int64 {
	v := r.Uvarint()
	return int64(v>>1) ^ -int64(v&1)
}

// Count reads an unsigned integer that may be at most limit.
func (r *Reader) Count(limit int) int {
	v := r.Uvarint()
	if v > uint64(limit) {
		corrupt.Fail("a count is out of range")
	}
	return int(v)
}

// Bytes reads what AppendString wrote, in place.
func (r *Reader) Bytes() []byte { return r.Take(r.Count(len(*r))) }

// Text reads what AppendString wrote, as a copy.
func (r *Reader) Text() string { return string(r.Bytes()) }
