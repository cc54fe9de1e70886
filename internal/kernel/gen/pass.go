package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// tailMask is the register that selects the lanes of a last, partial vector on
// AVX2. AVX-512 uses K1.
const tailMask = 15

// A pass walks arrays of n float32s a register at a time. The order of its
// steps depends on n alone, never on an address.
type pass struct {
	*isa
	n, index, limit reg.Register
}

// pass prepares the mask for the tail, which the kernel must then preserve.
func (v *isa) pass(n reg.Register) pass {
	rest, t := GP64(), GP64()
	MOVQ(n, rest)
	ANDQ(U8(v.lanes-1), rest)
	if v.wide() {
		MOVQ(I32(-1), t)
		BZHIQ(rest, t, t)
		KMOVW(t.As32(), reg.K1)
	} else {
		VMOVQ(rest, xmm(tailMask))
		VPBROADCASTD(xmm(tailMask), ymm(tailMask))
		VPCMPGTD(table("lanes", 0, 1, 2, 3, 4, 5, 6, 7), ymm(tailMask), ymm(tailMask))
	}
	return pass{v, n, GP64(), GP64()}
}

// A step is one register's worth of a pass.
type step struct {
	pass
	slot     int  // which of the unrolled steps this is
	unrolled bool // it is in the main loop
	partial  bool // it is the tail
}

// each emits body for every step: unroll, a power of two, at a time, then one
// at a time, then the tail.
func (s pass) each(unroll int, body func(step)) {
	XORQ(s.index, s.index)
	s.loop(unroll, body)
	if unroll > 1 {
		s.loop(1, body)
	}
	done := s.label("done")
	CMPQ(s.index, s.n)
	JEQ(done)
	body(step{pass: s, partial: true})
	place(done)
}

func (s pass) loop(unroll int, body func(step)) {
	loop, done := s.label("loop"), s.label("done")
	MOVQ(s.n, s.limit)
	ANDQ(I32(-unroll*s.lanes), s.limit)
	CMPQ(s.index, s.limit)
	JEQ(done)
	place(loop)
	for slot := range unroll {
		body(step{pass: s, slot: slot, unrolled: unroll > 1})
	}
	ADDQ(I32(unroll*s.lanes), s.index)
	CMPQ(s.index, s.limit)
	JNE(loop)
	place(done)
}

func (s step) at(array reg.Register) Mem {
	return Mem{Base: array, Index: s.index, Scale: 4, Disp: 4 * s.slot * s.lanes}
}

// load fills r. Lanes past the end are zero, and their memory is not touched.
func (s step) load(array, r reg.Register) {
	switch {
	case !s.partial:
		VMOVUPS(s.at(array), r)
	case s.wide():
		VMOVUPS_Z(s.at(array), reg.K1, r)
	default:
		VMASKMOVPS(s.at(array), ymm(tailMask), r)
	}
}

// operand is like load, but uses temp only if it must.
func (s step) operand(array, temp reg.Register) Op {
	if !s.partial {
		return s.at(array)
	}
	s.load(array, temp)
	return temp
}

func (s step) store(r, array reg.Register) {
	switch {
	case !s.partial:
		VMOVUPS(r, s.at(array))
	case s.wide():
		VMOVUPS(r, reg.K1, s.at(array))
	default:
		VMASKMOVPS(r, ymm(tailMask), s.at(array))
	}
}

// pad replaces the lanes of r that are past the end by those of filler.
func (s step) pad(filler, r reg.Register) {
	switch {
	case !s.partial:
	case s.wide():
		VBLENDMPS(r, filler, reg.K1, r)
	default:
		VBLENDVPS(ymm(tailMask), r, filler, r)
	}
}
