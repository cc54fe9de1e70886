package main

import "math"

// These mirror the package's quantise.go.
const (
	spreadWidth = 64
	zeroByte    = 128
)

func spread() {
	kernel("spread", "func(dst, x []float32) (largest float32)", "needs a positive number of whole blocks.")
	// Lanes that are 1 apart, and then 2, are swapped and added to the values times these.
	signs := byLane("signs", 2, func(lane uint32) uint32 {
		apart := 1 + lane/lanes
		if lane&apart != 0 {
			return math.Float32bits(-1)
		}
		return math.Float32bits(1)
	})
	dst, src, largest := base("dst"), base("x"), zeros(4)
	countDown(length("dst"), spreadWidth, func() {
		var block []vec
		for range spreadWidth / (4 * lanes) {
			x := loadNext(4, src)
			scoped(func() {
				y := newVec(4)
				REV64(y, x)
				FMLA(y, x, signs.at(0))
				EXT(x, y, y, 8)
				FMLA(x, y, signs.at(1))
			})
			block = append(block, x.at(0), x.at(1), x.at(2), x.at(3))
		}
		spare := newVec(1)
		for apart := 1; apart < len(block); apart *= 2 {
			for i := range block {
				if i&apart == 0 {
					FADD(spare, block[i], block[i+apart])
					FSUB(block[i+apart], block[i], block[i+apart])
					block[i], spare = spare, block[i]
				}
			}
		}
		for i, x := range block {
			storeNext(x, dst)
			FABS(x, x)
			FMAX(largest.at(i), largest.at(i), x)
		}
	})
	all := fold(FMAX, largest)
	FMAXV(all, all)
	asm("FMOVS %s, %s", all.scalar(), onStack("largest"))
	ret()
}

// lowBytes packs the low byte of each lane of four registers into the first, which it returns.
func lowBytes(x vec) vec {
	UZP1To16(x.at(0), x.at(0), x.at(1))
	UZP1To16(x.at(2), x.at(2), x.at(3))
	UZP1To8(x.at(0), x.at(0), x.at(2))
	return x.at(0)
}

func toBytes() {
	kernel("toBytes", "func(dst []byte, x []float32, factor float32)", "needs a positive multiple of 16 values, and as many bytes of dst.")
	dst, src, factor, zero := base("dst"), base("x"), argInLanes("factor"), repeatedByte(1, zeroByte)
	countDown(length("x"), vecBytes, func() {
		x := loadNext(4, src)
		FMUL(x, x, factor)
		FCVTNS(x, x)
		bytes := lowBytes(x)
		ADD8(bytes, bytes, zero)
		storeNext(bytes, dst)
	})
	ret()
}
