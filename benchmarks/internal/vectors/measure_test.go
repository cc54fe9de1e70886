package vectors

import "testing"

func TestLowestFindsTheCheapestSettingThatIsEnough(t *testing.T) {
	const least, most = 10, 1000
	for needed := 1; needed <= most+1; needed++ {
		got, err := lowest(least, most, func(setting int) (float64, error) {
			if setting < least || setting > most {
				t.Fatalf("tried %d", setting)
			}
			if setting >= needed {
				return TargetRecall, nil
			}
			return TargetRecall - 0.001, nil
		})
		want := max(needed, least)
		if needed > most {
			want = 0
		}
		if err != nil || got < want || got > want+want/49 {
			t.Fatalf("where %d is needed: got %d, %v", needed, got, err)
		}
	}
}

func TestRecallCountsTiesButNotRepeatsOrGaps(t *testing.T) {
	s := &Set{
		Count: 12, Dimensions: 1, Queries: 1, queries: []float32{1},
		base:  []float32{10, 9, 8, 7, 6, 5, 4, 3, 2, 1, 1, 0.99},
		truth: []uint32{0, 1, 2, 3, 4, 5, 6, 7, 8, 9},
	}
	for last, want := range map[int]float64{9: 1, 10: 1, 11: 0.9, 0: 0.9, -1: 0.9, 12: 0.9} {
		if got := s.Recall([]int{0, 1, 2, 3, 4, 5, 6, 7, 8, last}); got != want {
			t.Errorf("with row %d last: recall %v, want %v", last, got, want)
		}
	}
}
