package kernel

import (
	"math"
	"slices"
	"testing"

	"searchd/internal/testkit/floattest"
)

func TestScanCodesEqualsThePlainProductUpToTheQuerysRounding(t *testing.T) {
	const batches, margin, shift = 3, 0.25, -2
	r := floattest.Seeded()
	for _, width := range []int{16, 64, 384, 2048, 4096, 8192} {
		// An even query makes the largest sums, with the code that has its signs.
		for _, query := range [][]float32{floattest.Random(r, width), slices.Repeat([]float32{1}, width)} {
			var table CodeTable
			table.Set(query)
			unit := float64(table.step / 2)
			size := BatchSize(width)
			data, want := make([]byte, batches*size), make([]float64, batches*BatchSlots)
			for i := range want {
				code, product := make([]byte, width/8), 0.0
				for d, x := range query {
					rounded := unit * math.Copysign(float64(int32(float32(math.Abs(float64(x)))*(2/table.step)+0.5)), float64(x))
					if math.Abs(rounded-float64(x)) > 0.501*unit || unit > 0.14 {
						t.Fatalf("width %d: %v is rounded to %v", width, x, rounded)
					}
					if i > 1 && r.IntN(2) == 0 || i == 1 {
						code[d/8] |= 1 << (d % 8)
						rounded = -rounded
					}
					product += rounded
				}
				scale, offset := r.Float32(), r.Float32()
				batch := Batch(data[i/BatchSlots*size:][:size])
				batch.Set(i%BatchSlots, code, scale, offset, uint32(i))
				if batch.Row(i%BatchSlots) != uint32(i) {
					t.Fatalf("slot %d lost its row", i)
				}
				want[i] = float64(scale)*(product+margin) + float64(offset) + shift
			}
			atEachLevel(t, func(t *testing.T) {
				values, intact := floattest.Shifted(t, make([]float32, len(want)), 1)
				peaks, alsoIntact := floattest.Shifted(t, make([]float32, batches), 3)
				ScanCodes(values, peaks, data, nil, &table, margin, shift)
				intact()
				alsoIntact()
				floattest.Near(t, values, want, 2e-3, "width", width)
				for i, peak := range peaks {
					if highest := slices.Max(values[i*BatchSlots:][:BatchSlots]); peak != highest {
						t.Fatalf("width %d: peak %v, want %v", width, peak, highest)
					}
				}
			})
		}
	}
}

func TestReachingMarksExactlyTheValuesThatAreHighEnough(t *testing.T) {
	r := floattest.Seeded()
	for batches := range 5 {
		values := floattest.Random(r, (batches+1)*BatchSlots)
		values[3], values[20] = float32(math.Inf(-1)), float32(math.NaN())
		for _, least := range []float32{values[0], values[31], 0, -math.MaxFloat32, float32(math.Inf(1))} {
			want := make([]uint32, batches+1)
			for i, value := range values[:batches*BatchSlots] {
				if value >= least {
					want[i/BatchSlots] |= 1 << (i % BatchSlots)
				}
			}
			want[batches] = math.MaxUint32 // It lies past the end.
			atEachLevel(t, func(t *testing.T) {
				got := slices.Repeat([]uint32{math.MaxUint32}, batches+1)
				Reaching(got[:batches], values, least)
				if !slices.Equal(got, want) {
					t.Fatalf("from %v: masks %x, want %x", least, got, want)
				}
			})
		}
	}
}

func BenchmarkScanCodes(b *testing.B) {
	const width, batches = 384, 64
	var table CodeTable
	table.Set(floattest.Random(floattest.Seeded(), width))
	data, values, peaks := make([]byte, batches*BatchSize(width)), make([]float32, batches*BatchSlots), make([]float32, batches)
	for b.Loop() {
		ScanCodes(values, peaks, data, nil, &table, 0, 0)
	}
	b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*len(values)), "ns/vector")
}
