package main

import (
	"math"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

func init() {
	families["layers"] = func(v *isa) {
		v.add()
		v.layerNorm()
		v.softmax()
		v.gelu()
	}
}

func (v *isa) add() {
	v.kernel("add", "func(dst, x []float32)", "needs len(x) >= len(dst).")
	dst, x := base("dst"), base("x")
	v.pass(length("dst")).each(2, func(s step) {
		s.load(dst, v.reg(0))
		VADDPS(s.operand(x, v.reg(1)), v.reg(0), v.reg(0))
		s.store(v.reg(0), dst)
	})
	ret()
}

// Minimax fits, lowest power first.
var (
	// 2^f for |f| <= 1/2, to a relative 1e-7.
	exp2Terms = []float32{1, 0.693147, 0.24022242, 0.055507336, 0.009671518, 0.0013264742}

	// log2 Φ(-t) for 0 <= t <= geluLimit, where Φ is the normal distribution,
	// weighted so that t·Φ(-t) is within 7e-8.
	tailTerms = []float32{-1, -1.1511117, -0.45913625, -0.052752938, 0.00747755, -0.0004794673, -3.618354e-05, 6.4673054e-06}
)

// geluLimit is where t·Φ(-t) has fallen below 1e-8.
const geluLimit = 6

// polynomial loads the terms, and returns an emitter of dst = p(x).
func (v *isa) polynomial(terms []float32) func(x, dst reg.Register) {
	var c []Op
	for _, term := range terms {
		c = append(c, v.constant(term))
	}
	return func(x, dst reg.Register) {
		VMOVUPS(c[len(c)-1], dst)
		for i := len(c) - 2; i >= 0; i-- {
			VFMADD213PS(c[i], x, dst)
		}
	}
}

// exp2 returns an emitter of dst = 2^x for |x| <= 126. It overwrites x and temp.
func (v *isa) exp2() func(x, temp, dst reg.Register) {
	// Adding this rounds x, and leaves it as a biased exponent in the low bits.
	magic := v.constant(3<<22 + 127)
	power := v.polynomial(exp2Terms)
	return func(x, temp, dst reg.Register) {
		VADDPS(magic, x, temp)
		VSUBPS(magic, temp, dst)
		VSUBPS(dst, x, x)
		VPSLLD(U8(23), temp, temp)
		power(x, dst)
		VMULPS(temp, dst, dst)
	}
}

// gelu uses GELU(x) = max(x, 0) - |x|·Φ(-|x|), which needs no division.
func (v *isa) gelu() {
	v.kernel("gelu", "func(x []float32)", "is within 2e-7 of the erf form, plus the result's rounding.")
	p := base("x")
	x, t, log, temp, tail, zero := v.reg(0), v.reg(1), v.reg(2), v.reg(3), v.reg(4), v.reg(5)
	v.zero(5, 1)
	limit, logTail, exp2 := v.constant(geluLimit), v.polynomial(tailTerms), v.exp2()
	v.pass(length("x")).each(1, func(s step) {
		s.load(p, x)
		VSUBPS(x, zero, t)
		VMAXPS(x, t, t)
		VMINPS(limit, t, t)
		logTail(t, log)
		exp2(log, temp, tail)
		VMAXPS(x, zero, x) // in this order a NaN survives
		VFNMADD231PS(t, tail, x)
		s.store(x, p)
	})
	ret()
}

func (v *isa) softmax() {
	v.kernel("softmax", "func(x []float32, factor, floor float32)", "needs a positive length and factor.")
	const sum, top, factor, floor, zero = 0, 2, 4, 5, 6
	Load(Param("factor"), xmm(factor))
	Load(Param("floor"), xmm(floor))
	x, temp, e := v.reg(7), v.reg(8), v.reg(9)
	for _, i := range []int{factor, floor} {
		VBROADCASTSS(xmm(i), v.reg(i))
		VMULPS(v.constant(math.Log2E), v.reg(i), v.reg(i))
	}
	p, exp2, one := base("x"), v.exp2(), v.constant(1)
	row := v.pass(length("x"))

	VBROADCASTSS(Mem{Base: p}, v.reg(top))
	VMOVAPS(v.reg(top), v.reg(top+1))
	row.each(2, func(s step) {
		s.load(p, x)
		s.pad(v.reg(top), x)
		VMAXPS(x, v.reg(top+s.slot), v.reg(top+s.slot))
	})
	v.fold(VMAXPS, top, 2, zero)
	VBROADCASTSS(xmm(top), v.reg(top))

	v.zero(sum, 1)
	v.zero(zero, 1)
	row.each(1, func(s step) {
		s.load(p, x)
		s.pad(v.reg(top), x)
		VSUBPS(v.reg(top), x, x)
		VMULPS(v.reg(factor), x, x)
		VMAXPS(x, v.reg(floor), x)
		exp2(x, temp, e)
		s.store(e, p)
		s.pad(v.reg(zero), e)
		VADDPS(e, v.reg(sum), v.reg(sum))
	})
	v.fold(VADDPS, sum, 1, zero)
	VMOVUPS(one, v.reg(top))
	VDIVSS(xmm(sum), xmm(top), xmm(sum))
	VBROADCASTSS(xmm(sum), v.reg(sum))

	row.each(2, func(s step) {
		VMULPS(s.operand(p, x), v.reg(sum), x)
		s.store(x, p)
	})
	ret()
}

// layerNorm takes the variance in a second pass, as the one-pass formula
// cancels badly when the mean is large.
func (v *isa) layerNorm() {
	v.kernel("layerNorm", "func(x, gain, bias []float32, eps float32)", "handles one row, as long as gain and bias.")
	const mean, factor, count, eps, temp = 0, 4, 8, 9, 10
	Load(Param("eps"), xmm(eps))
	x, y := v.reg(11), v.reg(12)
	p, gain, bias, n := base("x"), base("gain"), base("bias"), length("x")
	VCVTSI2SSQ(n, xmm(eps), xmm(count))
	row := v.pass(n)
	v.zero(0, 8)

	row.each(4, func(s step) {
		VADDPS(s.operand(p, x), v.reg(mean+s.slot), v.reg(mean+s.slot))
	})
	v.fold(VADDPS, mean, 4, temp)
	VDIVSS(xmm(count), xmm(mean), xmm(mean))
	VBROADCASTSS(xmm(mean), v.reg(mean))

	row.each(4, func(s step) {
		s.load(p, x)
		s.pad(v.reg(mean), x)
		VSUBPS(v.reg(mean), x, x)
		VFMADD231PS(x, x, v.reg(factor+s.slot))
	})
	v.fold(VADDPS, factor, 4, temp)
	VDIVSS(xmm(count), xmm(factor), xmm(factor))
	VADDSS(xmm(eps), xmm(factor), xmm(factor))
	VSQRTSS(xmm(factor), xmm(factor), xmm(factor))
	VMOVUPS(v.constant(1), v.reg(temp))
	VDIVSS(xmm(factor), xmm(temp), xmm(factor))
	VBROADCASTSS(xmm(factor), v.reg(factor))

	row.each(1, func(s step) {
		s.load(p, x)
		s.load(gain, y)
		VSUBPS(v.reg(mean), x, x)
		VMULPS(v.reg(factor), x, x)
		VFMADD213PS(s.operand(bias, v.reg(temp)), y, x)
		s.store(x, p)
	})
	ret()
}
