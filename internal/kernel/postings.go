package kernel

import (
	"encoding/binary"
	"math"
	"math/bits"
	"slices"
)

const (
	// BlockSize is the number of postings that a kernel takes in one call.
	BlockSize = 128
	// Slack is how far past its packed values a kernel may read, and how many
	// spare elements its output needs.
	Slack = 64
	// MaxWidth is the widest packed value, in bits.
	MaxWidth = 24
	// NoRow is above every row. It fills the unused end of Rows.
	NoRow = math.MaxInt32
)

// Rows are the ascending rows of one block of postings.
type Rows [BlockSize + Slack]uint32

// BM25 holds one word's scoring constants. A posting scores
// ceil(Weight·tf / (tf + Base + Slope·length)), with each operation rounded to
// float32 on its own, so that every level gives the same integer.
type BM25 struct {
	Weight, Base, Slope float32
}

// Score is the score of one posting.
func (p BM25) Score(tf, length float32) int32 {
	norm := p.Base + float32(p.Slope*length)
	x := float32(p.Weight*tf) / (tf + norm)
	whole := int32(x)
	if float32(whole) < x {
		whole++
	}
	return whole
}

func checkPacked(src []byte, n int, width uint) {
	if uint(n-1) >= BlockSize || width > MaxWidth || len(src) < (n*int(width)+7)/8+Slack {
		panic("kernel: packed values do not fit their block or their slice")
	}
}

func packedValue(src []byte, i int, width uint) uint32 {
	bit := uint(i) * width
	return binary.LittleEndian.Uint32(src[bit/8:]) >> (bit % 8) & (1<<width - 1)
}

var noRows = slices.Repeat([]uint32{NoRow}, BlockSize)

func (r *Rows) fill(from int) {
	if from < BlockSize {
		copy(r[from:BlockSize], noRows)
	}
}

// Rank returns how many of the block's rows are below row.
func (r *Rows) Rank(row uint32) int { return rank(r, min(row, NoRow)) }

func rankPortable(r *Rows, row uint32) int {
	n, _ := slices.BinarySearch(r[:BlockSize], row)
	return n
}

// GapRows decodes n packed gaps: each row is the one before, plus its gap,
// plus one, and the row before the first is first-1.
func GapRows(dst *Rows, src []byte, n int, width uint, first uint32) {
	checkPacked(src, n, width)
	gapRows(dst, src, n, width, first)
	dst.fill(n)
}

func gapRowsPortable(dst *Rows, src []byte, n int, width uint, first uint32) {
	for i := range n {
		first += packedValue(src, i, width)
		dst[i] = first
		first++
	}
}

// BitsetRows writes first+i for each bit i set in the first size bytes of src.
// It returns their number, or something above BlockSize if they do not fit.
func BitsetRows(dst *Rows, src []byte, size int, first uint32) int {
	if size < 1 || len(src) < size+Slack {
		panic("kernel: a bitset does not fit its slice")
	}
	n := bitsetRows(dst, src, size, first)
	dst.fill(n)
	return n
}

func bitsetRowsPortable(dst *Rows, src []byte, size int, first uint32) int {
	n := 0
	for i, b := range src[:size] {
		for ; b != 0; b &= b - 1 {
			dst[n] = first + uint32(i*8+bits.TrailingZeros8(b))
			n++
		}
		if n > BlockSize {
			break
		}
	}
	return n
}

// A Field is one field's packed frequencies within a block.
type Field struct {
	Offset uint32
	Width  uint32
	Weight float32
}

// Frequency returns the weighted sum of posting i's frequencies.
func Frequency(src []byte, fields []Field, i int) float32 {
	var tf float32
	for _, f := range fields {
		tf += float32(f.Weight * float32(packedValue(src[f.Offset:], i, uint(f.Width))))
	}
	return tf
}

// SumFrequencies writes the running total of n postings' frequencies over all
// fields, without their weights.
func SumFrequencies(dst *Rows, n int, src []byte, fields []Field) {
	checkFields(src, n, fields)
	sumFrequencies(dst, n, src, fields)
}

func sumFrequenciesPortable(dst *Rows, n int, src []byte, fields []Field) {
	var sum uint32
	for i := range n {
		for _, f := range fields {
			sum += packedValue(src[f.Offset:], i, uint(f.Width))
		}
		dst[i] = sum
	}
}

func checkFields(src []byte, n int, fields []Field) {
	require(len(fields) > 0, "a block has no fields")
	for _, f := range fields {
		checkPacked(src[f.Offset:], n, uint(f.Width))
	}
}

// LeastMix returns the least mix[0]·x[i] + mix[1]·y[i] + mix[2]·z[i], or
// infinity. Levels may round it differently.
func LeastMix(x, y, z []float32, mix *[3]float32) float32 {
	require(len(x) == len(y) && len(x) == len(z), "LeastMix is given unequal lengths")
	return leastMix(x, y, z, mix)
}

func leastMixPortable(x, y, z []float32, mix *[3]float32) float32 {
	least := float32(math.Inf(1))
	for i := range x {
		if v := mix[0]*x[i] + mix[1]*y[i] + mix[2]*z[i]; v < least {
			least = v
		}
	}
	return least
}

// ScoreBlock scores the first n rows into dst, which has room for BlockSize.
// A row past the end of lengths takes the last length.
func ScoreBlock(dst []int32, rows *Rows, n int, src []byte, fields []Field, lengths []float32, p BM25) {
	if len(dst) < BlockSize || len(lengths) == 0 || len(lengths) > NoRow {
		panic("kernel: ScoreBlock lacks room or lengths")
	}
	checkFields(src, n, fields)
	scoreBlock(dst, rows, n, src, fields, lengths, p)
}

func scoreBlockPortable(dst []int32, rows *Rows, n int, src []byte, fields []Field, lengths []float32, p BM25) {
	for i, row := range rows[:n] {
		dst[i] = p.Score(Frequency(src, fields, i), lengths[min(int(row), len(lengths)-1)])
	}
}

// Keep moves the first n pairs of row and score that score at least least to
// the front, in order, and returns their number. Both slices need Slack spare
// elements.
func Keep(rows []uint32, scores []int32, n int, least int32) int {
	if n < 0 || len(rows) < n+Slack || len(scores) < n+Slack {
		panic("kernel: Keep lacks room")
	}
	return keep(rows, scores, n, least)
}

func keepPortable(rows []uint32, scores []int32, n int, least int32) int {
	kept := 0
	for i, score := range scores[:n] {
		rows[kept], scores[kept] = rows[i], score
		if score >= least {
			kept++
		}
	}
	return kept
}

// Drain writes row first+i and its score for each sums[i] that is at least
// least, zeroes sums, and returns the number written. The length of sums is a
// multiple of 64, and both outputs need Slack more than that.
func Drain(rows []uint32, scores, sums []int32, first uint32, least int32) int {
	if len(sums)%64 != 0 || len(rows) < len(sums)+Slack || len(scores) < len(sums)+Slack {
		panic("kernel: Drain lacks room")
	}
	return drain(rows, scores, sums, first, least)
}

func drainPortable(rows []uint32, scores, sums []int32, first uint32, least int32) int {
	n := 0
	for i, sum := range sums {
		if sum >= least {
			rows[n], scores[n] = first+uint32(i), sum
			n++
		}
	}
	clear(sums)
	return n
}

// Match looks up ascending wanted rows in a block, up to the first that is
// above last. It returns how many it looked up, and for each one found appends
// to pairs its index in wanted times BlockSize plus its index in the block.
// Wanted rows are distinct, so at most BlockSize are found.
func Match(pairs, rows *Rows, wanted []uint32, last uint32) (seen, found int) {
	if last >= NoRow {
		panic("kernel: Match is given no last row")
	}
	return match(pairs, rows, wanted, last)
}

func matchPortable(pairs, rows *Rows, wanted []uint32, last uint32) (seen, found int) {
	at := 0
	for ; seen < len(wanted) && wanted[seen] <= last && found < BlockSize; seen++ {
		for at < BlockSize-1 && rows[at] < wanted[seen] {
			at++
		}
		if rows[at] == wanted[seen] {
			pairs[found] = uint32(seen*BlockSize + at)
			found++
		}
	}
	return seen, found
}

// Places has a bit for each posting of a block.
type Places [BlockSize / 64]uint64

// InSet returns a bit for each of the rows in [from, to) of a block, counting from the first of
// those. It is the row's bit in set, or with flip the opposite. A row past the end of set takes its last bit.
func InSet(rows *Rows, from, to int, set []uint64, flip bool) (found Places) {
	if from < 0 || from > to || to > BlockSize || len(set) == 0 || len(set) > (NoRow+1)/64 {
		panic("kernel: InSet is given no rows of a block, or no set")
	}
	if from == to {
		return found
	}
	inSet(&found, rows[from:to], set)
	for i := range found {
		if flip {
			found[i] = ^found[i]
		}
		found[i] &= 1<<uint(max(to-from-64*i, 0)) - 1
	}
	return found
}

func inSetPortable(found *Places, rows []uint32, set []uint64) {
	for i, row := range rows {
		row = min(row, uint32(64*len(set)-1))
		found[i/64] |= set[row/64] >> (row % 64) & 1 << (i % 64)
	}
}
