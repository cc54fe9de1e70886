package main

import (
	"math"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

func init() {
	families["attention"] = func(v *isa) {
		v.outerProducts()
		v.softmax()
		v.rotate()
		if !v.wide() {
			v.transpose()
		}
	}
}

func (v *isa) outerProducts() {
	v.kernel("outerProducts", "func(dst, a, b, factors *float32, dstStride, depth int)", "needs a positive depth.")
	across, strips := panelWidth/v.lanes, []int{6, 5, 5}
	if v.wide() {
		strips = []int{panelWidth}
	}
	dst, stride, factors := arg("dst"), arg("dstStride"), arg("factors")
	first := 0
	for _, rows := range strips {
		a, b, depth, loop := arg("a"), arg("b"), arg("depth"), v.label("loop")
		row, scalar := rows*across, v.reg((rows+1)*across)
		// each applies an instruction to every sum, with the value that p has for its row.
		each := func(p reg.Register, broadcasting func(Mem, int), plain func(int)) {
			for r := range rows {
				value := Mem{Base: p, Disp: 4 * (first + r)}
				if v.wide() {
					broadcasting(value, r)
					continue
				}
				VBROADCASTSS(value, scalar)
				for c := range across {
					plain(r*across + c)
				}
			}
		}
		v.zero(0, rows*across)
		place(loop)
		for c := range across {
			VMOVUPS(Mem{Base: b, Disp: 4 * c * v.lanes}, v.reg(row+c))
		}
		each(a, func(m Mem, i int) { VFMADD231PS_BCST(m, v.reg(row), v.reg(i)) },
			func(i int) { VFMADD231PS(scalar, v.reg(row+i%across), v.reg(i)) })
		ADDQ(U8(cacheLine), a)
		ADDQ(U8(cacheLine), b)
		DECQ(depth)
		JNE(loop)

		each(factors, func(m Mem, i int) { VMULPS_BCST(m, v.reg(i), v.reg(i)) },
			func(i int) { VMULPS(scalar, v.reg(i), v.reg(i)) })
		for r := range rows {
			for c := range across {
				VMOVUPS(v.reg(r*across+c), Mem{Base: dst, Disp: 4 * c * v.lanes})
			}
			LEAQ(Mem{Base: dst, Index: stride, Scale: 4}, dst)
		}
		first += rows
	}
	ret()
}

// softmax works down the lanes, so it never has to combine the lanes of a register.
func (v *isa) softmax() {
	v.kernel("softmax", "func(scores, bias, inverses *float32, keys int, floor float32)",
		"needs a positive number of keys.\n// bias is nil, or the first key's. That of each later key starts one value earlier.")
	top, sum, floor, x, temp, e := v.reg(0), v.reg(1), v.reg(2), v.reg(3), v.reg(4), v.reg(5)
	exp2, one, log2E := v.exp2(), v.constant(1), v.constant(math.Log2E)
	Load(Param("floor"), xmm(2))
	VBROADCASTSS(xmm(2), floor)
	VMULPS(log2E, floor, floor)
	for at := 0; at < cacheLine; at += 4 * v.lanes {
		eachKey := func(body func(score Mem)) {
			scores, keys, loop := arg("scores"), arg("keys"), v.label("key")
			place(loop)
			body(Mem{Base: scores, Disp: at})
			ADDQ(U8(cacheLine), scores)
			DECQ(keys)
			JNE(loop)
		}
		bias, unbiased := arg("bias"), v.label("unbiased")
		TESTQ(bias, bias)
		JEQ(unbiased)
		eachKey(func(score Mem) {
			VMOVUPS(score, x)
			VADDPS(Mem{Base: bias, Disp: at}, x, x)
			VMOVUPS(x, score)
			SUBQ(U8(4), bias)
		})
		place(unbiased)

		VMOVUPS(Mem{Base: arg("scores"), Disp: at}, top)
		eachKey(func(score Mem) { VMAXPS(score, top, top) })
		v.zero(1, 1)
		eachKey(func(score Mem) {
			VMOVUPS(score, x)
			VSUBPS(top, x, x)
			VMULPS(log2E, x, x)
			VMAXPS(x, floor, x)
			exp2(x, temp, e)
			VMOVUPS(e, score)
			VADDPS(e, sum, sum)
		})
		VMOVUPS(one, x)
		VDIVPS(sum, x, x)
		VMOVUPS(x, Mem{Base: arg("inverses"), Disp: at})
	}
	ret()
}

func (v *isa) rotate() {
	v.kernel("rotate", "func(x *float32, cos, sin []float32, heads int)", "needs a positive number of heads, each twice as long as cos.")
	a, b, c, s, out := v.reg(0), v.reg(1), v.reg(2), v.reg(3), v.reg(4)
	first, second, cos, sin, half, heads := arg("x"), GP64(), base("cos"), base("sin"), length("cos"), arg("heads")
	pairs, loop := v.pass(half), v.label("head")
	place(loop)
	LEAQ(Mem{Base: first, Index: half, Scale: 4}, second)
	pairs.each(1, func(at step) {
		at.load(first, a)
		at.load(second, b)
		at.load(cos, c)
		at.load(sin, s)
		VMULPS(a, c, out)
		VFNMADD231PS(b, s, out)
		at.store(out, first)
		VMULPS(b, c, out)
		VFMADD231PS(a, s, out)
		at.store(out, second)
	})
	LEAQ(Mem{Base: second, Index: half, Scale: 4}, first)
	DECQ(heads)
	JNE(loop)
	ret()
}

// transpose takes four columns of eight rows at a time. Rows r and r+4 share a register,
// so that the shuffles stay within its halves.
func (v *isa) transpose() {
	v.kernel("transpose", "func(lanes, src *float32, srcStride, columns int)",
		"copies eight rows into eight lanes of a panel.\n// It needs a positive multiple of four columns.")
	lanes, stride, columns, loop := arg("lanes"), arg("srcStride"), arg("columns"), v.label("loop")
	SHLQ(U8(2), stride)
	upper, lower := [2]reg.Register{arg("src"), GP64()}, [2]reg.Register{GP64(), GP64()}
	LEAQ(Mem{Base: upper[0], Index: stride, Scale: 4}, lower[0])
	third(upper, stride)
	third(lower, stride)
	place(loop)
	for r := range 4 {
		VMOVUPS(nth(upper, stride, r), xmm(r))
		VINSERTF128(U8(1), nth(lower, stride, r), ymm(r), ymm(r))
	}
	for pair := 0; pair < 4; pair += 2 {
		VUNPCKLPS(ymm(pair+1), ymm(pair), ymm(4+pair))
		VUNPCKHPS(ymm(pair+1), ymm(pair), ymm(5+pair))
	}
	for half := range 2 {
		VUNPCKLPD(ymm(6+half), ymm(4+half), ymm(0))
		VUNPCKHPD(ymm(6+half), ymm(4+half), ymm(1))
		VMOVUPS(ymm(0), Mem{Base: lanes, Disp: 2 * half * cacheLine})
		VMOVUPS(ymm(1), Mem{Base: lanes, Disp: (2*half + 1) * cacheLine})
	}
	for _, p := range append(upper[:], lower[:]...) {
		ADDQ(U8(16), p)
	}
	ADDQ(I32(4*cacheLine), lanes)
	SUBQ(U8(4), columns)
	JNE(loop)
	ret()
}
