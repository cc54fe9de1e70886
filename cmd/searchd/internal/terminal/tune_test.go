package terminal

import (
	"strings"
	"testing"

	"searchd/cmd/searchd/internal/tools/tune"
)

func TestThePlotPlacesPointsByRecallAndTheLogOfLatency(t *testing.T) {
	points := []tune.Point{{Effort: 0.5, Recall: 0.8, P50: 0.1}, {Effort: 1, Recall: 0.96, P50: 0.2}, {Effort: 2, Recall: 0.96, P50: 0.2}, {Recall: 1, P50: 10}}
	var out strings.Builder
	plot(&out, points, 0.9, points[2])
	for _, want := range []string{
		"1.000 │" + strings.Repeat(" ", plotColumns-1) + "d\n", "0.960 │         c\n", "0.900 │···", "0.800 │a\n", " 0.100 ", " 10.000\n",
	} {
		if !strings.Contains(out.String(), want) {
			t.Errorf("no %q in\n%s", want, &out)
		}
	}
}

func TestThePlotHoldsExtremePoints(t *testing.T) {
	for _, p := range []tune.Point{{}, {Recall: 1}, {Recall: 1, P50: 1e6}} {
		var out strings.Builder
		plot(&out, []tune.Point{p}, 1, p)
		if !strings.Contains(out.String(), "│a") {
			t.Errorf("%+v is not in\n%s", p, &out)
		}
	}
}
