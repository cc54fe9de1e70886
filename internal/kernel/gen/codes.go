package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
)

func init() {
	families["codes"] = func(v *isa) {
		v.scanCodes()
		v.reaching()
		if !v.wide() {
			v.prefetch()
		}
	}
}

// After its codes a batch has 32 scales, 32 offsets and 32 rows.
const (
	batchColumn = 32 * 4
	batchTail   = 3 * batchColumn
)

// scanCodes adds the look-ups of two bytes as one word. The sums of the odd
// bytes are also kept apart, and taking them out leaves those of the even ones.
func (v *isa) scanCodes() {
	v.kernel("scanCodes", "func(values, peaks *float32, batches, next, table *byte, n, codeSize int, step, bias, shift float32)",
		"scores n > 0 batches, and prefetches one at next during the last.")
	const both, odd, low, high, temp, peak, nibble, step, bias, shift = 0, 1, 2, 3, 4, 5, 6, 7, 8, 9
	for i, name := range []string{"step", "bias", "shift"} {
		VBROADCASTSS(Load(Param(name), xmm(step+i)), v.reg(step+i))
	}
	v.broadcast(number(0x0f0f0f0f), nibble)
	values, peaks, batch, next := arg("values"), arg("peaks"), arg("batches"), arg("next")
	table, left, size, ahead := arg("table"), arg("n"), arg("codeSize"), GP64()
	and := VPAND
	if v.wide() {
		and = func(a, b, c Op) { VPANDD(a, b, c) }
	}

	Label("batch")
	LEAQ(Mem{Base: batch, Index: size, Scale: 1, Disp: batchTail}, ahead)
	CMPQ(left, U8(1))
	CMOVQEQ(next, ahead)
	v.zero(both, 2)
	i := number(0)
	Label("line")
	PREFETCHT0(Mem{Base: ahead, Index: i, Scale: 1})
	for offset := 0; offset < cacheLine; offset += 4 * v.lanes {
		VMOVUPS(Mem{Base: batch, Index: i, Scale: 1, Disp: offset}, v.reg(low))
		VPSRLW(U8(4), v.reg(low), v.reg(high))
		for half, r := range []int{low, high} {
			and(v.reg(nibble), v.reg(r), v.reg(r))
			VMOVUPS(Mem{Base: table, Index: i, Scale: 2, Disp: half*cacheLine + offset}, v.reg(temp))
			VPSHUFB(v.reg(r), v.reg(temp), v.reg(r))
		}
		VPADDB(v.reg(high), v.reg(low), v.reg(low))
		VPADDW(v.reg(low), v.reg(both), v.reg(both))
		VPSRLW(U8(8), v.reg(low), v.reg(low))
		VPADDW(v.reg(low), v.reg(odd), v.reg(odd))
	}
	ADDQ(U8(cacheLine), i)
	CMPQ(i, size)
	JLT(LabelRef("line"))

	for at := 0; at < batchTail; at += cacheLine {
		PREFETCHT0(Mem{Base: ahead, Index: size, Scale: 1, Disp: at})
	}
	ADDQ(size, batch)
	if v.wide() {
		for _, r := range []int{both, odd} {
			VEXTRACTF64X4(U8(1), v.reg(r), ymm(temp))
			VPADDW(ymm(temp), ymm(r), ymm(r))
		}
	}
	VPSLLW(U8(8), ymm(odd), ymm(temp))
	VPSUBW(ymm(temp), ymm(both), ymm(both))
	for slot := 0; slot < 32; slot += v.lanes {
		sums, x := both+slot/16, v.reg(low)
		switch {
		case v.wide():
			VPMOVZXWD(ymm(sums), x)
		case slot%16 == 0:
			VPMOVZXWD(xmm(sums), x)
		default:
			VEXTRACTF128(U8(1), ymm(sums), xmm(low))
			VPMOVZXWD(xmm(low), x)
		}
		VCVTDQ2PS(x, x)
		VFMADD213PS(v.reg(bias), v.reg(step), x)
		VMOVUPS(Mem{Base: batch, Disp: 4 * slot}, v.reg(temp))
		VFMADD213PS(Mem{Base: batch, Disp: batchColumn + 4*slot}, v.reg(temp), x)
		VADDPS(v.reg(shift), x, x)
		VMOVUPS(x, Mem{Base: values, Disp: 4 * slot})
		if slot == 0 {
			VMOVAPS(x, v.reg(peak))
		} else {
			VMAXPS(x, v.reg(peak), v.reg(peak))
		}
	}
	v.fold(VMAXPS, peak, 1, temp)
	VMOVSS(xmm(peak), Mem{Base: peaks})
	ADDQ(U8(4), peaks)
	ADDQ(U32(batchColumn), values)
	ADDQ(U32(batchTail), batch)
	DECQ(left)
	JNE(LabelRef("batch"))
	ret()
}

func (v *isa) reaching() {
	v.kernel("reaching", "func(masks *uint32, values *float32, n int, least float32)", "is Reaching for n > 0 masks.")
	const least, found, lessOrEqual = 0, 1, 2
	VBROADCASTSS(Load(Param("least"), xmm(least)), v.reg(least))
	masks, values, left := arg("masks"), arg("values"), arg("n")
	Label("batch")
	for slot := 0; slot < 32; slot += v.lanes {
		from, to := Mem{Base: values, Disp: 4 * slot}, Mem{Base: masks, Disp: slot / 8}
		if v.wide() {
			mask := K()
			VCMPPS(U8(lessOrEqual), from, v.reg(least), mask)
			KMOVW(mask, to)
			continue
		}
		mask := GP32()
		VCMPPS(U8(lessOrEqual), from, v.reg(least), v.reg(found))
		VMOVMSKPS(v.reg(found), mask)
		MOVB(mask.As8(), to)
	}
	ADDQ(U8(4), masks)
	ADDQ(U32(batchColumn), values)
	DECQ(left)
	JNE(LabelRef("batch"))
	ret()
}

func (v *isa) prefetch() {
	v.kernel("prefetch", "func(v []float32)", "asks for each line of v.")
	p, end := base("v"), length("v")
	LEAQ(at(p, end), end)
	ANDQ(I8(-cacheLine), p)
	Label("line")
	PREFETCHT1(Mem{Base: p})
	ADDQ(U8(cacheLine), p)
	CMPQ(p, end)
	JCS(LabelRef("line"))
	RET()
}
