package main

import (
	"fmt"
	"math"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

const cacheLine = 64

// isa hides how AVX2 and AVX-512 differ, so that a kernel is written once.
// Vector registers are assigned by hand: avo would give an AVX2 kernel that
// needs too many the ones that only AVX-512 has.
type isa struct {
	name  string
	lanes int // float32s in a register

	labels    int
	constants map[float32]Op
}

func (v *isa) wide() bool { return v.lanes == 16 }

// kernel starts a function named for the level.
func (v *isa) kernel(name, signature, doc string) {
	TEXT(name+v.name, NOSPLIT, signature)
	Doc(name + v.name + " " + doc)
	Pragma("noescape")
	v.labels, v.constants = 0, map[float32]Op{}
}

func ret() {
	VZEROUPPER()
	RET()
}

// arg loads an integer or pointer parameter.
func arg(name string) reg.Register { return Load(Param(name), GP64()) }

func base(name string) reg.Register   { return Load(Param(name).Base(), GP64()) }
func length(name string) reg.Register { return Load(Param(name).Len(), GP64()) }

func (v *isa) label(name string) LabelRef {
	v.labels++
	return LabelRef(fmt.Sprint(name, v.labels))
}

func place(l LabelRef) { Label(string(l)) }

func register(spec reg.Spec, i int) reg.Register { return reg.Vector.Lookup(reg.Index(i), spec) }
func xmm(i int) reg.Register                     { return register(reg.S128, i) }
func ymm(i int) reg.Register                     { return register(reg.S256, i) }

// reg returns vector register i at the level's full width.
func (v *isa) reg(i int) reg.Register {
	if v.wide() {
		return register(reg.S512, i)
	}
	if i > 15 {
		panic("AVX2 has 16 vector registers")
	}
	return ymm(i)
}

// zero clears n registers, starting at first.
func (v *isa) zero(first, n int) {
	for i := first; i < first+n; i++ {
		VXORPS(xmm(i), xmm(i), xmm(i))
	}
}

// fold combines n registers, starting at first, and then all their lanes. The
// result is the low lane of first. temp is overwritten.
func (v *isa) fold(op func(...Op), first, n, temp int) {
	x, t := xmm(first), xmm(temp)
	v.foldToXMM(op, first, n, temp)
	VPERMILPD(U8(1), x, t)
	op(t, x, x)
	VMOVSHDUP(x, t)
	op(t, x, x)
}

func (v *isa) foldToXMM(op func(...Op), first, n, temp int) {
	for ; n > 1; n /= 2 {
		for i := first; i < first+n/2; i++ {
			op(v.reg(i+n/2), v.reg(i), v.reg(i))
		}
	}
	if v.wide() {
		VEXTRACTF64X4(U8(1), v.reg(first), ymm(temp))
		op(ymm(temp), ymm(first), ymm(first))
	}
	VEXTRACTF128(U8(1), ymm(first), xmm(temp))
	op(xmm(temp), xmm(first), xmm(first))
}

var tables = map[string]Mem{}

// table returns read-only words, which are emitted once in a file.
func table(name string, words ...uint32) Mem {
	if _, ok := tables[name]; !ok {
		tables[name] = GLOBL(name, RODATA|NOPTR)
		for i := 0; i < len(words); i += 2 {
			DATA(4*i, U64(uint64(words[i+1])<<32|uint64(words[i])))
		}
	}
	return tables[name]
}

// constant returns an operand with f in every lane: memory on AVX2, and one of
// registers 16 to 31 on AVX-512. Call it outside loops, as it may emit a load.
func (v *isa) constant(f float32) Op {
	b := math.Float32bits(f)
	mem := table(fmt.Sprintf("float%08x", b), b, b, b, b, b, b, b, b)
	if !v.wide() {
		return mem
	}
	if v.constants[f] == nil {
		r := v.reg(16 + len(v.constants))
		VBROADCASTSS(mem, r)
		v.constants[f] = r
	}
	return v.constants[f]
}
