package tune

import (
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"searchd/cmd/searchd/internal/ops"
	"searchd/core"
	"searchd/core/storage/dir"
	"searchd/internal/kernel"
	"searchd/internal/limits"
	"searchd/internal/testkit/check"
)

// filled has sources of two sections, each with one random vector.
func filled(t *testing.T, sources int) Target {
	store := check.Must(dir.Open(t.TempDir()))
	engine := check.Must(core.Open(context.Background(), store, core.Options{}))
	t.Cleanup(func() { check.Must(0, errors.Join(engine.Close(), store.Close())) })
	target := Target{Service: &ops.Local{Engine: engine}, Scope: "s", Space: &core.Space{Model: "m", Dimensions: 3}}
	random := seeded()
	section := func(id string) core.Section {
		return core.Section{ID: id, Chunks: []core.Chunk{{Text: fmt.Sprint(random.Int()), Vector: core.Vector{random.Float32(), random.Float32(), random.Float32()}}}}
	}
	var upserts []core.Op
	for i := range sources {
		upserts = append(upserts, core.Op{Upsert: &core.Upsert{Source: fmt.Sprintf("%04d", i), Space: target.Space, Sections: []core.Section{section("a"), section("b")}}})
	}
	for batch := range slices.Chunk(upserts, 100) {
		check.Must(ops.Batch.Call(t.Context(), target.Service, "s", core.Batch{Ops: batch}))
	}
	return target
}

// lossy drops the best hit but one below an effort of 2.
type lossy struct{ ops.Service }

func (l lossy) Do(ctx context.Context, c ops.Call) error {
	q, answer, ok := ops.Search.Match(c)
	if !ok || q.Exact || q.Effort >= 2 {
		return l.Service.Do(ctx, c)
	}
	q.Limit++
	err := l.Service.Do(ctx, c)
	answer.Results = slices.Delete(answer.Results, 1, 2)
	return err
}

func TestRecallIsMeasuredAgainstAnExactSearchWithoutTheQuerysOwnSection(t *testing.T) {
	target := filled(t, 20)
	target.Service = lossy{target.Service}
	curve := check.Must(target.Measure(t.Context(), check.Must(SampleQueries(t.Context(), target.Service, "s", 40))))
	for _, p := range curve.Points {
		if want := map[bool]float64{true: 1, false: 0.9}[p.Effort >= 2]; math.Abs(p.Recall-want) > 1e-9 {
			t.Errorf("got %+v, want a recall of %v", p, want)
		}
	}
	if choice := curve.Choose(0.95); choice.Effort != 2 || choice.Verdict != Reached || curve.Queries != 40 {
		t.Errorf("got %+v from %d queries", choice, curve.Queries)
	}
}

func TestAStoredVectorFindsItsSourcesOtherSectionButNotItsOwn(t *testing.T) {
	target := filled(t, 1)
	queries := check.Must(SampleQueries(t.Context(), target.Service, "s", 2))
	for _, q := range queries {
		if hits := check.Must(target.search(t.Context(), q, core.Query{})).hits; len(hits) != 1 || hits[0].Section == q.section {
			t.Errorf("section %s found %+v", q.section, hits)
		}
	}
	if len(queries) != 2 {
		t.Errorf("got %d queries", len(queries))
	}
}

func TestASampleSpansEveryPageOfSources(t *testing.T) {
	queries := check.Must(SampleQueries(t.Context(), filled(t, 1200).Service, "s", 2400))
	late, distinct := 0, map[string]bool{}
	for _, q := range queries {
		distinct[q.source+q.section] = true
		if q.source >= "1000" {
			late++
		}
	}
	if len(distinct) != maxQueries || late != maxQueries/6 {
		t.Errorf("got %d distinct queries, %d of them from the last sixth", len(distinct), late)
	}
}

func TestAHitThatTiesWithTheLastTrueOneCounts(t *testing.T) {
	hit := func(source string, cosine float64) core.Hit {
		return core.Hit{Source: source, Scores: &core.Scores{Semantic: &cosine}}
	}
	truth := []core.Hit{hit("a", 0.9), hit("b", 0.5)}
	for cosine, want := range map[float64]float64{0.5: 1, 0.499: 0.5} {
		if got := recall([]core.Hit{truth[0], hit("c", cosine)}, truth); got != want {
			t.Errorf("with a cosine of %v, got %v", cosine, got)
		}
	}
}

func TestAPointHasTheMeanItsErrorAndPercentiles(t *testing.T) {
	got := (&samples{recalls: []float64{1, 0.5, 1, 0.5, 0.75}, milliseconds: []float64{9, 1, 3, 2, 4}}).point(2)
	if want := (Point{Effort: 2, Recall: 0.75, Error: math.Sqrt(0.0125), P50: 3, P95: 9}); got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

func TestTheLeastEffortThatSurelyReachesTheTargetIsChosen(t *testing.T) {
	for _, c := range []struct {
		recalls     [4]float64
		err, effort float64
		verdict     Verdict
	}{
		{[4]float64{0.8, 0.95, 0.98, 1}, 0, 1, Reached},
		{[4]float64{0.8, 0.95, 0.98, 1}, 0.01, 2, Reached},
		{[4]float64{0.96, 0.94, 0.98, 1}, 0, 2, Reached},
		{[4]float64{0.99, 1, 1, 1}, 0, 0.5, Reached},
		{[4]float64{0.5, 0.6, 0.7, 0.949}, 0, 4, Missed},
		{[4]float64{1, 1, 1, 1}, 0, 1, Flat},
	} {
		var curve Curve
		for i, effort := range []float64{0.5, 1, 2, 4} {
			curve.Points = append(curve.Points, Point{Effort: effort, Recall: c.recalls[i], Error: c.err})
		}
		if got := curve.Choose(0.95); got.Effort != c.effort || got.Verdict != c.verdict {
			t.Errorf("%+v gave %+v", c, got)
		}
	}
}

func TestQueriesAreReadAsPeopleSaveThem(t *testing.T) {
	read := func(name, content string) ([]Query, error) {
		path := filepath.Join(t.TempDir(), name)
		check.Must(0, os.WriteFile(path, []byte(content), 0o666))
		return ReadQueries(t.Context(), path)
	}
	for name, content := range map[string]string{"q.txt": "\ufeff\r\n green tea \r\n", "utf16": "\xff\xfeg\x00r\x00e\x00e\x00n\x00 \x00t\x00e\x00a\x00", "q.jsonl": `{"_id":"1","text":"green tea"}`} {
		if got, err := read(name, content); err != nil || len(got) != 1 || got[0].text != "green tea" {
			t.Errorf("%s gave %+v, %v", name, got, err)
		}
	}
	for content, want := range map[string]string{"\n": "no queries", "a\n" + strings.Repeat("a", limits.Query+1): "line 2 has"} {
		if _, err := read("q", content); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	many := check.Must(read("q", strings.Repeat("a\n", maxQueries)+strings.Repeat("b\n", maxQueries)))
	if len(many) != maxQueries || !slices.ContainsFunc(many[:minQueries], func(q Query) bool { return q.text == "b" }) {
		t.Errorf("got %d queries, which start with %+v", len(many), many[:minQueries])
	}
}

func TestEveryKernelLevelIsMeasuredAndTheActiveOneRestored(t *testing.T) {
	if testing.Short() {
		t.Skip("reads gigabytes")
	}
	defer kernel.Use(kernel.Active())
	kernel.Use(kernel.Portable)
	m := check.Must(MeasureMachine(t.Context(), 100))
	for i, level := range kernel.Supported() {
		if k := m.Kernels[i]; k.Level != level.String() || k.Active != (i == 0) || !(min(k.Cache, k.Memory, m.Bandwidth) > 0) {
			t.Errorf("got %+v", m)
		}
	}
	if kernel.Active() != kernel.Portable {
		t.Errorf("the level is left at %v", kernel.Active())
	}
}
