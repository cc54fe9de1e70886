package main

import (
	"math/bits"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

func init() {
	families["postings"] = func(v *isa) {
		v.gapRows()
		v.bitsetRows()
		v.sumFrequencies()
		v.scoreBlock()
		v.leastMix()
		v.keep()
		v.drain()
		v.inSet()
		if v.wide() {
			v.matchWide()
		} else {
			v.rank() // wider registers gain it nothing
			v.match()
		}
	}
}

const (
	blockSize = 128
	// A kernel.Field is an offset, a width and a weight.
	fieldSize = 12
)

func at(base, index reg.Register) Mem { return Mem{Base: base, Index: index, Scale: 4} }

func arg32(name string) reg.GPVirtual {
	r := GP64()
	Load(Param(name), r.As32())
	return r
}

func number(n int) reg.GPVirtual {
	r := GP64()
	MOVQ(I32(n), r)
	return r
}

// broadcast copies the low 32 bits of from to every lane of register i.
func (v *isa) broadcast(from reg.GPVirtual, i int) {
	VMOVD(from.As32(), xmm(i))
	VPBROADCASTD(xmm(i), v.reg(i))
}

func iota32() Mem {
	words := make([]uint32, 16)
	for i := range words {
		words[i] = uint32(i)
	}
	return table("iota", words...)
}

// steps emits body for each register's worth of n > 0 elements.
func (v *isa) steps(n reg.Register, body func(index reg.Register)) {
	index, loop := number(0), v.label("step")
	place(loop)
	body(index)
	ADDQ(U8(v.lanes), index)
	CMPQ(index, n)
	JLT(loop)
}

// unpacker returns a function that emits the unpacking of the next values of
// src into register 0. Each lane takes the two words that its value may
// straddle. It uses registers 0 to 6.
func (v *isa) unpacker(src, width reg.GPVirtual) func() {
	const value, high, word, nextWord, shift, nextShift, mask = 0, 1, 2, 3, 4, 5, 6
	r := v.reg
	v.broadcast(width, shift)
	VPMULLD(iota32(), r(shift), r(shift))
	VPSRLD(U8(5), r(shift), r(word))
	VPSLLD(U8(27), r(shift), r(shift))
	VPSRLD(U8(27), r(shift), r(shift))
	v.broadcast(number(1), high)
	VPADDD(r(high), r(word), r(nextWord))
	VPSLLD(U8(5), r(high), r(high))
	VPSUBD(r(shift), r(high), r(nextShift))
	ones := number(-1)
	BZHIQ(width, ones, ones)
	v.broadcast(ones, mask)
	return func() {
		VMOVUPS(Mem{Base: src}, r(high))
		VPERMD(r(high), r(word), r(value))
		VPERMD(r(high), r(nextWord), r(high))
		VPSRLVD(r(shift), r(value), r(value))
		VPSLLVD(r(nextShift), r(high), r(high))
		VORPS(r(high), r(value), r(value))
		VANDPS(r(mask), r(value), r(value))
		LEAQ(Mem{Base: src, Index: width, Scale: uint8(v.lanes / 8)}, src)
	}
}

// prefixSummer returns a function that emits the running total of register 0, going
// on from start. It uses registers 1 and 7 to 9.
func (v *isa) prefixSummer(start reg.GPVirtual) func() {
	const value, temp, carry, lastLane, zero = 0, 1, 7, 8, 9
	r := v.reg
	v.broadcast(start, carry)
	v.broadcast(number(v.lanes-1), lastLane)
	v.zero(zero, 1)
	return func() {
		add := func() { VPADDD(r(temp), r(value), r(value)) }
		if v.wide() {
			for by := 1; by < 16; by *= 2 {
				VALIGND(U8(16-by), r(zero), r(value), r(temp))
				add()
			}
		} else {
			for by := 4; by < 16; by *= 2 {
				VPSLLDQ(U8(by), r(value), r(temp))
				add()
			}
			VPSHUFD(U8(0xff), r(value), r(temp))
			VPERM2I128(U8(0x08), r(temp), r(temp), r(temp))
			add()
		}
		VPERMD(r(value), r(lastLane), r(temp))
		VPADDD(r(carry), r(value), r(value))
		VPADDD(r(temp), r(carry), r(carry))
	}
}

func argGP(name string) reg.GPVirtual {
	r := GP64()
	Load(Param(name), r)
	return r
}

func (v *isa) gapRows() {
	v.kernel("gapRows", "func(dst *uint32, src *byte, n int, width uint, before uint32)", "is GapRows without the filling.")
	dst, n := arg("dst"), arg("n")
	unpack, sum := v.unpacker(argGP("src"), argGP("width")), v.prefixSummer(arg32("before"))
	const one = 10
	v.broadcast(number(1), one)
	v.steps(n, func(i reg.Register) {
		unpack()
		VPADDD(v.reg(one), v.reg(0), v.reg(0))
		sum()
		VMOVUPS(v.reg(0), at(dst, i))
	})
	ret()
}

// eachField emits a pass over n values for each field that has any, with the
// values in register 0. It zeroes a block at dst first.
func (v *isa) eachField(dst, n reg.Register, begin func(field reg.Register), body func(index reg.Register)) {
	v.zero(0, 1)
	for i := 0; i < blockSize; i += v.lanes {
		VMOVUPS(v.reg(0), Mem{Base: dst, Disp: 4 * i})
	}
	data, field, left := arg("src"), arg("fields"), arg("count")
	loop, next := v.label("field"), v.label("next")
	place(loop)
	src, width := GP64(), GP64()
	MOVL(Mem{Base: field, Disp: 4}, width.As32())
	TESTQ(width, width)
	JZ(next)
	MOVL(Mem{Base: field}, src.As32())
	ADDQ(data, src)
	unpack := v.unpacker(src, width)
	begin(field)
	v.steps(n, func(i reg.Register) {
		unpack()
		body(i)
		VMOVUPS(v.reg(0), at(dst, i))
	})
	place(next)
	ADDQ(U8(fieldSize), field)
	DECQ(left)
	JNZ(loop)
}

func (v *isa) sumFrequencies() {
	v.kernel("sumFrequencies", "func(dst *uint32, n int, src *byte, fields *uint32, count int)", "is SumFrequencies.")
	dst, n := arg("dst"), arg("n")
	v.eachField(dst, n, func(reg.Register) {}, func(i reg.Register) { VPADDD(at(dst, i), v.reg(0), v.reg(0)) })
	sum := v.prefixSummer(number(0))
	v.steps(n, func(i reg.Register) {
		VMOVUPS(at(dst, i), v.reg(0))
		sum()
		VMOVUPS(v.reg(0), at(dst, i))
	})
	ret()
}

func (v *isa) scoreBlock() {
	v.kernel("scoreBlock", "func(dst *int32, rows *uint32, n int, src *byte, fields *uint32, count int, lengths *float32, lastRow uint32, p *float32)",
		"is ScoreBlock. It keeps the frequencies in dst on the way.")
	r := v.reg
	dst, n := arg("dst"), arg("n")
	const fieldWeight = 7
	v.eachField(dst, n,
		func(field reg.Register) { VBROADCASTSS(Mem{Base: field, Disp: 8}, r(fieldWeight)) },
		func(i reg.Register) {
			VCVTDQ2PS(r(0), r(0))
			VMULPS(r(fieldWeight), r(0), r(0))
			VADDPS(at(dst, i), r(0), r(0))
		})

	const tf, norm, row, all, weight, base, slope, lastRow = 0, 1, 2, 3, 4, 5, 6, 7
	rows, lengths, p := arg("rows"), arg("lengths"), arg("p")
	for i, constant := range []int{weight, base, slope} {
		VBROADCASTSS(Mem{Base: p, Disp: 4 * i}, r(constant))
	}
	v.broadcast(arg32("lastRow"), lastRow)
	v.steps(n, func(i reg.Register) {
		VPMINUD(at(rows, i), r(lastRow), r(row))
		v.zero(norm, 1)
		if v.wide() {
			KXNORW(reg.K0, reg.K0, reg.K1)
			VGATHERDPS(at(lengths, r(row)), reg.K1, r(norm))
		} else {
			VPCMPEQD(r(all), r(all), r(all))
			VGATHERDPS(r(all), at(lengths, r(row)), r(norm))
		}
		VMOVUPS(at(dst, i), r(tf))
		VMULPS(r(slope), r(norm), r(norm))
		VADDPS(r(base), r(norm), r(norm))
		VADDPS(r(tf), r(norm), r(norm))
		VMULPS(r(weight), r(tf), r(tf))
		VDIVPS(r(norm), r(tf), r(tf))
		const up = U8(10)
		if v.wide() {
			VRNDSCALEPS(up, r(tf), r(tf))
		} else {
			VROUNDPS(up, r(tf), r(tf))
		}
		VCVTTPS2DQ(r(tf), r(tf))
		VMOVUPS(r(tf), at(dst, i))
	})
	ret()
}

func (v *isa) leastMix() {
	v.kernel("leastMix", "func(x, y, z *float32, n int, mix *float32) float32", "is LeastMix for at least a register of values.")
	const least, sum, first = 0, 1, 2
	arrays, n, mix := []reg.Register{arg("x"), arg("y"), arg("z")}, arg("n"), arg("mix")
	for i := range arrays {
		VBROADCASTSS(Mem{Base: mix, Disp: 4 * i}, v.reg(first+i))
	}
	mixAt := func(i reg.Register, into int) {
		VMULPS(at(arrays[0], i), v.reg(first), v.reg(into))
		VFMADD231PS(at(arrays[1], i), v.reg(first+1), v.reg(into))
		VFMADD231PS(at(arrays[2], i), v.reg(first+2), v.reg(into))
	}
	// The last register's worth goes first, and may overlap the one before it.
	SUBQ(U8(v.lanes), n)
	mixAt(n, least)
	v.steps(n, func(i reg.Register) {
		mixAt(i, sum)
		VMINPS(v.reg(sum), v.reg(least), v.reg(least))
	})
	v.fold(VMINPS, least, 1, sum)
	Store(xmm(least), ReturnIndex(0))
	ret()
}

// setBits lists, for each byte, the numbers of its set bits in eight bytes.
func setBits() Mem {
	words := make([]uint32, 512)
	for b := range 256 {
		for i, rest := 0, uint(b); rest != 0; i, rest = i+1, rest&(rest-1) {
			words[2*b+i/4] |= uint32(bits.TrailingZeros(rest)) << (8 * (i % 4))
		}
	}
	return table("setBits", words...)
}

// A compactor appends chosen lanes to arrays. It uses registers 14 and 15.
type compactor struct {
	*isa
	n, lists reg.GPVirtual
}

func (v *isa) compactor() compactor {
	c := compactor{isa: v, n: number(0)}
	if !v.wide() {
		c.lists = GP64()
		LEAQ(setBits(), c.lists)
	}
	return c
}

// append adds the lanes that mask selects of register i to dst[i], and overwrites mask.
func (c compactor) append(mask reg.GPVirtual, dst ...reg.Register) {
	const order, out = 14, 15
	if c.wide() {
		KMOVW(mask.As32(), reg.K2)
	} else {
		VPMOVZXBD(Mem{Base: c.lists, Index: mask, Scale: 8}, ymm(order))
	}
	for i, to := range dst {
		if c.wide() {
			VPCOMPRESSD_Z(c.reg(i), reg.K2, c.reg(out))
		} else {
			VPERMD(ymm(i), ymm(order), ymm(out))
		}
		VMOVUPS(c.reg(out), at(to, c.n))
	}
	POPCNTQ(mask, mask)
	ADDQ(mask, c.n)
}

// above returns a bit for each lane of register a that is greater than b's. It uses register 13.
func (v *isa) above(a, b int) reg.GPVirtual {
	mask := GP64()
	if v.wide() {
		VPCMPGTD(v.reg(b), v.reg(a), reg.K1)
		KMOVW(reg.K1, mask.As32())
	} else {
		VPCMPGTD(ymm(b), ymm(a), ymm(13))
		VMOVMSKPS(ymm(13), mask.As32())
	}
	return mask
}

// counter sets register 0 to first, first+1, and so on, and returns a function
// that emits a step forward. It uses register 12.
func (v *isa) counter(first reg.GPVirtual) func() {
	v.broadcast(first, 0)
	VPADDD(iota32(), v.reg(0), v.reg(0))
	v.broadcast(number(v.lanes), 12)
	return func() { VPADDD(v.reg(12), v.reg(0), v.reg(0)) }
}

func (v *isa) bitsetRows() {
	v.kernel("bitsetRows", "func(dst *uint32, src *byte, size int, first uint32) int", "is BitsetRows without the filling.")
	dst, src, left := arg("dst"), arg("src"), arg("size")
	out, forward := v.compactor(), v.counter(arg32("first"))
	loop, tail, done := v.label("loop"), v.label("tail"), v.label("done")
	mask, step := GP64(), v.lanes/8
	place(loop)
	CMPQ(out.n, U32(blockSize))
	JGT(done)
	CMPQ(left, U8(step))
	JLT(tail)
	if v.wide() {
		MOVWQZX(Mem{Base: src}, mask)
	} else {
		MOVBQZX(Mem{Base: src}, mask)
	}
	out.append(mask, dst)
	forward()
	ADDQ(U8(step), src)
	SUBQ(U8(step), left)
	JMP(loop)
	place(tail)
	TESTQ(left, left)
	JZ(done)
	MOVBQZX(Mem{Base: src}, mask)
	out.append(mask, dst)
	place(done)
	Store(out.n, ReturnIndex(0))
	ret()
}

func (v *isa) keep() {
	v.kernel("keep", "func(rows *uint32, scores *int32, n int, below int32) int", "is Keep for n > 0 and scores above below.")
	const below = 2
	rows, scores, n, out := arg("rows"), arg("scores"), arg("n"), v.compactor()
	v.broadcast(arg32("below"), below)
	lanes, left := number(v.lanes), GP64()
	v.steps(n, func(i reg.Register) {
		VMOVUPS(at(rows, i), v.reg(0))
		VMOVUPS(at(scores, i), v.reg(1))
		mask := v.above(1, below)
		MOVQ(n, left)
		SUBQ(i, left)
		CMPQ(left, lanes)
		CMOVQGT(lanes, left)
		BZHIQ(left, mask, mask)
		out.append(mask, rows, scores)
	})
	Store(out.n, ReturnIndex(0))
	ret()
}

func (v *isa) drain() {
	v.kernel("drain", "func(rows *uint32, scores, sums *int32, n int, first uint32, below int32) int", "is Drain for n > 0 and sums above below.")
	const below, zero, most, unroll = 2, 3, 4, 4
	rows, scores, sums, left := arg("rows"), arg("scores"), arg("sums"), arg("n")
	out, forward := v.compactor(), v.counter(arg32("first"))
	v.broadcast(arg32("below"), below)
	v.zero(zero, 1)
	sum := func(i int) Mem { return Mem{Base: sums, Disp: 4 * v.lanes * i} }
	loop, none, next := v.label("loop"), v.label("none"), v.label("next")
	place(loop)
	VMOVUPS(sum(0), v.reg(most))
	for i := 1; i < unroll; i++ {
		VPMAXSD(sum(i), v.reg(most), v.reg(most))
	}
	found := v.above(most, below)
	TESTQ(found, found)
	JZ(none)
	for i := range unroll {
		VMOVUPS(sum(i), v.reg(1))
		out.append(v.above(1, below), rows, scores)
		forward()
	}
	JMP(next)
	place(none)
	for range unroll {
		forward()
	}
	place(next)
	for i := range unroll {
		VMOVUPS(v.reg(zero), sum(i))
	}
	ADDQ(U32(4*v.lanes*unroll), sums)
	SUBQ(U8(v.lanes*unroll), left)
	JNZ(loop)
	Store(out.n, ReturnIndex(0))
	ret()
}
