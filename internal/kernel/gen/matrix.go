package main

import (
	"fmt"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

func init() { families["matrix"] = (*isa).tile }

// These mirror ../matrix.go.
const (
	panelWidth = 16
	tileRows   = 6
)

// tiler holds the general registers of the tile kernel.
type tiler struct {
	*isa
	x, weights            [2]reg.Register // of row or panel 0, and of 3
	xStride, panelStride  reg.Register
	depth, ahead, advance reg.Register
}

// tile emits one function with a body for every shape, so that Go calls it
// directly and its arguments stay on the stack.
func (v *isa) tile() {
	widths := []int{1}
	if v.wide() {
		widths = []int{4, 2, 1}
	}
	v.kernel("tile", "func(dst, x, weights, bias *float32, dstStride, xStride, rows, panels, depth int, ahead *float32, advance int, accumulate bool)",
		fmt.Sprintf("needs rows in 1 to %d, panels in %v and a positive depth.\n// It prefetches from ahead, moving on by advance bytes for each unit of depth.", tileRows, widths))
	t := tiler{
		isa: v, x: [2]reg.Register{arg("x"), GP64()}, weights: [2]reg.Register{arg("weights"), GP64()},
		xStride: arg("xStride"), panelStride: arg("depth"), depth: arg("depth"), ahead: arg("ahead"), advance: arg("advance"),
	}
	SHLQ(U8(2), t.xStride)
	SHLQ(U8(6), t.panelStride)
	third(t.x, t.xStride)
	third(t.weights, t.panelStride)
	shape := arg("panels")
	SHLQ(U8(3), shape)
	ADDQ(arg("rows"), shape)
	for rows := tileRows; rows > 0; rows-- {
		for _, panels := range widths {
			other := v.label("other")
			Commentf("%d rows, %d columns", rows, panels*panelWidth)
			CMPQ(shape, U8(panels<<3+rows))
			JNE(other)
			t.body(rows, panels)
			place(other)
		}
	}
	RET()
}

// third points p[1] three strides past p[0], which addressing cannot reach.
func third(p [2]reg.Register, stride reg.Register) {
	LEAQ(Mem{Base: p[0], Index: stride, Scale: 2}, p[1])
	ADDQ(stride, p[1])
}

// nth addresses the memory i strides past p[0], for i up to 5.
func nth(p [2]reg.Register, stride reg.Register, i int) Mem {
	if i%3 == 0 {
		return Mem{Base: p[i/3]}
	}
	return Mem{Base: p[i/3], Index: stride, Scale: uint8(i % 3)}
}

func (t tiler) body(rows, panels int) {
	across := panels * panelWidth / t.lanes // registers in a row of the tile
	eachRow(rows, func(_ int, dst Mem) {
		for p := range panels {
			PREFETCHT0(dst.Offset(p * cacheLine))
		}
	})
	t.zero(0, rows*across)

	// Full tiles do nearly all the work, so only they are unrolled.
	last, finish := t.label("last"), t.label("finish")
	if rows >= tileRows-1 {
		unroll, loop := 8/max(across, 2), t.label("unrolled")
		place(loop)
		CMPQ(t.depth, U8(unroll))
		JLT(last)
		t.steps(rows, panels, unroll)
		JNE(loop)
		JMP(finish)
	}
	place(last)
	t.steps(rows, panels, 1)
	JNE(last)
	place(finish)

	bias := arg("bias")
	for i := range rows * across {
		VADDPS(Mem{Base: bias, Disp: 4 * (i % across) * t.lanes}, t.reg(i), t.reg(i))
	}
	t.writeTile(rows, across)
}

// writeTile stores the first registers in dst, or adds them to it, and returns.
func (v *isa) writeTile(rows, across int) {
	write := v.label("write")
	eachSum := func(emit func(sum reg.Register, dst Mem)) {
		eachRow(rows, func(r int, dst Mem) {
			for c := range across {
				emit(v.reg(r*across+c), dst.Offset(4*c*v.lanes))
			}
		})
	}
	CMPB(Load(Param("accumulate"), GP8()), U8(0))
	JEQ(write)
	eachSum(func(sum reg.Register, dst Mem) { VADDPS(dst, sum, sum) })
	place(write)
	eachSum(func(sum reg.Register, dst Mem) { VMOVUPS(sum, dst) })
	ret()
}

func eachRow(rows int, emit func(r int, dst Mem)) {
	dst, stride := arg("dst"), arg("dstStride")
	for r := range rows {
		if r > 0 {
			LEAQ(Mem{Base: dst, Index: stride, Scale: 4}, dst)
		}
		emit(r, Mem{Base: dst})
	}
}

// weightsAhead is how many bytes ahead each panel is prefetched.
const weightsAhead = 512

// steps adds n outer products to the sums, and sets ZF if depth is used up.
func (t tiler) steps(rows, panels, n int) {
	perPanel := panelWidth / t.lanes
	across := panels * perPanel
	weights := rows * across
	x := t.reg(weights + across)
	for k := range n {
		for c := range across {
			line := nth(t.weights, t.panelStride, c/perPanel).Offset(k * cacheLine)
			VMOVUPS(line.Offset(4*(c%perPanel)*t.lanes), t.reg(weights+c))
			if c%perPanel == 0 {
				PREFETCHT0(line.Offset(weightsAhead))
			}
		}
		for r := range rows {
			VBROADCASTSS(nth(t.x, t.xStride, r).Offset(4*k), x)
			for c := range across {
				VFMADD231PS(t.reg(weights+c), x, t.reg(r*across+c))
			}
		}
		PREFETCHT1(Mem{Base: t.ahead})
		ADDQ(t.advance, t.ahead)
	}
	for _, p := range t.x[:(rows+2)/3] {
		ADDQ(I32(4*n), p)
	}
	for _, p := range t.weights[:(panels+2)/3] {
		ADDQ(I32(cacheLine*n), p)
	}
	SUBQ(U8(n), t.depth)
}
