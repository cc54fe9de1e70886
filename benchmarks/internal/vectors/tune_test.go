package vectors

import (
	"math"
	"testing"
)

// needing stands for a variant that reaches its goal from one setting on, and costs its setting.
func needing(needed int) func(setting int) (Tuning, error) {
	return func(setting int) (Tuning, error) {
		got := Tuning{Goal: Usual, Setting: setting, Recall: Usual.Recall, Cost: float64(setting)}
		if setting < needed {
			got.Recall -= 0.001
		}
		return got, nil
	}
}

func TestTheLowestSettingIsFoundFromAnyStart(t *testing.T) {
	const least, most = 10, 1000
	for _, first := range []int{least, 137, most} {
		search := settingSearch{least: least, most: most, first: first, step: 1.15, tolerance: 0.02, ceiling: math.Inf(1)}
		for needed := 1; needed <= most; needed++ {
			got, _ := search.run(needing(needed))
			if want := max(needed, least); got.Setting < want || got.Setting > min(most, want+want/49) {
				t.Fatalf("from %d, where %d is needed: got %d", first, needed, got.Setting)
			}
		}
		if got, _ := search.run(needing(most + 1)); got.reached() {
			t.Errorf("from %d, %d is enough where no setting is", first, got.Setting)
		}
	}
}

func TestASearchGivesUpOnlyAboveItsCeiling(t *testing.T) {
	for ceiling, want := range map[float64]bool{39: false, 40: true} {
		search := settingSearch{least: 10, most: 1000, first: 10, step: 2, ceiling: ceiling}
		if got, _ := search.run(needing(41)); got.reached() != want {
			t.Errorf("under a ceiling of %g: got %+v", ceiling, got)
		}
	}
}
