package packed

import (
	"errors"
	"math/rand/v2"
	"slices"
	"testing"

	"searchd/core/internal/corrupt"
)

func TestColumnsGiveBackTheirValues(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	for range 2000 {
		values := make([]uint64, r.IntN(300))
		spread, step := uint64(1)<<r.IntN(54), r.Uint64N(1000)*r.Uint64N(2)
		for i := range values {
			values[i] = r.Uint64N(spread) + uint64(i)*step
		}
		reader := Reader(append(AppendColumn(nil, values), 7))
		c := reader.Column()
		got := make([]uint64, c.Len())
		for i := range got {
			got[i] = c.At(i)
		}
		if !slices.Equal(got, values) || reader.Byte() != 7 {
			t.Fatalf("got %v, want %v", got, values)
		}
	}
}

func TestAColumnThatCountsUpTakesNoBits(t *testing.T) {
	values := make([]uint32, 10000)
	for i := range values {
		values[i] = uint32(5 + 3*i)
	}
	if size := len(AppendColumn(nil, values)); size > 16 {
		t.Errorf("it takes %d bytes", size)
	}
}

func FuzzStrings(f *testing.F) {
	f.Add(AppendString(AppendColumn(nil, []uint32{0, 0, 1, 3}), "abc"))
	f.Fuzz(func(t *testing.T, data []byte) {
		err := corrupt.Guard(func() error {
			r := Reader(data)
			s := r.Strings()
			for i := range min(s.Len(), 100) {
				if len(s.At(i)) > len(data) {
					t.Fatal("a string is longer than the input")
				}
			}
			s.Search("b")
			return nil
		})
		if err != nil && !errors.Is(err, corrupt.Err) {
			t.Fatal(err)
		}
	})
}
