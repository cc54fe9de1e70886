package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	"searchd/internal/kernel/gen/fit"
)

func init() {
	families["layers"] = func(v *isa) {
		v.add()
		v.layerNorm()
		v.gelu()
		v.roughGELU()
		v.multiplyEach()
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

func (v *isa) multiplyEach() {
	v.kernel("multiplyEach", "func(dst, x, y []float32)", "needs x and y as long as dst.")
	dst, x, y := base("dst"), base("x"), base("y")
	v.pass(length("dst")).each(2, func(s step) {
		s.load(x, v.reg(0))
		VMULPS(s.operand(y, v.reg(1)), v.reg(0), v.reg(0))
		s.store(v.reg(0), dst)
	})
	ret()
}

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
	power := v.polynomial(fit.Exp2)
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
	limit, logTail, exp2 := v.constant(fit.LogTailLimit), v.polynomial(fit.LogTail), v.exp2()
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

// roughGELU is gelu with a polynomial in place of the exponential, in half the steps.
func (v *isa) roughGELU() {
	v.kernel("roughGELU", "func(x []float32)", "is within 3e-4 of the erf form.")
	p := base("x")
	x, t, tail, zero := v.reg(0), v.reg(1), v.reg(2), v.reg(3)
	v.zero(3, 1)
	limit, tailOf := v.constant(fit.RoughTailLimit), v.polynomial(fit.RoughTail)
	v.pass(length("x")).each(2, func(s step) {
		s.load(p, x)
		VSUBPS(x, zero, t)
		VMAXPS(x, t, t)
		VMINPS(limit, t, t)
		tailOf(t, tail)
		VMAXPS(x, zero, x)
		VSUBPS(tail, x, x)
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
