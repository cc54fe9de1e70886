package kernel

import (
	"math"
	"slices"
	"testing"

	"searchd/internal/testkit/floattest"
)

func TestRoundedVectorsBoundEveryProductClosely(t *testing.T) {
	r := floattest.Seeded()
	dot := func(a, b []float32) (sum float64) {
		for i := range a {
			sum += float64(a[i]) * float64(b[i])
		}
		return sum
	}
	for _, dimensions := range []int{1, 7, 64, 100, 384} {
		// After the random ones come those that spreading leaves most and least even.
		const random = 70
		vectors := make([][]float32, random, random+2)
		for i := range vectors {
			vectors[i] = floattest.Random(r, dimensions)
		}
		vectors = append(vectors, slices.Repeat([]float32{1}, dimensions), append(make([]float32, dimensions-1), -1))
		for _, v := range vectors {
			length := float32(math.Sqrt(dot(v, v)))
			for i := range v {
				v[i] /= length
			}
		}
		atEachLevel(t, func(t *testing.T) {
			rounded := Round(len(vectors), dimensions, func(i int) []float32 { return vectors[i] })
			bounds := make([]float32, len(vectors))
			for q, query := range vectors[random-8:] {
				slack := rounded.Bounds(bounds, query, new(Scratch))
				for i, v := range vectors {
					above := float64(bounds[i]+slack) - dot(query, v)
					if above < -1e-6 || above > 0.08 && i < random && q < 8 {
						t.Fatalf("%d dimensions: the bound of vector %d for query %d is %v above its product", dimensions, i, q, above)
					}
				}
			}
		})
	}
}
