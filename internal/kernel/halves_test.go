package kernel

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/x448/float16"
)

func TestEveryHalfWidensExactly(t *testing.T) {
	halves := make([]uint16, 1<<16+7)
	for i := range halves {
		halves[i] = uint16(i)
	}
	atEachLevel(t, func(t *testing.T) {
		got := make([]float32, len(halves))
		WidenHalves(got, halves)
		for i, half := range halves {
			want := float16.Frombits(half)
			if got[i] != want.Float32() && (!want.IsNaN() || !math.IsNaN(float64(got[i]))) {
				t.Fatalf("%#04x gave %v, want %v", half, got[i], want)
			}
		}
	})
}

func TestDotsOfHalvesEqualThePlainProductsAtEveryLengthAndAlignment(t *testing.T) {
	atEachLevel(t, func(t *testing.T) {
		random := rand.New(rand.NewPCG(1, 2))
		values := func(n int) []float32 {
			v := make([]float32, n+1)[random.IntN(2):][:n]
			for i := range v {
				v[i] = float32(random.NormFloat64())
			}
			return v
		}
		for dims := range 200 {
			count := random.IntN(5)
			query, rows := values(dims), make([]uint16, count*dims+3)[random.IntN(4):][:count*dims]
			NarrowToHalves(rows, values(count*dims))
			got := values(count)
			DotsOfHalves(got, query, rows)
			for i := range count {
				row := rows[i*dims:][:dims]
				var want float64
				for j, half := range row {
					want += float64(query[j]) * float64(float16.Frombits(half).Float32())
				}
				if math.Abs(float64(got[i])-want) > 1e-4 {
					t.Fatalf("row %d of %d dimensions gave %v, want %v", i, dims, got[i], want)
				}
				var alone [1]float32
				DotsOfHalves(alone[:], query, row)
				if alone[0] != got[i] {
					t.Fatalf("row %d of %d dimensions gave %v among others, and %v alone", i, dims, got[i], alone[0])
				}
			}
		}
	})
}
