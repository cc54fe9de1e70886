package kernel

import (
	"math"
	"math/bits"
	"math/rand/v2"
	"slices"
	"testing"

	"searchd/internal/testkit/floattest"
)

// withEachInt8Kernel runs test at every level, with VNNI or SDOT and without.
func withEachInt8Kernel(t *testing.T, test func(t *testing.T)) {
	atEachLevel(t, func(t *testing.T) {
		withByteDot.Store(false)
		test(t)
		if hasByteDot(Active()) {
			withByteDot.Store(true)
			t.Run(Instructions(), test)
		}
	})
}

func quantised(w []float32, out, in int) *Int8Matrix {
	return QuantiseInto(make([]byte, Int8Size(out, in)), out, in, func(dst []float32, o int) { copy(dst, w[o*in:]) })
}

func TestSpreadIsTheHadamardTransformWithTheSameBitsAtEveryLevel(t *testing.T) {
	atEachLevel(t, func(t *testing.T) {
		r := floattest.Seeded()
		for blocks := 1; blocks < 8; blocks++ {
			x := floattest.Random(r, blocks*spreadWidth)
			want, portable := make([]float64, len(x)), make([]float32, len(x))
			for i := range want {
				for j, v := range x[i/spreadWidth*spreadWidth:][:spreadWidth] {
					want[i] += float64(v) * float64(1-bits.OnesCount(uint(i&j))%2*2)
				}
			}
			got, intact := floattest.Shifted(t, portable, r.IntN(16))
			largest := spread(got, x)
			floattest.Near(t, got, want, 1e-5, blocks)
			intact()
			if largest != spreadPortable(portable, x) || largest != max(slices.Max(got), -slices.Min(got)) || !slices.Equal(got, portable) {
				t.Fatalf("%d blocks differ from the portable ones, or their largest is not %v", blocks, largest)
			}
		}
	})
}

// plainRounding returns the values that a quantised row stands for, spread but not enlarged.
func plainRounding(row []float32, most float32) []float32 {
	rounded := make([]float32, roundUp(len(row), spreadWidth))
	copy(rounded, row)
	if largest := spreadPortable(rounded, rounded); largest > 0 {
		for i, v := range rounded {
			rounded[i] = float32(math.RoundToEven(float64(v*(most/largest)))) * (largest / most) / 8
		}
	}
	return rounded
}

func checkMatMulInt8(t *testing.T, r *rand.Rand, w, values []float32, in int, then Epilogue) {
	rows, out := len(values)/in, len(w)/in
	x, _ := floattest.Shifted(t, values, r.IntN(16))
	dst, intact := floattest.Shifted(t, floattest.Random(r, rows*out), r.IntN(16))
	var bias []float32
	if r.IntN(4) > 0 {
		bias, _ = floattest.Shifted(t, floattest.Random(r, out), r.IntN(16))
	}
	var roundedX, roundedW []float32
	for row := range slices.Chunk(x, in) {
		roundedX = append(roundedX, plainRounding(row, 127)...)
	}
	for row := range slices.Chunk(w, in) {
		roundedW = append(roundedW, plainRounding(row, 63)...)
	}
	want, tolerance := exactProduct(dst, roundedX, roundedW, bias, roundUp(in, spreadWidth), then), floattest.SumTolerance(roundUp(in, spreadWidth))
	if then == GELU {
		tolerance += 3e-4
	}
	MatMulInt8(dst, x, rows, quantised(w, out, in), bias, then, new(Scratch))
	floattest.Near(t, dst, want, tolerance, rows, out, in, then)
	intact()
}

func TestMatMulInt8IsTheProductOfTheRoundedValues(t *testing.T) {
	withEachInt8Kernel(t, func(t *testing.T) {
		r := floattest.Seeded()
		check := func(rows, out, in int) {
			checkMatMulInt8(t, r, floattest.Random(r, out*in), floattest.Random(r, rows*in), in, Epilogue(r.IntN(3)))
		}
		for rows := range 14 {
			for range 30 {
				check(rows, 1+r.IntN(140), 1+r.IntN(70))
			}
		}
		for _, rows := range []int{blockRows, blockRows + 1, 2 * blockRows, 2*blockRows + 1, 3*blockRows - 1} {
			check(rows, 70, 21)
		}
		check(17, 384, 1536)
		check(17, 333, 1001)
	})
}

func TestMatMulInt8DoesNotSaturate(t *testing.T) {
	const in = 1024
	// One value at the start of a block spreads to that value in all of it.
	all := func(v float32) []float32 {
		return slices.Repeat(append([]float32{v}, make([]float32, spreadWidth-1)...), in/spreadWidth)
	}
	withEachInt8Kernel(t, func(t *testing.T) {
		rows := slices.Concat(all(1), all(-1), all(0), all(1), all(1), all(1))
		checkMatMulInt8(t, floattest.Seeded(), rows, rows, in, None)
	})
}

func TestMatMulInt8IsNearTheExactProductDespiteAnOutlier(t *testing.T) {
	const in, out = 384, 200
	r := floattest.Seeded()
	w, x, got := floattest.Random(r, out*in), floattest.Random(r, in), make([]float32, out)
	x[77] = 40
	MatMulInt8(got, x, 1, quantised(w, out, in), nil, None, new(Scratch))
	var errors, squares float64
	for o, want := range exactProduct(got, x, w, nil, in, None) {
		errors, squares = errors+math.Pow(float64(got[o])-want, 2), squares+want*want
	}
	if share := math.Sqrt(errors / squares); !(share < 0.02) {
		t.Errorf("the error is %.3f of the product", share)
	}
}

func TestMatMulInt8GivesARowTheSameBitsInAnyBatch(t *testing.T) {
	const rows, out, in = 2*blockRows + 5, 117, 51
	r := floattest.Seeded()
	m, x, bias := quantised(floattest.Random(r, out*in), out, in), floattest.Random(r, rows*in), floattest.Random(r, out)
	withEachInt8Kernel(t, func(t *testing.T) {
		var scratch Scratch
		all, one := make([]float32, rows*out), make([]float32, out)
		MatMulInt8(all, x, rows, m, bias, GELU, &scratch)
		for i := range rows {
			MatMulInt8(one, x[i*in:], 1, m, bias, GELU, &scratch)
			if !slices.Equal(one, all[i*out:][:out]) {
				t.Fatalf("row %d differs when alone", i)
			}
		}
	})
}
