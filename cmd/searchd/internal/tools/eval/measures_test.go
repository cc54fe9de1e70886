package eval

import (
	"fmt"
	"math"
	"strings"
	"testing"
	"time"

	"searchd/core"
)

func TestMeasuresFollowTheirDefinitions(t *testing.T) {
	g := grades{"a": 3, "b": 1, "unfound": 2, "no": 0, "bad": -1}
	ranking := []string{"bad", "b", "unjudged", "a"}
	times := []time.Duration{4e6, 1e6, 3e6, 2e6}
	for name, pair := range map[string][2]float64{
		"nDCG":              {g.ndcg(ranking, 10), (1/math.Log2(3) + 3/math.Log2(5)) / (3 + 2/math.Log2(3) + 0.5)},
		"nDCG, cut":         {g.ndcg(ranking, 2), (1 / math.Log2(3)) / (3 + 2/math.Log2(3))},
		"nDCG, no relevant": {grades{"no": 0}.ndcg(ranking, 10), 0},
		"recall":            {g.recall(ranking), 2.0 / 3},
		"reciprocal rank":   {g.reciprocalRank(ranking), 0.5},
		"nothing found":     {g.reciprocalRank(nil), 0},
		"median":            {percentile(times, 50), 2},
		"p95":               {percentile(times, 95), 4},
	} {
		if !(math.Abs(pair[0]-pair[1]) < 1e-12) {
			t.Errorf("%s: got %v, want %v", name, pair[0], pair[1])
		}
	}
}

func TestADocumentRanksOnceByItsBestSection(t *testing.T) {
	fiveSectionsEach := func(_ string, limit int) (answer core.Answer, _ error) {
		for i := range limit {
			answer.Results = append(answer.Results, core.Hit{Source: fmt.Sprint(i / 5)})
		}
		return answer, nil
	}
	documents, _, err := rank("q", fiveSectionsEach)
	if err != nil || len(documents) != depth {
		t.Fatalf("got %d documents, %v", len(documents), err)
	}
	for i, id := range documents {
		if id != fmt.Sprint(i) {
			t.Fatalf("rank %d is %s", i+1, id)
		}
	}
}

func TestARunRefusesAnIDThatWouldShiftItsColumns(t *testing.T) {
	if err := (Result{run: []ranking{{query{id: "q"}, []string{"a b"}}}}).WriteRun(new(strings.Builder)); err == nil {
		t.Error("no error")
	}
}
