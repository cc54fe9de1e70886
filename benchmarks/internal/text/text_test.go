package text

import (
	"math"
	"slices"
	"strings"
	"testing"

	"searchd/benchmarks/internal/bench"
)

func TestAgreementAllowsTiesAndNothingElse(t *testing.T) {
	ours := []answer{{ids: strings.Fields("a b c d"), scores: []float64{3, 2, 2, 1}}, {}}
	for theirs, agrees := range map[string]bool{"a b": true, "c a": true, "a d": false, "a": false, "": false} {
		_, err := agreement(anyWord, 2, ours, []answer{{ids: strings.Fields(theirs)}, {}})
		if (err == nil) != agrees {
			t.Errorf("%q: got %v", theirs, err)
		}
	}
	if _, err := agreement(phrase, maxHits, ours, []answer{{ids: strings.Fields("a b c d e")}, {}}); err == nil {
		t.Error("a phrase with a match of its own agreed")
	}
	if _, err := agreement(anyWord, 2, []answer{{}}, []answer{{}}); err == nil {
		t.Error("sides that found nothing agreed")
	}
}

func TestARowIsAgainstTheFasterPeerByEachFigure(t *testing.T) {
	r := race{names: []string{"searchd", "Tantivy", "Lucene"}}
	row := r.againstTheFaster([]*querySet{
		{micros: []bench.Latencies{{{1, 1}}, {{4, 4}}, {{3, 3}}}},
		{micros: []bench.Latencies{{{4}}, {{4}}, {{30}}}},
	}, searchdSide)
	if row.Ratio != 3 || math.Abs(row.RatioOfMeans-2) > 1e-9 || !strings.HasPrefix(row.Note, "Lucene") {
		t.Errorf("got %+v", row)
	}
}

func TestStopWordsAreDroppedUnlessTheyAreAllThereIs(t *testing.T) {
	got, err := dropStopWords([]string{"the doe does run", "the who", "the who"})
	if want := []string{"doe run", "the who", "the who"}; err != nil || !slices.Equal(got, want) {
		t.Errorf("got %q, %v", got, err)
	}
}
