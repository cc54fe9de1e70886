//go:build unix

package kernel

import (
	"fmt"
	"testing"

	"searchd/internal/testkit/floattest"
)

// benchLevels reports the rate of f, which does so much work, at each level.
func benchLevels(b *testing.B, name string, work float64, unit string, f func()) {
	defer Use(Active())
	for _, level := range Supported() {
		Use(level)
		b.Run(name+"/"+level.String(), func(b *testing.B) {
			seconds := floattest.CPUSeconds(b, func() {
				for b.Loop() {
					f()
				}
			})
			b.ReportMetric(work*float64(b.N)/seconds/1e9, unit)
		})
	}
}

func BenchmarkLayerNorm(b *testing.B) {
	r := floattest.Seeded()
	x, y := floattest.Random(r, 384), floattest.Random(r, 384)
	benchLevels(b, "LayerNorm", 384, "Gvalues/s", func() { LayerNorm(x, y, y, 1e-12) })
}

// BenchmarkMatMul runs the four products of a MiniLM layer. It takes turns
// through 42 MB of weights, as the model does, so they are not in the L2 cache.
func BenchmarkMatMul(b *testing.B) {
	r := floattest.Seeded()
	for _, shape := range []struct {
		in, out int
		then    Epilogue
	}{{384, 1152, None}, {384, 384, Accumulate}, {384, 1536, GELU}, {1536, 384, Accumulate}} {
		w, bias := floattest.Random(r, shape.in*shape.out), floattest.Random(r, shape.out)
		var matrices []*Matrix
		var small []*Int8Matrix
		for range 42_000_000 / 4 / len(w) {
			matrices, small = append(matrices, Pack(w, shape.out, shape.in)), append(small, quantised(w, shape.out, shape.in))
		}
		for _, rows := range []int{5, 16, 128, 2048} {
			x, dst, turn := floattest.Random(r, rows*shape.in), make([]float32, rows*shape.out), 0
			benchLevels(b, fmt.Sprintf("%dx%d/rows=%d", shape.in, shape.out, rows), float64(2*rows*len(w)), "GFLOP/s", func() {
				turn++
				MatMul(dst, x, rows, matrices[turn%len(matrices)], bias, shape.then)
			})
			var scratch Scratch
			benchLevels(b, fmt.Sprintf("%dx%d/rows=%d/int8", shape.in, shape.out, rows), float64(2*rows*len(w)), "GOP/s", func() {
				turn++
				MatMulInt8(dst, x, rows, small[turn%len(small)], bias, shape.then, &scratch)
			})
		}
	}
}

func BenchmarkAttention(b *testing.B) {
	const width = 384
	var scratch Scratch
	for _, headSize := range []int{32, 64} {
		for _, tokens := range []int{12, 128, 512} {
			qkv, dst := floattest.Random(floattest.Seeded(), tokens*3*width), make([]float32, tokens*width)
			benchLevels(b, fmt.Sprintf("head=%d/tokens=%d", headSize, tokens), float64(4*tokens*tokens*width), "GFLOP/s", func() {
				Attention(dst, qkv, tokens, width/headSize, headSize, Relative{}, &scratch)
			})
		}
	}
}
