package main

// After its codes a batch has 32 scales, 32 offsets and 32 rows.
const (
	batchColumn = 32 * 4
	batchTail   = 3 * batchColumn
)

func scanCodes() {
	kernel("scanCodes", "func(values, peaks *float32, batches, next, table *byte, n, codeSize int, step, bias, shift float32)",
		"scores n > 0 batches, and prefetches one at next during the last.")
	values, peaks, batch, next, left, size := arg("values"), arg("peaks"), arg("batches"), arg("next"), arg("n"), arg("codeSize")
	step, bias, shift := argInLanes("step"), argInLanes("bias"), argInLanes("shift")
	nibble, lowWord := repeatedByte(1, 0x0f), integer(0xffff)
	countDown(left, 1, func() {
		ahead := newGP()
		asm("ADD %v, %v, %v", size, batch, ahead)
		advance(ahead, batchTail)
		asm("CMP $1, %v", left)
		asm("CSEL EQ, %v, %v, %[2]v", next, ahead)

		sums, entries := zeros(4), arg("table")
		countDown(copyOf(size), cacheLine, func() {
			prefetchNear(ahead, 0)
			advance(ahead, cacheLine)
			addLookUps(sums, loadNext(4, batch), entries, nibble)
			advance(entries, 2*cacheLine)
		})
		for at := 0; at < batchTail; at += cacheLine {
			prefetchNear(ahead, at)
		}

		// A lane has the sum of one of the first 16 slots in its low word, and of one of the last in its high.
		slots := newVec(8)
		halves := []vec{slots.part(0, 4), slots.part(4, 4)}
		AND(halves[0], sums, lowWord)
		USHR(halves[1], sums, 16)
		for i, x := range halves {
			scoped(func() {
				SCVTF(x, x)
				FMUL(x, x, step)
				FADD(x, x, bias)
				value := loaded(4, batch, batchColumn+i*cacheLine)
				FMLA(value, x, loaded(4, batch, i*cacheLine))
				FADD(x, value, shift)
				storeNext(x, values)
			})
		}
		peak := fold(FMAX, slots)
		FMAXV(peak, peak)
		asm("FMOVS.P %s, 4(%v)", peak.scalar(), peaks)
		advance(batch, batchTail)
	})
	ret()
}

// addLookUps adds 16 dimensions of every slot to sums, which has a 16-bit word for each byte
// of two registers. codes has two such pairs, and is overwritten.
func addLookUps(sums, codes vec, entries gp, nibble vec) {
	low, high := codes, newVec(4)
	USHR8(high, codes, 4)
	AND(low, codes, nibble)
	for pair := range 2 {
		low, high := low.part(2*pair, 2), high.part(2*pair, 2)
		TBL(low, loaded(1, entries, 32*pair), low)
		TBL(high, loaded(1, entries, cacheLine+32*pair), high)
		ADD8(low, low, high)
		for i := range 2 {
			UADDWFrom8(sums.at(2*i), sums.at(2*i), low.at(i))
			UADDW2From8(sums.at(2*i+1), sums.at(2*i+1), low.at(i))
		}
	}
}

func reaching() {
	kernel("reaching", "func(masks *uint32, values *float32, n int, least float32)", "is Reaching for n > 0 masks.")
	masks, values, least := arg("masks"), arg("values"), argInLanes("least")
	places := byLane("laneBits", 4, func(lane uint32) uint32 { return 1 << lane })
	countDown(arg("n"), 1, func() {
		for range 2 {
			scoped(func() {
				x := loadNext(4, values)
				FCMGE(x, x, least)
				AND(x, x, places)
				all := fold(ADD, x)
				ADDV(all, all)
				asm("MOVH.P %v, 2(%v)", laneOf(all, 0), masks)
			})
		}
	})
	ret()
}

func prefetch() {
	kernel("prefetch", "func(v []float32)", "asks for each line of v.")
	p := base("v")
	left := pastValues(p, length("v"))
	asm("AND $%d, %v", -cacheLine, p)
	asm("SUB %v, %v", p, left)
	countDown(left, cacheLine, func() {
		prefetchFar(p)
		advance(p, cacheLine)
	})
	ret()
}
