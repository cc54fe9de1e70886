package kernel

import (
	"math"
	"slices"
	"testing"

	"searchd/internal/testkit/floattest"
)

func TestGELUIsTheErfForm(t *testing.T) {
	values := []float32{0, 1e-30, -1e-30, 100, -100, math.MaxFloat32, -math.MaxFloat32}
	for x := -9.0; x < 9; x += 1e-4 {
		values = append(values, float32(x))
	}
	atEachLevel(t, func(t *testing.T) {
		check := func(values []float32, offset int) {
			x, intact := floattest.Shifted(t, values, offset)
			want := make([]float64, len(x))
			for i := range x {
				want[i] = exactGELU(float64(x[i]))
			}
			gelu(x)
			floattest.Near(t, x, want, 2e-7, len(x), offset)
			intact()
		}
		check(values, 0)
		r := floattest.Seeded()
		floattest.EveryLengthAndOffset(0, func(n, offset int) { check(floattest.Random(r, n), offset) })
	})
}

func TestGatedGELUMultipliesTheGELUOfOneHalfByTheOther(t *testing.T) {
	atEachLevel(t, func(t *testing.T) {
		r := floattest.Seeded()
		for rough, tolerance := range map[bool]float64{false: 1e-6, true: 3e-4} {
			floattest.EveryLengthAndOffset(1, func(n, offset int) {
				x := floattest.Random(r, 4*n)
				dst, intact := floattest.Shifted(t, make([]float32, 2*n), offset)
				var want []float64
				for row := range slices.Chunk(x, 2*n) {
					for i := range n {
						row[i] *= 6
						want = append(want, exactGELU(float64(row[i]))*float64(row[n+i]))
					}
				}
				GatedGELU(dst, x, n, rough)
				floattest.Near(t, dst, want, tolerance, n, offset, rough)
				intact()
			})
		}
	})
}

func TestLayerNormEqualsTheReference(t *testing.T) {
	atEachLevel(t, func(t *testing.T) {
		r := floattest.Seeded()
		floattest.EveryLengthAndOffset(1, func(n, offset int) {
			const eps = 1e-2
			gain, _ := floattest.Shifted(t, floattest.Random(r, n), r.IntN(16))
			bias, _ := floattest.Shifted(t, floattest.Random(r, n), r.IntN(16))
			x, intact := floattest.Shifted(t, floattest.Random(r, 2*n), offset)
			var want []float64
			for row := range slices.Chunk(x, n) {
				var mean float64
				for i := range row {
					row[i] += 3
					mean += float64(row[i]) / float64(n)
				}
				deviation := math.Sqrt(floattest.ExactDot(row, row)/float64(n) - mean*mean + eps)
				for i, v := range row {
					want = append(want, (float64(v)-mean)/deviation*float64(gain[i])+float64(bias[i]))
				}
			}
			LayerNorm(x, gain, bias, eps)
			floattest.Near(t, x, want, 1e-5, n, offset)
			intact()
		})
	})
}

func TestAddEqualsTheReference(t *testing.T) {
	atEachLevel(t, func(t *testing.T) {
		r := floattest.Seeded()
		floattest.EveryLengthAndOffset(0, func(n, offset int) {
			a, intact := floattest.Shifted(t, floattest.Random(r, n), offset)
			b, _ := floattest.Shifted(t, floattest.Random(r, n), r.IntN(16))
			want := make([]float64, n)
			for i := range want {
				want[i] = float64(a[i] + b[i])
			}
			Add(a, b)
			floattest.Near(t, a, want, 0, "Add", n, offset)
			intact()
		})
	})
}
