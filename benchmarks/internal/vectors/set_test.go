package vectors

import "testing"

func TestRecallCountsTiesButNotRepeatsOrGaps(t *testing.T) {
	s := &Set{
		Count: 12, Dimensions: 1, Queries: 1, queries: []float32{1},
		base:  []float32{10, 9, 8, 7, 6, 5, 4, 3, 2, 1, 1, 0.99},
		truth: []uint32{0, 1, 2, 3, 4, 5, 6, 7, 8, 9},
	}
	for last, want := range map[int]float64{9: 1, 10: 1, 11: 0.9, 0: 0.9, -1: 0.9, 12: 0.9} {
		if got := s.Recall([]int{0, 1, 2, 3, 4, 5, 6, 7, 8, last}, Unfiltered); got != want {
			t.Errorf("with row %d last: recall %v, want %v", last, got, want)
		}
	}
}

func TestRecallLeavesOutRowsThatFailTheFilter(t *testing.T) {
	s := &Set{Count: 101, Dimensions: 1, Queries: 1, queries: []float32{1}, base: make([]float32, 101), truth: make([]uint32, 2*Top)}
	for last, want := range map[int]float64{99: 1, 100: 0.9} {
		if got := s.Recall([]int{0, 1, 2, 3, 4, 5, 6, 7, 8, last}, 100); got != want {
			t.Errorf("with row %d last: recall %v, want %v", last, got, want)
		}
	}
}
