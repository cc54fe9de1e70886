package main

import (
	"fmt"

	. "github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/ir"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

func init() {
	families["int8"] = func(v *isa) {
		v.int8Tile("int8Tile", false)
		v.int8Tile("int8TileVNNI", true)
		v.spread()
		v.toBytes()
	}
}

// stepBytes mirrors ../int8.go.
const stepBytes = 256

// int8Tiler holds the general registers of the int8 tile kernel.
type int8Tiler struct {
	*isa
	vnni bool
	// across is the number of registers in a row of the tile.
	across                         int
	x                              [2]reg.Register // of row 0, and of 3
	xStride                        reg.Register
	weights, steps, ahead, advance reg.Register
}

func (v *isa) int8Tile(name string, vnni bool) {
	across := 2
	if v.wide() {
		across = 4
	}
	v.kernel(name, "func(dst *float32, x, weights *byte, rowScales *float32, starts *int32, scales, bias *float32, dstStride, rows, steps, ahead, advance int, accumulate bool)",
		fmt.Sprintf("makes %d outputs of 1 to %d rows, and needs a positive number of steps.\n// It prefetches from ahead bytes past weights, moving on by advance bytes at each step.", across*v.lanes, tileRows))
	t := int8Tiler{
		isa: v, vnni: vnni, across: across, x: [2]reg.Register{arg("x"), GP64()}, xStride: arg("steps"),
		weights: arg("weights"), steps: arg("steps"), ahead: arg("ahead"), advance: arg("advance"),
	}
	ADDQ(t.weights, t.ahead)
	SHLQ(U8(2), t.xStride)
	third(t.x, t.xStride)
	shape := arg("rows")
	for rows := tileRows; rows > 0; rows-- {
		other := v.label("other")
		Commentf("%d rows", rows)
		CMPQ(shape, U8(rows))
		JNE(other)
		t.body(rows)
		place(other)
	}
	RET()
}

func (t int8Tiler) body(rows int) {
	eachRow(rows, func(_ int, dst Mem) {
		for line := range t.across * t.lanes / panelWidth {
			PREFETCHT0(dst.Offset(line * cacheLine))
		}
	})
	starts := arg("starts")
	for i := range rows * t.across {
		VMOVUPS(Mem{Base: starts, Disp: 4 * (i % t.across) * t.lanes}, t.reg(i))
	}
	t.loop(rows)

	rowScales, scales, bias := arg("rowScales"), arg("scales"), arg("bias")
	free := tileRows * t.across
	scale, weightScale := t.reg(free), t.reg(free+1)
	for r := range rows {
		VBROADCASTSS(Mem{Base: rowScales, Disp: 4 * r}, scale)
		for c := range t.across {
			sum, at := t.reg(r*t.across+c), 4*c*t.lanes
			VCVTDQ2PS(sum, sum)
			VMULPS(scale, sum, sum)
			VMOVUPS(Mem{Base: scales, Disp: at}, weightScale)
			VFMADD213PS(Mem{Base: bias, Disp: at}, weightScale, sum)
		}
	}
	t.writeTile(rows, t.across)
}

// loop adds the products of every step to the sums, which are the first registers.
func (t int8Tiler) loop(rows int) {
	weights := tileRows * t.across
	x, pairs := weights+t.across, t.reg(weights+t.across+1)
	const pairOfOnes = 0x10001
	var ones Op = table("ones16", pairOfOnes, pairOfOnes, pairOfOnes, pairOfOnes, pairOfOnes, pairOfOnes, pairOfOnes, pairOfOnes)
	if t.wide() && !t.vnni {
		VPBROADCASTD(ones, t.reg(31))
		ones = t.reg(31)
	}
	loop := t.label("step")
	place(loop)
	for c := range t.across {
		VMOVUPS(Mem{Base: t.weights, Disp: 4 * c * t.lanes}, t.reg(weights+c))
	}
	for r := range rows {
		VPBROADCASTD(nth(t.x, t.xStride, r), t.reg(x))
		for c := range t.across {
			if sum := r*t.across + c; t.vnni {
				t.dotBytes(weights+c, x, sum)
			} else {
				VPMADDUBSW(t.reg(weights+c), t.reg(x), pairs)
				VPMADDWD(ones, pairs, pairs)
				VPADDD(pairs, t.reg(sum), t.reg(sum))
			}
		}
	}
	// Two strips, as a short query has, then bring a whole tile.
	for line := range t.across / 2 {
		PREFETCHT1(Mem{Base: t.ahead, Disp: line * cacheLine})
	}
	ADDQ(t.advance, t.ahead)
	for _, p := range t.x[:(rows+2)/3] {
		ADDQ(U8(4), p)
	}
	ADDQ(I32(stepBytes), t.weights)
	DECQ(t.steps)
	JNE(loop)
}

// dotBytes emits VPDPBUSD on numbered registers. Go's assembler knows only its AVX-512
// form, so that of AVX-VNNI is spelt out: VEX.256.66.0F38.W0 50 /r.
func (v *isa) dotBytes(signed, unsigned, sum int) {
	if v.wide() {
		VPDPBUSD(v.reg(signed), v.reg(unsigned), v.reg(sum))
		return
	}
	vex1, vex2 := 0xe2^(sum>>3)<<7^(signed>>3)<<5, 0x7d^unsigned<<3
	Instruction(&ir.Instruction{Opcode: "LONG", Operands: []Op{U32(0xc4 | vex1<<8 | vex2<<16 | 0x50<<24)}})
	Instruction(&ir.Instruction{Opcode: "BYTE", Operands: []Op{U8(0xc0 | sum&7<<3 | signed&7)}})
}
