//go:build unix

package kernel

import (
	"fmt"
	"runtime"
	"testing"

	"golang.org/x/sys/unix"
)

// cpuSeconds times f by its thread's CPU clock, which other processes disturb
// less than the wall clock.
func cpuSeconds(b *testing.B, f func()) float64 {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	now := func() int64 {
		var t unix.Timespec
		if err := unix.ClockGettime(unix.CLOCK_THREAD_CPUTIME_ID, &t); err != nil {
			b.Fatal(err)
		}
		return t.Nano()
	}
	start := now()
	f()
	return float64(now()-start) / 1e9
}

// benchLevels reports the rate of f, which does so much work, at each level.
func benchLevels(b *testing.B, name string, work float64, unit string, f func()) {
	defer Use(Active())
	for _, level := range Supported() {
		Use(level)
		b.Run(name+"/"+level.String(), func(b *testing.B) {
			seconds := cpuSeconds(b, func() {
				for b.Loop() {
					f()
				}
			})
			b.ReportMetric(work*float64(b.N)/seconds/1e9, unit)
		})
	}
}

func BenchmarkVector(b *testing.B) {
	r := seeded()
	x, y, out := random(r, 384), random(r, 384), make([]float32, 1)
	benchLevels(b, "Dot", 2*384, "GFLOP/s", func() { out[0] = Dot(x, y) })
	benchLevels(b, "DotsOfOneRow", 2*384, "GFLOP/s", func() { Dots(out, x, y) })
	benchLevels(b, "Normalize", 384, "Gvalues/s", func() { x[0] = 2; Normalize(x) })
	benchLevels(b, "LayerNorm", 384, "Gvalues/s", func() { LayerNorm(x, y, y, 1e-12) })
}

// BenchmarkMatMul runs the four products of a MiniLM layer. It takes turns
// through 42 MB of weights, as the model does, so they are not in the L2 cache.
func BenchmarkMatMul(b *testing.B) {
	r := seeded()
	for _, shape := range []struct {
		in, out int
		then    Epilogue
	}{{384, 1152, None}, {384, 384, Accumulate}, {384, 1536, GELU}, {1536, 384, Accumulate}} {
		w, bias := random(r, shape.in*shape.out), random(r, shape.out)
		var matrices []*Matrix
		for range 42_000_000 / 4 / len(w) {
			matrices = append(matrices, Pack(w, shape.out, shape.in))
		}
		for _, rows := range []int{5, 16, 128, 2048} {
			x, dst, turn := random(r, rows*shape.in), make([]float32, rows*shape.out), 0
			benchLevels(b, fmt.Sprintf("%dx%d/rows=%d", shape.in, shape.out, rows), float64(2*rows*len(w)), "GFLOP/s", func() {
				turn++
				MatMul(dst, x, rows, matrices[turn%len(matrices)], bias, shape.then)
			})
		}
	}
}

func BenchmarkAttention(b *testing.B) {
	const width = 384
	var scratch Scratch
	for _, headSize := range []int{32, 64} {
		for _, tokens := range []int{12, 128, 512} {
			qkv, dst := random(seeded(), tokens*3*width), make([]float32, tokens*width)
			benchLevels(b, fmt.Sprintf("head=%d/tokens=%d", headSize, tokens), float64(4*tokens*tokens*width), "GFLOP/s", func() {
				Attention(dst, qkv, tokens, width/headSize, headSize, &scratch)
			})
		}
	}
}
