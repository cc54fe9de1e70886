// Package packed holds the small encodings that segments are made of: runs of
// fixed-width bits, integer columns, and a cursor over variable-length values.
// All are little-endian and read in place. Readers run under corrupt.Guard.
package packed

import (
	"encoding/binary"
	"unsafe"
)

// Size returns the bytes that n values of the given width take.
func Size(n int, width uint) int { return (n*int(width) + 7) / 8 }

// AppendBits appends each value in width bits, at most 56, lowest bit first.
func AppendBits[T uint32 | uint64](dst []byte, values []T, width uint) []byte {
	if width == 0 {
		return dst
	}
	var held uint64
	var count uint
	for _, v := range values {
		held |= uint64(v) << count
		count += width
		if count >= 64 {
			dst = binary.LittleEndian.AppendUint64(dst, held)
			count -= 64
			held = uint64(v) >> (width - count)
		}
	}
	end := len(dst) + int(count+7)/8
	return binary.LittleEndian.AppendUint64(dst, held)[:end]
}

// Bits returns value i of a run written by AppendBits. It loads a whole word,
// so src must go on for eight bytes past the run.
func Bits(src []byte, i int, width uint) uint64 {
	bit := uint(i) * width
	return binary.LittleEndian.Uint64(src[bit/8:]) >> (bit % 8) & (1<<(width&63) - 1)
}

// Unpack fills dst with the first values of a run, and reads past it as Bits does.
func Unpack(dst []uint32, src []byte, width uint) {
	if width == 0 {
		clear(dst)
		return
	}
	for i := range dst {
		dst[i] = uint32(Bits(src, i, width))
	}
}

// As views bytes as numbers, in place. Every platform that searchd builds for
// is little-endian and allows unaligned loads.
func As[T uint16 | uint32 | uint64 | float32](b []byte) []T {
	var zero T
	n := len(b) / int(unsafe.Sizeof(zero))
	if n == 0 {
		return nil
	}
	return unsafe.Slice((*T)(unsafe.Pointer(unsafe.SliceData(b))), n)
}

// Bytes is the inverse of As.
func Bytes[T uint16 | uint32 | uint64 | float32 | float64](v []T) []byte {
	var zero T
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(v))), len(v)*int(unsafe.Sizeof(zero)))
}
