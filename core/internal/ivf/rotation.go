package ivf

import (
	"math"
	"math/bits"
	"sync"

	"searchd/internal/kernel"
)

// A rotation is rounds of a signed shuffle and a Hadamard transform of each
// block. It depends on the width alone and is part of the format.
const (
	rotationRounds = 3
	rotationBlock  = 32
	widthStep      = 64
)

// widthOf returns the bits in a code: the dimensions, padded with zeros.
func widthOf(dimensions int) int { return (dimensions + widthStep - 1) / widthStep * widthStep }

// Each place of a shuffle has its source's index, and in the top bit a sign.
type shuffles [rotationRounds][]uint32

const signBit = 1 << 31

var hadamard = sync.OnceValue(func() *kernel.Matrix {
	w := make([]float32, rotationBlock*rotationBlock)
	for i := range w {
		odd := bits.OnesCount(uint(i/rotationBlock&(i%rotationBlock))) % 2
		w[i] = float32(1-2*odd) / float32(math.Sqrt(rotationBlock))
	}
	return kernel.Pack(w, rotationBlock, rotationBlock)
})

var shufflesByWidth = func() (all [MaxDimensions/widthStep + 1]func() *shuffles) {
	for i := range all {
		all[i] = sync.OnceValue(func() *shuffles { return newShuffles(i * widthStep) })
	}
	return all
}()

func newShuffles(width int) *shuffles {
	var s shuffles
	// The generator is spelled out, since a library's may change.
	state := uint64(width)
	next := func() uint32 {
		state = state*6364136223846793005 + 1442695040888963407
		return uint32(state >> 32)
	}
	for round := range s {
		places := make([]uint32, width)
		for i := range places {
			j := uint64(next()) * uint64(i+1) >> 32
			places[i] = places[j]
			places[j] = uint32(i) | next()&signBit
		}
		s[round] = places
	}
	return &s
}

// A Rotator reuses its buffers. Its zero value is ready for use by one goroutine.
type Rotator struct{ rotated, shuffled []float32 }

// Rotate returns v, padded and rotated, valid until the next call.
func (r *Rotator) Rotate(v []float32) []float32 {
	width := widthOf(len(v))
	if cap(r.rotated) < width {
		r.rotated, r.shuffled = make([]float32, width), make([]float32, width)
	}
	rotated := r.rotated[:width]
	clear(rotated[copy(rotated, v):])
	for _, places := range shufflesByWidth[width/widthStep]() {
		shuffled := r.shuffled[:len(places)]
		for i, place := range places {
			shuffled[i] = math.Float32frombits(math.Float32bits(rotated[place&^signBit]) ^ place&signBit)
		}
		kernel.MatMul(rotated, shuffled, width/rotationBlock, hadamard(), nil, kernel.None)
	}
	return rotated
}
