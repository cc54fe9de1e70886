package sdk

import (
	"math/bits"
	"unsafe"
)

// A turn of a loop is dear in Go's WebAssembly, and so is a call, so the scans
// that touch every byte take eight at a time, with no call into package strings.

const (
	everyByte = 0x0101010101010101
	lowBits   = 0x7f * everyByte
)

// word returns s[i:i+8], which must exist, with the first byte lowest.
// WebAssembly is little-endian and needs no alignment; so are searchd's hosts.
func word(s string, i int) uint64 {
	return *(*uint64)(unsafe.Add(unsafe.Pointer(unsafe.StringData(s)), i))
}

// matches sets the top bit of each byte of w that equals c, and no other.
func matches(w uint64, c byte) uint64 {
	w ^= uint64(c) * everyByte
	return ^(w&lowBits + lowBits | w | lowBits)
}

// indexLineEnd returns the offset of the first line feed or form feed in
// s[from:], or len(s).
func indexLineEnd(s string, from int) int {
	for ; from+8 <= len(s); from += 8 {
		w := word(s, from)
		if m := matches(w, '\n') | matches(w, '\f'); m != 0 {
			return from + bits.TrailingZeros64(m)>>3
		}
	}
	for from < len(s) && s[from] != '\n' && s[from] != '\f' {
		from++
	}
	return from
}

// hasByte is quicker than countByte, as it need not know which bytes match.
func hasByte(s string, c byte) bool {
	all, i := uint64(c)*everyByte, 0
	for ; i+64 <= len(s); i += 64 {
		w := (*[8]uint64)(unsafe.Add(unsafe.Pointer(unsafe.StringData(s)), i))
		a, b, c, d, e, f, g, h := w[0]^all, w[1]^all, w[2]^all, w[3]^all, w[4]^all, w[5]^all, w[6]^all, w[7]^all
		// Only a word with a zero byte borrows into a top bit that was clear.
		if ((a-everyByte)&^a|(b-everyByte)&^b|(c-everyByte)&^c|(d-everyByte)&^d|
			(e-everyByte)&^e|(f-everyByte)&^f|(g-everyByte)&^g|(h-everyByte)&^h)&^lowBits != 0 {
			return true
		}
	}
	return countByte(s[i:], c) > 0
}

func countByte(s string, c byte) int {
	n, i := 0, 0
	for ; i+32 <= len(s); i += 32 {
		n += bits.OnesCount64(matches(word(s, i), c) | matches(word(s, i+8), c)>>1 |
			matches(word(s, i+16), c)>>2 | matches(word(s, i+24), c)>>3)
	}
	for ; i+8 <= len(s); i += 8 {
		n += bits.OnesCount64(matches(word(s, i), c))
	}
	for ; i < len(s); i++ {
		if s[i] == c {
			n++
		}
	}
	return n
}

// Line returns the line that starts at text[from], without its "\n", and the
// start of the next, which is len(text) after the last. In WebAssembly it is
// quicker than package strings.
func Line(text string, from int) (line string, next int) {
	end := from
	for ; end+32 <= len(text); end += 32 {
		a, b := matches(word(text, end), '\n'), matches(word(text, end+8), '\n')
		c, d := matches(word(text, end+16), '\n'), matches(word(text, end+24), '\n')
		if a|b|c|d != 0 {
			// A word with no match counts 64, which lets in the count of the next.
			ta, tb, tc := bits.TrailingZeros64(a), bits.TrailingZeros64(b), bits.TrailingZeros64(c)
			end += (ta + ta>>6*(tb+tb>>6*(tc+tc>>6*bits.TrailingZeros64(d)))) >> 3
			return text[from:end], end + 1
		}
	}
	for ; end+8 <= len(text); end += 8 {
		if m := matches(word(text, end), '\n'); m != 0 {
			end += bits.TrailingZeros64(m) >> 3
			return text[from:end], end + 1
		}
	}
	for ; end < len(text); end++ {
		if text[end] == '\n' {
			return text[from:end], end + 1
		}
	}
	return text[from:], end
}
