package main

import (
	"math"
	"math/bits"
)

const (
	blockSize = 128
	// groupSize is how many postings a kernel takes at a time, in four registers. It may read
	// and write the whole of a last group, for which the slices have slack.
	groupSize = 4 * lanes
	// A kernel.Field is an offset, a width and a weight.
	fieldSize = 12
)

// unpacker returns a function that emits the unpacking of the next group of src into new
// registers. Eight values take width bytes, so the pattern repeats every two registers. Each
// lane picks the four bytes that its value starts in, and shifts it down.
func unpacker(src, width gp) func() vec {
	half, mask := newGP(), number(1)
	asm("LSR $1, %v, %v", width, half)
	asm("LSL %v, %v", width, mask)
	asm("SUB $1, %v", mask)
	valueMask, picks, shifts := inLanes(mask), newVec(2), newVec(2)
	scoped(func() {
		// The second register is loaded half bytes further on.
		firstBits, skipped := shifts, inLanes(half)
		MUL(firstBits, laneNumbers(), inLanes(width))
		USHR(picks, firstBits, 3)
		SUB(picks.at(1), picks.at(1), skipped)
		MUL(picks, picks, repeatedByte(1, 1))
		ADD(picks, picks, integer(0x03020100))
		AND(shifts, firstBits, integer(7))
		NEG(shifts, shifts)
	})
	return func() vec {
		x := newVec(4)
		for i := 0; i < x.count; i += 2 {
			load(x.at(i), src, 0)
			LDR(x.at(i+1), src, half)
			asm("ADD %v, %v", width, src)
		}
		TBL(x, x, picks)
		USHL(x, x, shifts)
		AND(x, x, valueMask)
		return x
	}
}

// prefixSummer returns a function that emits the running total of x, going on from carry.
func prefixSummer(carry vec) func(x vec) {
	zero := zeros(1)
	return func(x vec) {
		moved := newVec(x.count)
		for by := 1; by < lanes; by *= 2 {
			EXT(moved, zero, x, vecBytes-4*by)
			ADD(x, x, moved)
		}
		totals := moved
		DUP(totals, x, lanes-1)
		for i := range x.count {
			ADD(x.at(i), x.at(i), carry)
			ADD(carry, carry, totals.at(i))
		}
	}
}

func gapRows() {
	kernel("gapRows", "func(dst *uint32, src *byte, n int, width uint, before uint32)", "is GapRows without the filling.")
	dst, one := arg("dst"), integer(1)
	unpack, sum := unpacker(arg("src"), arg("width")), prefixSummer(argInLanes("before"))
	countDown(arg("n"), groupSize, func() {
		x := unpack()
		ADD(x, x, one)
		sum(x)
		storeNext(x, dst)
	})
	ret()
}

// bitsetRows looks up each byte of the set in two tables: the numbers of its set bits, and their count.
func bitsetRows() {
	kernel("bitsetRows", "func(dst *uint32, src *byte, size int, first uint32) (n int)", "is BitsetRows without the filling.")
	listWords, countWords := make([]uint32, 256*2), make([]uint32, 256/4)
	for b := range uint(256) {
		for i, rest := uint(0), b; rest != 0; i, rest = i+1, rest&(rest-1) {
			listWords[2*b+i/4] |= uint32(bits.TrailingZeros(rest)) << (8 * (i % 4))
		}
		countWords[b/4] |= uint32(bits.OnesCount(b)) << (8 * (b % 4))
	}
	lists, counts := table("setBits", listWords), table("bitCounts", countWords)
	dst, src, n, first, eight, full := arg("dst"), arg("src"), number(0), argInLanes("first"), integer(8), newLabel("full")
	countDown(arg("size"), 1, func() {
		b, list, rows := newGP(), newVec(1), newVec(2)
		asm("MOVBU.P 1(%v), %v", src, b)
		asm("FMOVD (%v)(%v<<3), %s", lists, b, list.scalar())
		UXTLFrom8(list, list)
		UADDWFrom16(rows.at(0), first, list)
		UADDW2From16(rows.at(1), first, list)
		store(rows, pastValues(dst, n), 0)
		ADD(first, first, eight)
		asm("MOVBU (%v)(%v), %[2]v", counts, b)
		asm("ADD %v, %v", b, n)
		asm("CMP $%d, %v", blockSize, n)
		asm("BGT %s", full)
	})
	place(full)
	setResult("n", n)
	ret()
}

// sumFields leaves in dst a sum over the fields for each of n postings. adder is given a field,
// and returns a function that emits the addition of a group of its values.
func sumFields(adder func(field gp) func(sums, x vec)) {
	scoped(func() {
		dst, zero := arg("dst"), zeros(4)
		countDown(arg("n"), groupSize, func() { storeNext(zero, dst) })
		field := arg("fields")
		countDown(arg("count"), 1, func() {
			src, width, empty := newGP(), newGP(), newLabel("empty")
			asm("LDPW (%v), (%v, %v)", field, src, width)
			asm("CBZ %v, %s", width, empty)
			asm("ADD %v, %v", arg("src"), src)
			dst, unpack, addTo := arg("dst"), unpacker(src, width), adder(field)
			countDown(arg("n"), groupSize, func() {
				sums := loaded(4, dst, 0)
				addTo(sums, unpack())
				storeNext(sums, dst)
			})
			place(empty)
			advance(field, fieldSize)
		})
	})
}

func sumFrequencies() {
	kernel("sumFrequencies", "func(dst *uint32, n int, src *byte, fields *uint32, count int)", "is SumFrequencies.")
	sumFields(func(gp) func(sums, x vec) {
		return func(sums, x vec) { ADD(sums, sums, x) }
	})
	dst, sum := arg("dst"), prefixSummer(zeros(1))
	countDown(arg("n"), groupSize, func() {
		x := loaded(4, dst, 0)
		sum(x)
		storeNext(x, dst)
	})
	ret()
}

// scoreBlock never fuses a product with a sum, since every level must round alike.
func scoreBlock() {
	kernel("scoreBlock", "func(dst *int32, rows *uint32, n int, src *byte, fields *uint32, count int, lengths *float32, lastRow uint32, p *float32)",
		"is ScoreBlock. It keeps the frequencies in dst on the way.")
	sumFields(func(field gp) func(sums, x vec) {
		fieldWeight := loadInLanes(field, 8)
		return func(sums, x vec) {
			SCVTF(x, x)
			FMUL(x, x, fieldWeight)
			FADD(sums, sums, x)
		}
	})
	dst, rows, lengths, p, lastRow := arg("dst"), arg("rows"), arg("lengths"), arg("p"), argInLanes("lastRow")
	weight, normBase, slope := loadInLanes(p, 0), loadInLanes(p, 4), loadInLanes(p, 8)
	countDown(arg("n"), groupSize, func() {
		norm, tf := loadNext(4, rows), loaded(4, dst, 0)
		UMIN(norm, norm, lastRow)
		gather(norm, lengths)
		FMUL(norm, norm, slope)
		FADD(norm, norm, normBase)
		FADD(norm, norm, tf)
		FMUL(tf, tf, weight)
		FDIV(tf, tf, norm)
		FCVTPS(tf, tf)
		storeNext(tf, dst)
	})
	ret()
}

func leastMix() {
	kernel("leastMix", "func(x, y, z []float32, mix *float32) (least float32)", "is LeastMix.")
	x, y, z, mix := base("x"), base("y"), base("z"), arg("mix")
	a, b, c, least := loadInLanes(mix, 0), loadInLanes(mix, 4), loadInLanes(mix, 8), float(float32(math.Inf(1)))
	pass(length("x"), 4, func(s step) {
		sums := s.load(x)
		FMUL(sums, sums, a)
		FMLA(sums, s.load(y), b)
		FMLA(sums, s.load(z), c)
		if s.single {
			DUP(sums, sums, 0)
		}
		FMINNM(least, least, fold(FMINNM, sums))
	})
	FMINNMV(least, least)
	asm("FMOVS %s, %s", least.scalar(), onStack("least"))
	ret()
}
