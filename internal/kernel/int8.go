package kernel

import (
	"encoding/binary"
	"slices"
)

// An int8 product quantises a row of x and an output's weights, each with a scale of its own:
//
//	x·w ≈ xScale × wScale × Σ (byte[k] − zeroByte) × weight[k]
//
// The sums are exact, and so the same at every level.
const (
	// maxWeight keeps the sum of two products within an int16, where processors without
	// VNNI hold it: 2 × 255 × 63 < 2¹⁵.
	maxWeight = 63
	maxInput  = 127
	// stepDepth is how many inputs one instruction multiplies for each output.
	stepDepth = 4
	stepBytes = tileWidth * stepDepth

	// blockRows is how many rows meet all the weights before the next are quantised. Their
	// bytes and their results stay in the L2 cache.
	blockRows = 16 * tileRows
)

// Int8Matrix is a linear layer's weights, quantised and laid out for MatMulInt8 at every
// level. It is immutable, and safe for concurrent use.
type Int8Matrix struct {
	// weights is [tile][step][tileWidth][stepDepth], each an int8. Zeros fill the last tile.
	weights []byte
	// For each output of each tile, starts has −zeroByte × Σ weight[k].
	starts  []int32
	scales  []float32
	out, in int
}

// Int8Size is how many bytes of weights an Int8Matrix holds.
func Int8Size(out, in int) int { return roundUp(out, tileWidth) * roundUp(in, spreadWidth) }

// QuantiseInto makes a matrix in the caller's memory, which holds Int8Size zeros, must
// outlast the matrix, and is fastest if it starts on a cache line. readRow fills dst with
// the weights of one output.
func QuantiseInto(room []byte, out, in int, readRow func(dst []float32, output int)) *Int8Matrix {
	require(out > 0 && in > 0 && len(room) == Int8Size(out, in), "QuantiseInto: room is not Int8Size long")
	padded, depth := roundUp(out, tileWidth), roundUp(in, spreadWidth)
	m := &Int8Matrix{weights: room, scales: make([]float32, padded), starts: make([]int32, padded), out: out, in: in}
	values, spare, bytes := make([]float32, in), make([]float32, depth), make([]byte, depth)
	for o := range out {
		readRow(values, o)
		m.scales[o] = quantise(bytes, values, spare, maxWeight) / spreadWidth
		lane, sum := room[o/tileWidth*tileWidth*depth+o%tileWidth*stepDepth:], -zeroByte*depth
		for k := 0; k < depth; k += stepDepth {
			four := bytes[k : k+stepDepth]
			sum += int(four[0]) + int(four[1]) + int(four[2]) + int(four[3])
			// Flipping the top bit takes zeroByte off again.
			binary.LittleEndian.PutUint32(lane[k*tileWidth:], binary.LittleEndian.Uint32(four)^0x80808080)
		}
		m.starts[o] = int32(-zeroByte * sum)
	}
	return m
}

// MatMulInt8 is MatMul in 8-bit integers. Its GELU is within 3e-4 of the erf form, which
// is far less than quantising costs.
func MatMulInt8(dst, x []float32, rows int, m *Int8Matrix, bias []float32, then Epilogue, scratch *Scratch) {
	checkProduct(dst, x, rows, m.out, m.in, bias, then)
	depth := roundUp(m.in, spreadWidth)
	scratch.spread = resize(scratch.spread, depth)
	for blocks := (rows + blockRows - 1) / blockRows; blocks > 0; blocks-- {
		n := min(roundUp(rows/blocks, tileRows), rows)
		scratch.bytes = slices.Grow(scratch.bytes[:0], n*depth)[:n*depth]
		for r := range n {
			scratch.scales[r] = quantise(scratch.bytes[r*depth:], x[r*m.in:][:m.in], scratch.spread, maxInput)
		}
		m.multiply(dst, scratch.bytes, scratch.scales[:n], bias, then == Accumulate)
		if then == GELU {
			roughGELU(dst[:n*m.out])
		}
		dst, x, rows = dst[n*m.out:], x[n*m.in:], rows-n
	}
}

// An int8Tile is the work of one kernel call: at most tileRows rows, and tileWidth outputs.
type int8Tile struct {
	dst strided
	// x has steps × stepDepth bytes for each row, and rows its scale.
	x            []byte
	rows         []float32
	weights      []byte
	starts       []int32
	scales, bias []float32
	steps        int
	accumulate   bool

	// share bytes are prefetched during the arithmetic, from so far ahead of weights. They are
	// of the next tile, or after the last likely of the next matrix.
	ahead, share int
}

// multiply keeps one tile of weights in the nearest cache while all rows pass it.
func (m *Int8Matrix) multiply(dst []float32, x []byte, rows []float32, bias []float32, accumulate bool) {
	depth, strips := roundUp(m.in, spreadWidth), (len(rows)+tileRows-1)/tileRows
	t := int8Tile{steps: depth / stepDepth, accumulate: accumulate, bias: noBias[:], share: tileWidth * depth / strips}
	for column := 0; column < m.out; column += tileWidth {
		t.weights, t.starts, t.scales = m.weights[column*depth:], m.starts[column:], m.scales[column:]
		if bias != nil {
			t.bias = bias[column:]
		}
		t.ahead = tileWidth * depth
		for left, row := strips, 0; left > 0; left, row = left-1, row+len(t.rows) {
			// Even strips, since a last one of few rows would leave the multipliers idle.
			t.rows, t.x = rows[row:][:(len(rows)-row)/left], x[row*depth:]
			t.dst = strided{dst[row*m.out+column:], m.out}
			if columns := m.out - column; columns < tileWidth {
				t.multiplyPartial(columns)
			} else {
				t.multiply()
			}
			t.ahead += t.share
		}
	}
}

// multiplyPartial handles a last tile of fewer outputs, through a copy that a kernel may
// write whole.
func (t int8Tile) multiplyPartial(columns int) {
	var whole [tileRows * tileWidth]float32
	var bias [tileWidth]float32
	copy(bias[:], t.bias[:columns])
	for r := range t.rows {
		copy(whole[r*tileWidth:], t.dst.from(r, 0).data[:columns])
	}
	padded := t
	padded.dst, padded.bias = strided{whole[:], tileWidth}, bias[:]
	padded.multiply()
	for r := range t.rows {
		copy(t.dst.from(r, 0).data[:columns], whole[r*tileWidth:])
	}
}

// multiplyPortable multiplies three rows at once, each in 21 bits of an int64. That holds
// the sum of portableSteps steps: 64 × 255 × 63 < 2²⁰.
func (t *int8Tile) multiplyPortable() {
	const together, bits, portableSteps = 3, 21, 16
	depth := t.steps * stepDepth
	var sums [tileRows][tileWidth]int32
	for first := 0; first < len(t.rows); first += together {
		rows := min(together, len(t.rows)-first)
		for from := 0; from < t.steps; from += portableSteps {
			var joint [tileWidth]int64
			for step := from; step < min(from+portableSteps, t.steps); step++ {
				var x [stepDepth]int64
				for r := range rows {
					for k, b := range t.x[(first+r)*depth+step*stepDepth:][:stepDepth] {
						x[k] |= int64(b) << (bits * r)
					}
				}
				addStep(&joint, x[0], x[1], x[2], x[3], (*[stepBytes]byte)(t.weights[step*stepBytes:]))
			}
			for o, all := range joint {
				for r := range rows {
					sum := all << (64 - bits) >> (64 - bits)
					sums[first+r][o], all = sums[first+r][o]+int32(sum), (all-sum)>>bits
				}
			}
		}
	}
	for r, scale := range t.rows {
		dst := t.dst.from(r, 0).data[:tileWidth]
		for o, sum := range sums[r] {
			value := float32(t.starts[o]+sum)*scale*t.scales[o] + t.bias[o]
			if t.accumulate {
				value += dst[o]
			}
			dst[o] = value
		}
	}
}

func addStep(sums *[tileWidth]int64, a, b, c, d int64, w *[stepBytes]byte) {
	for o := range tileWidth {
		sums[o] += a*int64(int8(w[4*o])) + b*int64(int8(w[4*o+1])) + c*int64(int8(w[4*o+2])) + d*int64(int8(w[4*o+3]))
	}
}
