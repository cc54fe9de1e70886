package ivf

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"

	"searchd/core/internal/packed"
	"searchd/internal/kernel"
	"searchd/simd"
)

func units(rows, dimensions int) Vectors {
	r, all := rand.New(rand.NewPCG(1, 1)), make([]float32, rows*dimensions)
	for v := range slices.Chunk(all, dimensions) {
		for i := range v {
			v[i] = float32(r.NormFloat64()) + 1
		}
		simd.Normalize(v)
	}
	return Vectors{Rows: rows, Dimensions: dimensions, At: func(row uint32) []float32 { return all[int(row)*dimensions:][:dimensions] }}
}

func TestRotationKeepsProductsAndSpreadsAnAxis(t *testing.T) {
	for _, dimensions := range []int{1, 63, 384, 1000, MaxDimensions} {
		var a, b Rotator
		v := units(2, dimensions)
		if got, want := simd.Dot(a.Rotate(v.At(0)), b.Rotate(v.At(1))), simd.Dot(v.At(0), v.At(1)); math.Abs(float64(got-want)) > 1e-5 {
			t.Errorf("%d dimensions: the product %v became %v", dimensions, want, got)
		}
		axis := make([]float32, dimensions)
		axis[dimensions-1] = 1
		var along float64
		for _, x := range a.Rotate(axis) {
			along += math.Abs(float64(x)) / math.Sqrt(float64(widthOf(dimensions)))
		}
		if math.Abs(along-math.Sqrt(2/math.Pi)) > 0.08 {
			t.Errorf("%d dimensions: an axis has the cosine %v with its signs", dimensions, along)
		}
	}
}

// Stored codes are read with the rotation that they were made with.
func TestRotationNeverChanges(t *testing.T) {
	var e encoder
	e.code, e.signs = make([]byte, 8), make([]float32, 64)
	e.takeSigns(e.Rotate([]float32{1, math.E, math.Pi, math.Phi}))
	if got, want := packed.As[uint64](e.code)[0], uint64(0x83776a89e1a2cdc2); got != want {
		t.Errorf("the code is %#x, want %#x", got, want)
	}
}

func TestEstimatesAreUnbiasedAndHaveTheStatedDeviation(t *testing.T) {
	for _, dimensions := range []int{100, 384} {
		v := units(2001, dimensions)
		v.Rows--
		data, err := Build(t.Context(), v, 1, nil)
		if err != nil {
			t.Fatal(err)
		}
		x, query := Read(data.Front, data.Back, dimensions), v.At(2000)
		var table kernel.CodeTable
		table.Set(new(Rotator).Rotate(query))
		cosine := simd.Dot(query, x.Direction(0))
		var sum, squares float64
		for batch := range slices.Chunk(data.Lists, x.BatchSize()) {
			var values [kernel.BatchSlots]float32
			kernel.ScanCodes(values[:], make([]float32, 1), batch, nil, &table, 0, cosine*x.Length(0))
			for slot, value := range values {
				if row := Row(batch, slot); int(row) < v.Rows {
					z := float64((value - simd.Dot(query, v.At(row))) / kernel.Batch(batch).Scale(slot) / Deviation(&table, cosine, x.Length(0)))
					sum, squares = sum+z, squares+z*z
				}
			}
		}
		if mean, deviation := sum/2000, math.Sqrt(squares/2000); math.Abs(mean) > 0.1 || math.Abs(deviation-1) > 0.1 {
			t.Errorf("%d dimensions: errors have the mean %v and the deviation %v", dimensions, mean, deviation)
		}
	}
}

func TestBuildGivesTheSameBytesOnAnyWorkersAndStopsWhenCancelled(t *testing.T) {
	v := units(flatRows+1, 8)
	one, _ := Build(t.Context(), v, 1, nil)
	two, err := Build(t.Context(), v, 2, nil)
	if err != nil || !reflect.DeepEqual(one, two) {
		t.Errorf("the indexes differ, with error %v", err)
	}
	for _, tasks := range []int{1, 20, 200} {
		ctx, cancel := context.WithCancel(t.Context())
		_, err := Build(ctx, v, 1, func() {
			tasks--
			if tasks == 0 {
				cancel()
			}
		})
		cancel()
		if !errors.Is(err, context.Canceled) {
			t.Errorf("got %v", err)
		}
	}
}
