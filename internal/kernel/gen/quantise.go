package main

import (
	"fmt"
	"math"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// These mirror ../quantise.go.
const (
	spreadWidth = 64
	zeroByte    = 128
)

func (v *isa) spread() {
	v.kernel("spread", "func(dst, x []float32) (largest float32)", "needs a positive number of whole blocks.")
	const largest, temp, firstSign = 8, 10, 12
	count := spreadWidth / v.lanes
	// Each of swaps exchanges the lanes that are 1, 2, 4 and then 8 apart.
	swaps := []func(x, to reg.Register){
		func(x, to reg.Register) { VPERMILPS(U8(0xb1), x, to) },
		func(x, to reg.Register) { VPERMILPS(U8(0x4e), x, to) },
		func(x, to reg.Register) { VPERM2F128(U8(1), x, x, to) },
	}
	if v.wide() {
		swaps = append(swaps[:2],
			func(x, to reg.Register) { VSHUFF32X4(U8(0xb1), x, x, to) },
			func(x, to reg.Register) { VSHUFF32X4(U8(0x4e), x, x, to) })
	}
	for stage := range swaps {
		signs := make([]uint32, panelWidth)
		for lane := range signs {
			signs[lane] = math.Float32bits(float32(1 - lane>>stage&1*2))
		}
		VMOVUPS(table(fmt.Sprint("signs", stage), signs...), v.reg(firstSign+stage))
	}
	minusZero := v.constant(float32(math.Copysign(0, -1)))
	VMOVUPS(minusZero, v.reg(temp+1))
	v.zero(largest, 2)
	dst, x, left, loop := base("dst"), base("x"), length("dst"), v.label("block")
	place(loop)
	for i := range count {
		VMOVUPS(Mem{Base: x, Disp: 4 * i * v.lanes}, v.reg(i))
		for stage, swap := range swaps {
			swap(v.reg(i), v.reg(temp))
			VFMADD213PS(v.reg(temp), v.reg(firstSign+stage), v.reg(i))
		}
	}
	for apart := 1; apart < count; apart *= 2 {
		for i := range count {
			if i&apart == 0 {
				VADDPS(v.reg(i+apart), v.reg(i), v.reg(temp))
				VSUBPS(v.reg(i+apart), v.reg(i), v.reg(i+apart))
				VMOVAPS(v.reg(temp), v.reg(i))
			}
		}
	}
	for i := range count {
		VMOVUPS(v.reg(i), Mem{Base: dst, Disp: 4 * i * v.lanes})
		VANDNPS(v.reg(i), v.reg(temp+1), v.reg(i))
		VMAXPS(v.reg(i), v.reg(largest+i%2), v.reg(largest+i%2))
	}
	ADDQ(I32(4*spreadWidth), x)
	ADDQ(I32(4*spreadWidth), dst)
	SUBQ(U8(spreadWidth), left)
	JNE(loop)
	v.fold(VMAXPS, largest, 2, temp)
	Store(xmm(largest), Return("largest"))
	ret()
}

func (v *isa) toBytes() {
	v.kernel("toBytes", "func(dst []byte, x []float32, factor float32)", "needs whole registers of x, and as many bytes of dst.")
	const x, upper, factor, zero = 0, 1, 2, 3
	Load(Param("factor"), xmm(factor))
	VBROADCASTSS(xmm(factor), v.reg(factor))
	VPBROADCASTD(table("zeroBytes", zeroByte, zeroByte), v.reg(zero))
	dst, p := base("dst"), base("x")
	row := pass{v, length("x"), GP64(), GP64()}
	XORQ(row.index, row.index)
	row.loop(1, func(s step) {
		out := Mem{Base: dst, Index: s.index, Scale: 1}
		VMULPS(s.at(p), v.reg(factor), v.reg(x))
		VCVTPS2DQ(v.reg(x), v.reg(x))
		VPADDD(v.reg(zero), v.reg(x), v.reg(x))
		if v.wide() {
			VPMOVDB(v.reg(x), out)
			return
		}
		VEXTRACTI128(U8(1), ymm(x), xmm(upper))
		VPACKSSDW(xmm(upper), xmm(x), xmm(x))
		VPACKUSWB(xmm(x), xmm(x), xmm(x))
		VMOVQ(xmm(x), out)
	})
	ret()
}
