package main

import (
	"fmt"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// These are the kernels of the public package simd.
func init() {
	families["vector"] = func(v *isa) {
		if v.wide() { // On AVX2 that is left to vek.
			v.dot()
		}
		v.dots(1)
		v.dots(12)
		v.sumSquares()
		v.scale()
	}
}

func (v *isa) dot() {
	v.kernel("dot", "func(a, b []float32) float32", "needs len(b) >= len(a).")
	a, b := base("a"), base("b")
	v.zero(0, 4)
	v.pass(length("a")).each(4, func(s step) {
		s.load(a, v.reg(4))
		VFMADD231PS(s.operand(b, v.reg(5)), v.reg(4), v.reg(s.slot))
	})
	v.fold(VADDPS, 0, 4, 4)
	VZEROUPPER()
	Store(xmm(0), ReturnIndex(0))
	RET()
}

// scanAhead is how many bytes ahead each stream of the scan prefetches.
const scanAhead = 3072

// dots cuts the rows into equal runs and reads them side by side, because the
// hardware keeps more lines in flight for several streams than for one. A row
// goes through the same operations whatever the number of streams.
func (v *isa) dots(streams int) {
	v.kernel(fmt.Sprint("dots", streams), "func(out, query, rows *float32, dims, run int)",
		fmt.Sprintf("scores %d × run rows. dims and run are positive.", streams))
	out, query, dims, run := arg("out"), arg("query"), arg("dims"), arg("run")
	rows, left, stride, p := arg("rows"), arg("run"), arg("run"), GP64()
	IMULQ(dims, stride)
	const q, temp = 13, 14
	row := v.pass(dims)
	Label("row")
	v.zero(0, streams)
	row.each(2, func(s step) {
		s.load(query, v.reg(q))
		MOVQ(rows, p)
		for i := range streams {
			if i > 0 {
				LEAQ(Mem{Base: p, Index: stride, Scale: 4}, p)
			}
			if streams > 1 && 4*s.slot*v.lanes%cacheLine == 0 {
				PREFETCHT0(s.at(p).Offset(scanAhead))
			}
			VFMADD231PS(s.operand(p, v.reg(temp)), v.reg(q), v.reg(i))
		}
	})
	MOVQ(out, p)
	for i := range streams {
		v.fold(VADDPS, i, 1, temp)
		VMOVSS(xmm(i), Mem{Base: p})
		LEAQ(Mem{Base: p, Index: run, Scale: 4}, p)
	}
	LEAQ(Mem{Base: rows, Index: dims, Scale: 4}, rows)
	ADDQ(U8(4), out)
	DECQ(left)
	JNE(LabelRef("row"))
	ret()
}

// widen converts the float32s of register low to float64s in low and high.
func (v *isa) widen(low, high int) {
	if v.wide() {
		VEXTRACTF64X4(U8(1), v.reg(low), ymm(high))
	} else {
		VEXTRACTF128(U8(1), v.reg(low), xmm(high))
	}
	for _, i := range []int{low, high} {
		VCVTPS2PD(register(reg.Spec(v.reg(i).Mask()>>1), i), v.reg(i))
	}
}

// narrow undoes widen.
func (v *isa) narrow(low, high int) {
	if v.wide() {
		VCVTPD2PS(v.reg(low), ymm(low))
		VCVTPD2PS(v.reg(high), ymm(high))
		VINSERTF64X4(U8(1), ymm(high), v.reg(low), v.reg(low))
	} else {
		VCVTPD2PSY(v.reg(low), xmm(low))
		VCVTPD2PSY(v.reg(high), xmm(high))
		VINSERTF128(U8(1), xmm(high), v.reg(low), v.reg(low))
	}
}

func (v *isa) sumSquares() {
	v.kernel("sumSquares", "func(v []float32) float64", "works in float64.")
	x := base("v")
	v.zero(0, 4)
	v.pass(length("v")).each(2, func(s step) {
		s.load(x, v.reg(4))
		v.widen(4, 5)
		VFMADD231PD(v.reg(4), v.reg(4), v.reg(2*s.slot))
		VFMADD231PD(v.reg(5), v.reg(5), v.reg(2*s.slot+1))
	})
	v.foldToXMM(VADDPD, 0, 4, 4)
	VHADDPD(xmm(0), xmm(0), xmm(0))
	VZEROUPPER()
	Store(xmm(0), ReturnIndex(0))
	RET()
}

func (v *isa) scale() {
	v.kernel("scale", "func(v []float32, by float64)", "works in float64.")
	VBROADCASTSD(Load(Param("by"), xmm(2)), v.reg(2))
	x := base("v")
	v.pass(length("v")).each(1, func(s step) {
		s.load(x, v.reg(0))
		v.widen(0, 1)
		VMULPD(v.reg(2), v.reg(0), v.reg(0))
		VMULPD(v.reg(2), v.reg(1), v.reg(1))
		v.narrow(0, 1)
		s.store(v.reg(0), x)
	})
	ret()
}
