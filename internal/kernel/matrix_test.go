package kernel

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"searchd/internal/testkit/floattest"
)

func exactGELU(x float64) float64 { return x * math.Erfc(-x/math.Sqrt2) / 2 }

func exactProduct(dst, x, w, bias []float32, in int, then Epilogue) []float64 {
	out := len(w) / in
	want := make([]float64, len(dst))
	for i := range want {
		want[i] = floattest.ExactDot(x[i/out*in:][:in], w[i%out*in:])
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
	return want
}

func checkMatMul(t *testing.T, r *rand.Rand, rows, out, in int, then Epilogue) {
	w := floattest.Random(r, out*in)
	x, _ := floattest.Shifted(t, floattest.Random(r, rows*in), r.IntN(16))
	dst, intact := floattest.Shifted(t, floattest.Random(r, rows*out), r.IntN(16))
	var bias []float32
	if r.IntN(4) > 0 {
		bias, _ = floattest.Shifted(t, floattest.Random(r, out), r.IntN(16))
	}
	want := exactProduct(dst, x, w, bias, in, then)
	MatMul(dst, x, rows, Pack(w, out, in), bias, then)
	floattest.Near(t, dst, want, floattest.SumTolerance(in), rows, out, in, then)
	intact()
}

func TestMatMulEqualsTheReference(t *testing.T) {
	atEachLevel(t, func(t *testing.T) {
		r := floattest.Seeded()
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
	r := floattest.Seeded()
	m, x, bias := Pack(floattest.Random(r, out*in), out, in), floattest.Random(r, rows*in), floattest.Random(r, out)
	atEachLevel(t, func(t *testing.T) {
		all, one := make([]float32, rows*out), make([]float32, out)
		MatMul(all, x, rows, m, bias, GELU)
		for i := range rows {
			MatMul(one, x[i*in:], 1, m, bias, GELU)
			if !slices.Equal(one, all[i*out:][:out]) {
				t.Fatalf("row %d differs when alone", i)
			}
		}
	})
}
