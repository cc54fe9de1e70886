package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
)

func init() {
	families["stream"] = func(v *isa) {
		v.stream("streamPlain", nil)
		v.stream("streamNear", PREFETCHT0)
		v.stream("streamFar", PREFETCHT1)
	}
}

// stream only reads, so that it is the yardstick for kernels bound by memory.
func (v *isa) stream(name string, prefetch func(Op)) {
	v.kernel(name, "func(data *float32, streams, run, ahead int) float32",
		"returns the greatest of 0 and streams × run values, reading the\n// runs side by side. run is a multiple of 32, and ahead is in bytes.")
	data, streams, run, ahead := arg("data"), arg("streams"), arg("run"), arg("ahead")
	p, left, i := GP64(), GP64(), GP64()
	const turn = 2 * cacheLine
	registers := turn / 4 / v.lanes
	v.zero(0, registers)
	MOVQ(run, left)
	Label("turn")
	MOVQ(data, p)
	MOVQ(streams, i)
	Label("stream")
	for r := range registers {
		at := 4 * r * v.lanes
		if prefetch != nil && at%cacheLine == 0 {
			prefetch(Mem{Base: p, Index: ahead, Scale: 1, Disp: at})
		}
		// Positive floats order as integers, which compare with less latency.
		VPMAXSD(Mem{Base: p, Disp: at}, v.reg(r), v.reg(r))
	}
	LEAQ(Mem{Base: p, Index: run, Scale: 4}, p)
	DECQ(i)
	JNE(LabelRef("stream"))
	ADDQ(I32(turn), data)
	SUBQ(I32(turn/4), left)
	JNE(LabelRef("turn"))
	v.fold(VPMAXSD, 0, registers, registers)
	VZEROUPPER()
	Store(xmm(0), ReturnIndex(0))
	RET()
}
