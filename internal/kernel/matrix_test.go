package kernel

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

func exactGELU(x float64) float64 { return x * math.Erfc(-x/math.Sqrt2) / 2 }

func checkMatMul(t *testing.T, r *rand.Rand, rows, out, in int, then Epilogue) {
	w := random(r, out*in)
	x, _ := shifted(t, random(r, rows*in), r.IntN(16))
	dst, intact := shifted(t, random(r, rows*out), r.IntN(16))
	var bias []float32
	if r.IntN(4) > 0 {
		bias, _ = shifted(t, random(r, out), r.IntN(16))
	}
	want := make([]float64, len(dst))
	for i := range want {
		want[i] = exactDot(x[i/out*in:][:in], w[i%out*in:])
		if bias != nil {
			want[i] += float64(bias[i%out])
		}
		switch then {
		case GELU:
			want[i] = exactGELU(want[i])
		case Accumulate:
			want[i] += float64(dst[i])
		}
	}
	MatMul(dst, x, rows, Pack(w, out, in), bias, then)
	near(t, dst, want, sumTolerance(in), rows, out, in, then)
	intact()
}

func TestMatMulEqualsTheReference(t *testing.T) {
	atEachLevel(t, func(t *testing.T) {
		r := seeded()
		for then := None; then <= Accumulate; then++ {
			for rows := range 14 {
				for out := 1; out <= 130; out++ {
					checkMatMul(t, r, rows, out, 1+r.IntN(13), then)
				}
			}
			for _, shape := range [][2]int{{1152, 384}, {384, 384}, {1536, 384}, {384, 1536}, {333, 1001}} {
				checkMatMul(t, r, 17, shape[0], shape[1], then)
			}
		}
	})
}

func TestMatMulGivesARowTheSameBitsInAnyBatch(t *testing.T) {
	const rows, out, in = 23, 117, 51
	r := seeded()
	m, x, bias := Pack(random(r, out*in), out, in), random(r, rows*in), random(r, out)
	atEachLevel(t, func(t *testing.T) {
		all, one := make([]float32, rows*out), make([]float32, out)
		MatMul(all, x, rows, m, bias, GELU)
		for i := range rows {
			if MatMul(one, x[i*in:], 1, m, bias, GELU); !slices.Equal(one, all[i*out:][:out]) {
				t.Fatalf("row %d differs when alone", i)
			}
		}
	})
}
