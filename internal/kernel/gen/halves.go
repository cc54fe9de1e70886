package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// These kernels read float16. AVX2 cannot mask a load of those, so they take whole
// registers only, and leave the rest to Go.
func init() {
	families["halves"] = func(v *isa) {
		v.dotsOfHalves()
		v.widenHalves()
	}
}

// wholeRegisters emits body for each step of a pass over n values, which fill whole registers.
func (v *isa) wholeRegisters(n reg.Register, body func(step)) {
	s := pass{v, n, GP64(), GP64()}
	XORQ(s.index, s.index)
	s.loop(4, body)
	s.loop(1, body)
}

func (s step) halvesAt(array reg.Register) Mem {
	return Mem{Base: array, Index: s.index, Scale: 2, Disp: 2 * s.slot * s.lanes}
}

func (v *isa) dotsOfHalves() {
	v.kernel("dotsOfHalves", "func(out, query *float32, rows *uint16, dims, whole, count int)",
		"scores the first whole values, a multiple of 16, of count rows. count is positive.")
	out, query, rows := arg("out"), arg("query"), arg("rows")
	dims, whole, left := arg("dims"), arg("whole"), arg("count")
	const temp = 4
	Label("row")
	v.zero(0, 4)
	v.wholeRegisters(whole, func(s step) {
		if s.unrolled && 2*s.slot*v.lanes%cacheLine == 0 {
			PREFETCHT0(s.halvesAt(rows).Offset(scanAhead))
		}
		VCVTPH2PS(s.halvesAt(rows), v.reg(temp))
		VFMADD231PS(s.at(query), v.reg(temp), v.reg(s.slot))
	})
	v.fold(VADDPS, 0, 4, temp)
	VMOVSS(xmm(0), Mem{Base: out})
	LEAQ(Mem{Base: rows, Index: dims, Scale: 2}, rows)
	ADDQ(U8(4), out)
	DECQ(left)
	JNE(LabelRef("row"))
	ret()
}

func (v *isa) widenHalves() {
	v.kernel("widenHalves", "func(dst *float32, src *uint16, whole int)", "converts whole values, a multiple of 16.")
	dst, src := arg("dst"), arg("src")
	v.wholeRegisters(arg("whole"), func(s step) {
		VCVTPH2PS(s.halvesAt(src), v.reg(0))
		VMOVUPS(v.reg(0), s.at(dst))
	})
	ret()
}
