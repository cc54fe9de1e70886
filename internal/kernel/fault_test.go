//go:build unix

package kernel

import (
	"testing"
	"unsafe"

	"searchd/internal/testkit/floattest"
)

func asHalves(v []float32) []uint16 {
	return unsafe.Slice((*uint16)(unsafe.Pointer(unsafe.SliceData(v))), 2*len(v))
}

func asBytes(v []float32) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(v))), 4*len(v))
}

var kernelCalls = floattest.Calls{
	"Add":          func(n int, p func(int) []float32) { Add(p(n), p(n)) },
	"LayerNorm":    func(n int, p func(int) []float32) { LayerNorm(p(2*n), p(n), p(n), 1e-5) },
	"softmax":      func(n int, p func(int) []float32) { softmax(p(n*panelWidth), p(n+panelWidth-1), new(lanes)) },
	"GatedGELU":    func(n int, p func(int) []float32) { GatedGELU(p(n), p(2*n), n, true) },
	"Rotate":       func(n int, p func(int) []float32) { rotate(p(4*n), p(n), p(n)) },
	"gelu":         func(n int, p func(int) []float32) { gelu(p(n)) },
	"DotsOfHalves": func(n int, p func(int) []float32) { DotsOfHalves(p(2), p(n), asHalves(p(n))) },
	"WidenHalves":  func(n int, p func(int) []float32) { WidenHalves(p(2*n), asHalves(p(n))) },
	"LeastMix":     func(n int, p func(int) []float32) { LeastMix(p(n), p(n), p(n), &[3]float32{1, 2, 3}) },
	"GapRows": func(n int, p func(int) []float32) {
		// A last group of one value reads the furthest past its data.
		count, width := n%8*16+1, n%(MaxWidth+1)
		GapRows(new(Rows), asBytes(p((count*width+31)/32+Slack/4)), count, uint(width), 0)
	},
	"ScanCodes": func(n int, p func(int) []float32) {
		var table CodeTable
		batches, width := n%3+1, n%5*16+16
		table.Set(make([]float32, width))
		ScanCodes(p(batches*BatchSlots), p(batches), asBytes(p(batches*BatchSize(width)/4)), nil, &table, 0, 0)
	},
	"Reaching": func(n int, p func(int) []float32) {
		Reaching(make([]uint32, n%3+1), p((n%3+1)*BatchSlots), 0)
	},
	"Attention": func(n int, p func(int) []float32) {
		tokens := n%19 + 1
		Attention(p(tokens*n), p(3*tokens*n), tokens, 1, n, Relative{Reach: n % 5}, new(Scratch))
	},
	"MatMul": func(n int, p func(int) []float32) {
		rows, in := n%7+1, n%11+1
		m := &Matrix{data: p(wholePanels(n) * in), out: n, in: in}
		MatMul(p(rows*n), p(rows*in), rows, m, p(n), Epilogue(n%3))
	},
	"MatMulInt8": func(n int, p func(int) []float32) {
		rows, in := n%7+1, n%3*32+32
		m := quantised(make([]float32, n*in), n, in)
		m.weights = asBytes(p(len(m.weights) / 4))
		MatMulInt8(p(rows*n), p(rows*in), rows, m, p(n), Epilogue(n%3), new(Scratch))
	},
}

func TestKernelsStayBetweenGuardPages(t *testing.T) {
	withEachInt8Kernel(t, func(t *testing.T) { floattest.CheckBounds(t, kernelCalls) })
}

func TestFaultOnATruncatedMappingUnwinds(t *testing.T) {
	withEachInt8Kernel(t, func(t *testing.T) { floattest.CheckFaultsUnwind(t, kernelCalls) })
}
