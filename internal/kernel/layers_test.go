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

func exactSoftmax(x []float64) {
	top, sum := slices.Max(x), 0.0
	for i := range x {
		x[i] = math.Exp(x[i] - top)
		sum += x[i]
	}
	for i := range x {
		x[i] /= sum
	}
}

func TestSoftmaxEqualsTheReferenceForScoresOfAnySize(t *testing.T) {
	atEachLevel(t, func(t *testing.T) {
		r := floattest.Seeded()
		floattest.EveryLengthAndOffset(1, func(n, offset int) {
			x, intact := floattest.Shifted(t, floattest.Random(r, n), offset)
			size, centre := []float32{1, 30, 1e4, 1e30}[r.IntN(4)], float32(r.IntN(3)-1)*2000
			want := make([]float64, n)
			for i := range x {
				x[i] = x[i]*size + centre
				want[i] = float64(x[i]) / 4
			}
			exactSoftmax(want)
			softmax(x, 0.25)
			floattest.Near(t, x, want, 5e-7, n, offset, size, centre)
			intact()
		})
	})
}

func exactAttention(qkv []float32, tokens, heads, size int) []float64 {
	width := heads * size
	want, weights := make([]float64, tokens*width), make([]float64, tokens)
	for head := 0; head < width; head += size {
		part := func(token, which int) []float32 { return qkv[(3*token+which)*width+head:][:size] }
		for i := range tokens {
			for j := range weights {
				weights[j] = floattest.ExactDot(part(i, 0), part(j, 1)) / math.Sqrt(float64(size))
			}
			exactSoftmax(weights)
			for j, weight := range weights {
				for d, v := range part(j, 2) {
					want[i*width+head+d] += weight * float64(v)
				}
			}
		}
	}
	return want
}

func TestAttentionEqualsTheReference(t *testing.T) {
	atEachLevel(t, func(t *testing.T) {
		r := floattest.Seeded()
		var scratch Scratch
		check := func(tokens, heads, size int) {
			qkv, _ := floattest.Shifted(t, floattest.Random(r, tokens*3*heads*size), r.IntN(16))
			for i := range qkv {
				qkv[i] *= 3
			}
			dst, intact := floattest.Shifted(t, floattest.Random(r, tokens*heads*size), r.IntN(16))
			Attention(dst, qkv, tokens, heads, size, &scratch)
			floattest.Near(t, dst, exactAttention(qkv, tokens, heads, size), 2e-5, tokens, heads, size)
			intact()
		}
		// What an earlier sequence left in the scratch must not matter.
		Attention(make([]float32, 512*64), slices.Repeat([]float32{float32(math.NaN())}, 512*3*64), 512, 1, 64, &scratch)
		for n := range 70 {
			check(n, 2, 32)
			check(n, 1, 64)
			check(1+r.IntN(40), 3, n+1)
		}
		check(511, 2, 32)
		check(512, 1, 64)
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
