package simd

import (
	"math"
	"slices"
	"strings"
	"testing"

	"searchd/internal/kernel"
	"searchd/internal/testkit/floattest"
)

// atEachLevel runs test at every level that the CPU has, and on AVX2 both with
// vek and with the kernels that stand in for it.
func atEachLevel(t *testing.T, test func(t *testing.T)) {
	defer kernel.Use(kernel.Active())
	for _, level := range kernel.Supported() {
		kernel.Use(level)
		t.Run(Level(), test)
		if level == kernel.AVX2 {
			WithoutVek(func() { t.Run("avx2 without vek", test) })
		}
	}
}

func TestDotEqualsTheReference(t *testing.T) {
	atEachLevel(t, func(t *testing.T) {
		r := floattest.Seeded()
		floattest.EveryLengthAndOffset(0, func(n, offset int) {
			a, intact := floattest.Shifted(t, floattest.Random(r, n), offset)
			b, _ := floattest.Shifted(t, floattest.Random(r, n), r.IntN(16))
			floattest.Near(t, []float32{Dot(a, b)}, []float64{floattest.ExactDot(a, b)}, floattest.SumTolerance(n), "Dot", n, offset)
			intact()
		})
	})
}

func TestDotsGivesARowTheSameBitsWhereverItLies(t *testing.T) {
	atEachLevel(t, func(t *testing.T) {
		r := floattest.Seeded()
		check := func(dims, count, offset int) {
			query, _ := floattest.Shifted(t, floattest.Random(r, dims), r.IntN(16))
			rows, _ := floattest.Shifted(t, floattest.Random(r, count*dims), offset)
			out, intact := floattest.Shifted(t, floattest.Random(r, count), r.IntN(16))
			Dots(out, query, rows)
			intact()
			for i := range out {
				row, alone := slices.Clone(rows[i*dims:][:dims]), []float32{9}
				floattest.Near(t, out[i:], []float64{floattest.ExactDot(query, row)}, floattest.SumTolerance(dims), dims, count, offset, i)
				Dots(alone, slices.Clone(query), row)
				if alone[0] != out[i] {
					t.Fatalf("%d dimensions: row %d of %d scores %v, but %v alone", dims, i, count, out[i], alone[0])
				}
			}
		}
		floattest.EveryLengthAndOffset(0, func(dims, offset int) { check(dims, (dims+offset)%27, offset) })
		check(384, 5003, 1) // several calls of the kernel
	})
}

func TestNormalizeEqualsTheReferenceAndThenChangesNothing(t *testing.T) {
	atEachLevel(t, func(t *testing.T) {
		r := floattest.Seeded()
		floattest.EveryLengthAndOffset(1, func(n, offset int) {
			v, intact := floattest.Shifted(t, floattest.Random(r, n), offset)
			size := []float32{1, 1e-3, math.MaxFloat32, 1e-25, 1e-40}[r.IntN(5)]
			for i := range v {
				v[i] *= size
			}
			want, length := make([]float64, n), math.Sqrt(floattest.ExactDot(v, v))
			for i := range v {
				want[i] = float64(v[i]) / length
			}
			if !Normalize(v) {
				t.Fatalf("%d values of size %v count as zero", n, size)
			}
			floattest.Near(t, v, want, 6e-8, n, offset, size)
			if again := slices.Clone(v); !Normalize(again) || !slices.Equal(again, v) {
				t.Fatalf("a second pass changed %d values of size %v", n, size)
			}
			intact()
		})
	})
}

func TestNormalizeAtItsLimits(t *testing.T) {
	inf, nan := float32(math.Inf(1)), float32(math.NaN())
	sameBits := func(a, b float32) bool { return math.Float32bits(a) == math.Float32bits(b) }
	atEachLevel(t, func(t *testing.T) {
		for _, c := range []struct {
			v, want []float32
			ok      bool
		}{
			{nil, nil, false},
			{[]float32{0, 0}, []float32{0, 0}, false},
			{[]float32{2, inf}, []float32{2, inf}, false},
			{[]float32{2, nan}, []float32{2, nan}, false},
			{[]float32{math.SmallestNonzeroFloat32, 0}, []float32{1, 0}, true},
			{[]float32{1.0000004}, []float32{1.0000004}, true},
			{[]float32{1.0000006}, []float32{1}, true},
		} {
			got := slices.Clone(c.v)
			if ok := Normalize(got); ok != c.ok || !slices.EqualFunc(got, c.want, sameBits) {
				t.Errorf("%v gave %v, %v", c.v, got, ok)
			}
		}
	})
}

func TestCosinesEqualTheReferenceAtAnyScale(t *testing.T) {
	sizes := []float32{1, 1e-3, 1e14, 1e-14, 1e20, 1e-25, math.MaxFloat32, 1e-40}
	atEachLevel(t, func(t *testing.T) {
		r := floattest.Seeded()
		draw := func(n int) []float32 {
			v, size := floattest.Random(r, n), sizes[r.IntN(len(sizes))]
			for i := range v {
				v[i] *= size
			}
			return v
		}
		floattest.EveryLengthAndOffset(1, func(n, offset int) {
			query, rows := draw(n), [][]float32{draw(n), draw(n), draw(n)}
			out, intact := floattest.Shifted(t, make([]float32, len(rows)), offset)
			Cosines(out, query, slices.Concat(rows...))
			intact()
			for i, row := range rows {
				want := floattest.ExactDot(query, row) / math.Sqrt(floattest.ExactDot(query, query)*floattest.ExactDot(row, row))
				floattest.Near(t, out[i:], []float64{want}, 2e-6, n, offset, i)
				if alone := Cosine(query, row); alone != out[i] {
					t.Fatalf("%d dimensions: row %d scores %v, but %v alone", n, i, out[i], alone)
				}
			}
			if same := Cosine(query, query); same > 1 {
				t.Fatalf("%d dimensions: a vector's cosine with itself is %v", n, same)
			}
		})
	})
}

func TestCosineIsZeroForAVectorWithoutADirection(t *testing.T) {
	atEachLevel(t, func(t *testing.T) {
		for _, v := range [][]float32{nil, {0, 0}, {1, float32(math.Inf(1))}, {1, float32(math.NaN())}} {
			other := []float32{1, 2}[:len(v)]
			if got := Cosine(v, other); got != 0 {
				t.Errorf("%v as the first gave %v", v, got)
			}
			if got := Cosine(other, v); got != 0 {
				t.Errorf("%v as the second gave %v", v, got)
			}
		}
	})
}

func TestMismatchedLengthsPanicBeforeAnyKernelRuns(t *testing.T) {
	f := func(n int) []float32 { return make([]float32, n) }
	atEachLevel(t, func(t *testing.T) {
		for name, call := range map[string]func(){
			"Dot":     func() { Dot(f(2), f(3)) },
			"Dots":    func() { Dots(f(2), f(3), f(5)) },
			"Cosine":  func() { Cosine(f(2), f(4)) },
			"Cosines": func() { Cosines(f(2), f(3), f(7)) },
		} {
			if message, _ := floattest.PanicOf(call).(string); !strings.HasPrefix(message, "simd: ") {
				t.Errorf("%s was not refused", name)
			}
		}
	})
}

func TestNothingAllocates(t *testing.T) {
	atEachLevel(t, func(t *testing.T) {
		if n := testing.AllocsPerRun(5, func() {
			var out [1]float32
			x := [40]float32{1, 2}
			Dot(x[:], x[:])
			Dots(out[:], x[:], x[:])
			Cosine(x[:], x[:])
			Normalize(x[:])
		}); n != 0 {
			t.Errorf("%v allocations", n)
		}
	})
}
