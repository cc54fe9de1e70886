package kernel

import "math"

const (
	// spreadWidth is how many neighbouring values are mixed before they are rounded.
	spreadWidth = 64
	// zeroByte is the byte that stands for 0.
	zeroByte = 128
)

// quantise stores x as bytes within most of zeroByte, and returns what a step of one stands
// for. spare is room for x in whole blocks, and as many bytes are stored.
//
// A transformer's rows have a few values that are tens of times the rest, and would leave
// those only a few steps. So each block first goes through a Hadamard transform, which shares
// every value among all. Doing the same to both sides multiplies a dot product by spreadWidth.
func quantise(dst []byte, x, spare []float32, most float32) (scale float32) {
	if len(x) < len(spare) {
		clear(spare[copy(spare, x):])
		x = spare
	}
	var factor float32
	if largest := spread(spare, x); largest > 1e-30 { // Less has no inverse.
		scale, factor = largest/most, most/largest
	}
	toBytes(dst[:len(spare)], spare, factor)
	return scale
}

// spreadPortable stores the Hadamard transform of each block of x, which may be dst, and
// returns the largest magnitude. Every level adds in this order, and so has the same bits.
func spreadPortable(dst, x []float32) (largest float32) {
	copy(dst, x)
	for ; len(dst) > 0; dst = dst[spreadWidth:] {
		block := (*[spreadWidth]float32)(dst)
		for apart := 1; apart < spreadWidth; apart *= 2 {
			for first := 0; first < spreadWidth; first += 2 * apart {
				for i := first; i < first+apart; i++ {
					block[i], block[i+apart] = block[i]+block[i+apart], block[i]-block[i+apart]
				}
			}
		}
		for _, v := range block {
			largest = max(largest, v, -v)
		}
	}
	return largest
}

// toBytesPortable stores x × factor, rounded to even, plus zeroByte.
func toBytesPortable(dst []byte, x []float32, factor float32) {
	for i, v := range x {
		dst[i] = byte(int32(math.RoundToEven(float64(v*factor))) + zeroByte)
	}
}
