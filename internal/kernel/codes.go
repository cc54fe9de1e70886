package kernel

import (
	"encoding/binary"
	"math"
	"slices"
	"unsafe"
)

// BatchSlots is the number of vectors in a Batch.
const BatchSlots = 32

// A Batch holds one-bit codes, interleaved so that a byte shuffle looks up four
// dimensions of all of them at once. For each eight dimensions it has a byte of
// each slot. Then come each slot's float32 scale, float32 offset and uint32 row.
type Batch []byte

const (
	batchColumn = 4 * BatchSlots
	batchTail   = 3 * batchColumn
)

// BatchSize returns the bytes of a Batch whose codes have width bits, a
// multiple of 16.
func BatchSize(width int) int { return width/8*BatchSlots + batchTail }

// lane puts the first 16 slots in the low bytes of a register's words.
func lane(slot int) int { return slot%16*2 + slot/16 }

// Set fills a slot. Bit i%8 of code[i/8] is set where dimension i is negative.
func (b Batch) Set(slot int, code []byte, scale, offset float32, row uint32) {
	for i, bits := range code {
		b[i*BatchSlots+lane(slot)] = bits
	}
	for i, word := range [...]uint32{math.Float32bits(scale), math.Float32bits(offset), row} {
		binary.LittleEndian.PutUint32(b[len(b)-batchTail+i*batchColumn+4*slot:], word)
	}
}

func (b Batch) word(column, slot int) uint32 {
	return binary.LittleEndian.Uint32(b[len(b)-batchTail+column*batchColumn+4*slot:])
}

// Scale returns a slot's scale.
func (b Batch) Scale(slot int) float32 { return math.Float32frombits(b.word(0, slot)) }

// Row returns a slot's row.
func (b Batch) Row(slot int) uint32 { return b.word(2, slot) }

// A CodeTable is a query, rounded for ScanCodes. Set reuses its buffer.
type CodeTable struct {
	// entries has 128 bytes for each 16 dimensions: the look-ups for the low
	// nibbles of two code bytes and then for the high ones, each twice over.
	entries []byte
	// A code's product with the query is step × its look-ups + bias.
	step, bias float32
	width      int
}

// Set rounds a query whose length is a multiple of 16, and at most 8,192.
func (t *CodeTable) Set(query []float32) {
	require(len(query) > 0 && len(query)%16 == 0 && len(query) <= 8192, "CodeTable: the query's length is out of range")
	t.width = len(query)
	t.entries = slices.Grow(t.entries[:0], 8*t.width)[:8*t.width]
	abs := func(x float32) float32 { return math.Float32frombits(math.Float32bits(x) &^ (1 << 31)) }
	widest := float32(1e-30)
	for q := query; len(q) >= 4; q = q[4:] {
		if sum := abs(q[0]) + abs(q[1]) + abs(q[2]) + abs(q[3]); sum > widest {
			widest = sum
		}
	}
	// Two entries must fit a byte and all of them a word, after four roundings.
	unit := widest / float32(min(127, math.MaxUint16/(t.width/4))-2)
	const ones = 0x0101010101010101
	// Byte e of these is 1 where entry e, and entry 8+e, has a dimension's bit.
	lows := [4]uint64{0x0100010001000100, 0x0101000001010000, 0x0101010100000000, 0}
	highs := [4]uint64{lows[0], lows[1], lows[2], ones}
	total, perUnit := uint64(0), 1/unit
	for nibble := range t.width / 4 {
		var low, high uint64
		for i, x := range query[4*nibble:][:4] {
			size, positive := uint64(int32(abs(x)*perUnit+0.5)), uint64(^math.Float32bits(x)>>31)*ones
			low, high, total = low+size*(lows[i]^positive), high+size*(highs[i]^positive), total+size
		}
		entries := t.entries[entriesAt(nibble):][:32]
		for at := 0; at < 32; at += 16 {
			binary.LittleEndian.PutUint64(entries[at:], low)
			binary.LittleEndian.PutUint64(entries[at+8:], high)
		}
	}
	t.step, t.bias = 2*unit, -unit*float32(total)
}

func entriesAt(nibble int) int { return nibble>>2*128 + nibble&1*64 + nibble&2*16 }

// Variance returns that of the error which rounding adds to a product.
func (t *CodeTable) Variance() float32 { return t.step * t.step / 48 * float32(t.width) }

// ScanCodes takes each code as a vector of ±1, and sets its slot's value to
//
//	scale × (code · query + margin) + offset + shift
//
// and peaks[i] to the highest value in batch i. There are len(peaks) batches.
// next is what will be scanned after them, if that is known.
func ScanCodes(values, peaks []float32, batches, next []byte, query *CodeTable, margin, shift float32) {
	require(query.width > 0 && len(batches) == len(peaks)*BatchSize(query.width), "ScanCodes: not one batch for each peak")
	require(len(values) >= len(peaks)*BatchSlots, "ScanCodes: values is too short")
	if len(next) == 0 {
		next = batches
	}
	if len(peaks) > 0 {
		scanCodes(values, peaks, batches, next, query, query.bias+margin, shift)
	}
}

// Reaching sets bit j of masks[i] if value j of batch i is at least least, and clears it if not.
func Reaching(masks []uint32, values []float32, least float32) {
	require(len(values) >= len(masks)*BatchSlots, "Reaching: values is too short")
	if len(masks) > 0 {
		reaching(masks, values, least)
	}
}

func reachingPortable(masks []uint32, values []float32, least float32) {
	for i := range masks {
		masks[i] = 0
		for slot, value := range values[i*BatchSlots:][:BatchSlots] {
			if value >= least {
				masks[i] |= 1 << slot
			}
		}
	}
}

// Prefetch starts to bring v into the cache.
func Prefetch(v []float32) { prefetch(v) }

// PrefetchBytes starts to bring b into the cache, but for its last three bytes at most.
func PrefetchBytes(b []byte) {
	prefetch(unsafe.Slice((*float32)(unsafe.Pointer(unsafe.SliceData(b))), len(b)/4))
}

func scanCodesPortable(values, peaks []float32, batches []byte, t *CodeTable, bias, shift float32) {
	size := BatchSize(t.width)
	for i := range peaks {
		batch := Batch(batches[i*size:][:size])
		var sums [BatchSlots]uint16
		for at := range t.width / 8 {
			low, high := (*[16]byte)(t.entries[entriesAt(2*at):]), (*[16]byte)(t.entries[entriesAt(2*at+1):])
			for j, bits := range (*[BatchSlots]byte)(batch[at*BatchSlots:]) {
				sums[j] += uint16(low[bits&15] + high[bits>>4])
			}
		}
		peak := float32(math.Inf(-1))
		for slot := range BatchSlots {
			value := batch.Scale(slot)*(t.step*float32(sums[lane(slot)])+bias) + math.Float32frombits(batch.word(1, slot)) + shift
			values[i*BatchSlots+slot], peak = value, max(peak, value)
		}
		peaks[i] = peak
	}
}
