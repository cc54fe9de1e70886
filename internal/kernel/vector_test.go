package kernel

import (
	"math"
	"slices"
	"testing"
)

func exactDot(a, b []float32) (sum float64) {
	for i := range a {
		sum += float64(a[i]) * float64(b[i])
	}
	return sum
}

// sumTolerance allows for rounding in a float32 sum of n terms below 1.
func sumTolerance(n int) float64 { return 1e-6 + 5e-8*float64(n) }

func TestDotAndAddEqualTheReference(t *testing.T) {
	atEachLevel(t, func(t *testing.T) {
		r := seeded()
		everyLengthAndOffset(0, func(n, offset int) {
			a, intact := shifted(t, random(r, n), offset)
			b, _ := shifted(t, random(r, n), r.IntN(16))
			near(t, []float32{Dot(a, b)}, []float64{exactDot(a, b)}, sumTolerance(n), "Dot", n, offset)
			want := make([]float64, n)
			for i := range want {
				want[i] = float64(a[i] + b[i])
			}
			Add(a, b)
			near(t, a, want, 0, "Add", n, offset)
			intact()
		})
	})
}

func TestDotsGivesARowTheSameBitsWhereverItLies(t *testing.T) {
	atEachLevel(t, func(t *testing.T) {
		r := seeded()
		check := func(dims, count, offset int) {
			query, _ := shifted(t, random(r, dims), r.IntN(16))
			rows, _ := shifted(t, random(r, count*dims), offset)
			out, intact := shifted(t, random(r, count), r.IntN(16))
			Dots(out, query, rows)
			intact()
			for i := range out {
				row, alone := slices.Clone(rows[i*dims:][:dims]), []float32{9}
				near(t, out[i:], []float64{exactDot(query, row)}, sumTolerance(dims), dims, count, offset, i)
				if Dots(alone, slices.Clone(query), row); alone[0] != out[i] {
					t.Fatalf("%d dimensions: row %d of %d scores %v, but %v alone", dims, i, count, out[i], alone[0])
				}
			}
		}
		everyLengthAndOffset(0, func(dims, offset int) { check(dims, (dims+offset)%27, offset) })
		check(384, 5003, 1) // several calls of the kernel
	})
}

func TestNormalizeEqualsTheReferenceAndThenChangesNothing(t *testing.T) {
	atEachLevel(t, func(t *testing.T) {
		r := seeded()
		everyLengthAndOffset(1, func(n, offset int) {
			v, intact := shifted(t, random(r, n), offset)
			size := []float32{1, 1e-3, math.MaxFloat32, 1e-25, 1e-40}[r.IntN(5)]
			for i := range v {
				v[i] *= size
			}
			want, length := make([]float64, n), math.Sqrt(exactDot(v, v))
			for i := range v {
				want[i] = float64(v[i]) / length
			}
			if !Normalize(v) {
				t.Fatalf("%d values of size %v count as zero", n, size)
			}
			near(t, v, want, 6e-8, n, offset, size)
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
