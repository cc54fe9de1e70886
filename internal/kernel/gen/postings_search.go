package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// A block's rows are searched in two steps: among the last rows of its groups
// of 16, then within one group.
const groupSize = 16

// groupEnds loads the groups' last rows into register 1. The last group stands
// for all that is higher.
func groupEnds(rows reg.Register) {
	end := func(group int) Mem { return Mem{Base: rows, Disp: 4 * (groupSize*group + groupSize - 1)} }
	for half := range 2 {
		VMOVD(end(4*half), xmm(1+half))
		for i := 1; i < 4; i++ {
			VPINSRD(U8(i), end(4*half+i), xmm(1+half), xmm(1+half))
		}
	}
	VINSERTI128(U8(1), xmm(2), ymm(1), ymm(1))
}

// inGroup compares register 0 with the group that it would be in, and returns
// the group's first index and a bit for each row of it.
func (v *isa) inGroup(rows reg.Register, compare func(...Op)) (first, mask reg.GPVirtual) {
	first, mask, upper := v.above(0, 1), GP64(), GP64()
	ANDQ(U8(0x7f), first)
	POPCNTQ(first, first)
	SHLQ(U8(4), first)
	compare(at(rows, first), ymm(0), ymm(2))
	compare(at(rows, first).Offset(32), ymm(0), ymm(3))
	VMOVMSKPS(ymm(2), mask.As32())
	VMOVMSKPS(ymm(3), upper.As32())
	SHLQ(U8(8), upper)
	ORQ(upper, mask)
	return first, mask
}

func (v *isa) rank() {
	v.kernel("rank", "func(rows *uint32, row uint32) int", "is Rows.Rank.")
	rows := arg("rows")
	groupEnds(rows)
	v.broadcast(arg32("row"), 0)
	first, mask := v.inGroup(rows, VPCMPGTD)
	POPCNTQ(mask, mask)
	ADDQ(mask, first)
	Store(first, ReturnIndex(0))
	ret()
}

func (v *isa) match() {
	v.kernel("match", "func(pairs, rows, wanted *uint32, n int, last uint32) (seen, found int)", "is Match.")
	pairs, rows, wanted, n, last := arg("pairs"), arg("rows"), arg("wanted"), arg("n"), arg32("last")
	groupEnds(rows)
	seen, found, pair := number(0), number(0), GP64()
	loop, done := v.label("loop"), v.label("done")
	place(loop)
	CMPQ(seen, n)
	JGE(done)
	CMPL(at(wanted, seen), last.As32())
	JHI(done)
	CMPQ(found, U32(blockSize))
	JGE(done)
	VPBROADCASTD(at(wanted, seen), ymm(0))
	first, mask := v.inGroup(rows, VPCMPEQD)
	MOVQ(seen, pair)
	SHLQ(U8(7), pair)
	ADDQ(first, pair)
	TZCNTQ(mask, first)
	ADDQ(first, pair)
	MOVL(pair.As32(), at(pairs, found))
	NEGQ(mask) // carries if the row is there
	ADCQ(U8(0), found)
	INCQ(seen)
	JMP(loop)
	place(done)
	Store(seen, ReturnIndex(0))
	Store(found, ReturnIndex(1))
	ret()
}

// matchWide runs 16 binary searches at once over a block that it holds in
// registers, rearranged so that each step of a search is one permutation.
func (v *isa) matchWide() {
	v.kernel("match", "func(pairs, rows, wanted *uint32, n int, last uint32) (seen, found int)", "is Match.")
	const (
		pair, want, index, pivot, other, lastRow, evenLanes, oddLanes, one, lanePairs = 0, 1, 2, 3, 4, 5, 6, 7, 8, 9
		// Registers from these on hold rows 2i, 2i+1, 4i+1, 4i+3, 8i+3 and 8i+7.
		even, odd, second, fourth, fourthOfEight, eighth = 16, 20, 24, 26, 28, 29
	)
	r := v.reg
	pairs, rows, wanted, n := arg("pairs"), arg("rows"), arg("wanted"), arg("n")
	v.broadcast(arg32("last"), lastRow)
	v.broadcast(number(1), one)
	VMOVUPS(iota32(), r(evenLanes))
	VPSLLD(U8(7), r(evenLanes), r(lanePairs))
	VPADDD(r(evenLanes), r(evenLanes), r(evenLanes))
	VPADDD(r(one), r(evenLanes), r(oddLanes))
	deinterleave := func(low, high Op, evens, odds int) {
		VMOVUPS(low, r(evens))
		VMOVUPS(r(evens), r(odds))
		VPERMT2D(high, r(evenLanes), r(evens))
		VPERMT2D(high, r(oddLanes), r(odds))
	}
	for i := range 4 {
		deinterleave(Mem{Base: rows, Disp: 128 * i}, Mem{Base: rows, Disp: 128*i + 64}, even+i, odd+i)
	}
	for i := range 2 {
		deinterleave(r(odd+2*i), r(odd+2*i+1), second+i, fourth+i)
	}
	deinterleave(r(fourth), r(fourth+1), fourthOfEight, eighth)

	out, seen, mask, left, lanes := v.compactor(), number(0), GP64(), GP64(), number(16)
	loop, done := v.label("loop"), v.label("done")
	place(loop)
	MOVQ(n, left)
	SUBQ(seen, left)
	CMPQ(left, lanes)
	CMOVQGT(lanes, left)
	MOVQ(I32(-1), mask)
	BZHIQ(left, mask, mask)
	KMOVW(mask.As32(), reg.K3)
	VMOVDQU32_Z(at(wanted, seen), reg.K3, r(want))
	const lessOrEqual = U8(2)
	VPCMPUD(lessOrEqual, r(lastRow), r(want), reg.K3, reg.K3)

	// Each step doubles the index, and adds one if the pivot row is below the wanted one.
	step := func() {
		VPCMPGTD(r(pivot), r(want), reg.K1)
		VPADDD(r(index), r(index), r(index))
		VPADDD(r(one), r(index), reg.K1, r(index))
	}
	v.zero(index, 1)
	middles := table("middles", 0, 1, 3, 7)
	for shift := 3; shift >= 0; shift-- {
		VPSLLD(U8(shift+1), r(index), r(pivot))
		VPORD_BCST(middles.Offset(4*shift), r(pivot), r(pivot))
		VPERMD(r(eighth), r(pivot), r(pivot))
		step()
	}
	VPERMD(r(fourthOfEight), r(index), r(pivot))
	step()
	lookUp := func(first, into int) {
		VMOVUPS(r(index), r(into))
		VPERMI2D(r(first+1), r(first), r(into))
	}
	lookUp(second, pivot)
	step()
	// The row is now even[index] or odd[index], if it is there.
	VPTESTMD_BCST(table("upperHalf", 32, 32), r(index), reg.K4)
	equal := func(first int, into reg.Register) {
		lookUp(first, pivot)
		lookUp(first+2, other)
		VMOVDQA32(r(other), reg.K4, r(pivot))
		VPCMPEQD(r(pivot), r(want), reg.K3, into)
	}
	equal(even, reg.K5)
	equal(odd, reg.K6)
	VPADDD(r(index), r(index), r(index))
	VPADDD(r(one), r(index), reg.K6, r(index))
	MOVQ(seen, mask)
	SHLQ(U8(7), mask)
	v.broadcast(mask, pair)
	VPADDD(r(lanePairs), r(pair), r(pair))
	VPADDD(r(index), r(pair), r(pair))
	KORW(reg.K5, reg.K6, reg.K5)
	KMOVW(reg.K5, mask.As32())
	out.append(mask, pairs)

	KMOVW(reg.K3, mask.As32())
	POPCNTQ(mask, mask)
	ADDQ(mask, seen)
	CMPQ(mask, lanes)
	JLT(done)
	CMPQ(out.n, U32(blockSize))
	JLT(loop)
	place(done)
	Store(seen, ReturnIndex(0))
	Store(out.n, ReturnIndex(1))
	ret()
}

func (v *isa) inSet() {
	v.kernel("inSet", "func(found *uint64, rows *uint32, n int, set *uint64, lastRow uint32)", "is InSet for n > 0, but leaves stray bits after the nth.")
	const row, index, word, all, zero, lastRow, lowBits = 0, 1, 2, 3, 4, 5, 6
	r := v.reg
	found, rows, n, set := arg("found"), arg("rows"), arg("n"), arg("set")
	v.broadcast(arg32("lastRow"), lastRow)
	v.broadcast(number(31), lowBits)
	v.zero(zero, 1)
	v.steps(n, func(i reg.Register) {
		VPMINUD(at(rows, i), r(lastRow), r(row))
		VPSRLD(U8(5), r(row), r(index))
		v.zero(word, 1)
		if v.wide() {
			KXNORW(reg.K0, reg.K0, reg.K1)
			VPGATHERDD(at(set, r(index)), reg.K1, r(word))
		} else {
			VPCMPEQD(r(all), r(all), r(all))
			VPGATHERDD(r(all), at(set, r(index)), r(word))
		}
		// This makes each row's bit the sign.
		VANDNPS(r(lowBits), r(row), r(row))
		VPSLLVD(r(row), r(word), r(word))
		if mask := v.above(zero, word); v.wide() {
			MOVW(mask.As16(), Mem{Base: found})
		} else {
			MOVB(mask.As8L(), Mem{Base: found})
		}
		ADDQ(U8(v.lanes/8), found)
	})
	ret()
}
