package kernel

import (
	"math"
	"slices"
	"testing"

	"searchd/internal/testkit/floattest"
)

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
		for keys := 1; keys < 130; keys++ {
			x, intact := floattest.Shifted(t, floattest.Random(r, keys*panelWidth), r.IntN(16))
			size, centre := []float32{1, 30, 1e4, 1e30}[r.IntN(4)], float32(r.IntN(3)-1)*2000
			var want [panelWidth][]float64
			for i := range x {
				x[i] = x[i]*size + centre
				want[i%panelWidth] = append(want[i%panelWidth], float64(x[i]))
			}
			var inverses lanes
			softmax(x, nil, &inverses)
			for lane, inverse := range inverses {
				got := make([]float32, keys)
				for k := range got {
					got[k] = x[k*panelWidth+lane] * inverse
				}
				exactSoftmax(want[lane])
				floattest.Near(t, got, want[lane], 5e-7, keys, size, centre)
			}
			intact()
		}
	})
}

func exactAttention(qkv []float32, tokens, heads, size int, relative Relative) []float64 {
	width, span := heads*size, len(relative.Bias)/heads/2
	want, weights := make([]float64, tokens*width), make([]float64, tokens)
	for head := range heads {
		part := func(token, which int) []float32 { return qkv[(3*token+which)*width+head*size:][:size] }
		for i := range tokens {
			for j := range weights {
				weights[j] = floattest.ExactDot(part(i, 0), part(j, 1)) / math.Sqrt(float64(size))
				if relative.Bias != nil {
					weights[j] += float64(relative.Bias[head*(2*span+1)+span+min(max(j-i, -span), span)])
				}
				if relative.Reach > 0 && max(i-j, j-i) > relative.Reach {
					weights[j] = math.Inf(-1)
				}
			}
			exactSoftmax(weights)
			for j, weight := range weights {
				for d, v := range part(j, 2) {
					want[i*width+head*size+d] += weight * float64(v)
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
			var relative Relative
			if r.IntN(2) == 0 {
				relative.Reach = 1 + r.IntN(40)
			}
			if r.IntN(2) == 0 {
				relative.Bias = floattest.Random(r, heads*(2*r.IntN(30)+1))
			}
			dst, intact := floattest.Shifted(t, floattest.Random(r, tokens*heads*size), r.IntN(16))
			Attention(dst, qkv, tokens, heads, size, relative, &scratch)
			floattest.Near(t, dst, exactAttention(qkv, tokens, heads, size, relative), 2e-5, tokens, heads, size, relative.Reach, len(relative.Bias))
			intact()
		}
		// What an earlier sequence left in the scratch must not matter.
		Attention(make([]float32, 512*64), slices.Repeat([]float32{float32(math.NaN())}, 512*3*64), 512, 1, 64, Relative{}, &scratch)
		for n := range 70 {
			check(n, 2, 32)
			check(n, 1, 64)
			check(1+r.IntN(40), 3, n+1)
		}
		check(511, 2, 32)
		check(512, 1, 64)
	})
}

func TestRotateTurnsQueriesAndKeysByTheirPosition(t *testing.T) {
	atEachLevel(t, func(t *testing.T) {
		r := floattest.Seeded()
		var rotary Rotary
		for range 200 {
			tokens, heads, half, base := r.IntN(20), 1+r.IntN(3), []int{1, 7, 16, 16, 16, 41}[r.IntN(6)], []float64{1e4, 1e4, 8e4}[r.IntN(3)]
			width := heads * 2 * half
			qkv, intact := floattest.Shifted(t, floattest.Random(r, tokens*3*width), r.IntN(16))
			want := make([]float64, len(qkv))
			for i, v := range qkv {
				position, column := i/(3*width), i%(3*width)
				sin, cos := math.Sincos(float64(position) / math.Pow(base, float64(column%half)/float64(half)))
				switch {
				case column >= 2*width:
					want[i] = float64(v)
				case column%(2*half) < half:
					want[i] = float64(v)*cos - float64(qkv[i+half])*sin
				default:
					want[i] = float64(v)*cos + float64(qkv[i-half])*sin
				}
			}
			rotary.Rotate(qkv, tokens, heads, 2*half, float32(base))
			floattest.Near(t, qkv, want, 1e-5, tokens, heads, half, base)
			intact()
		}
	})
}
