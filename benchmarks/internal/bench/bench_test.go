package bench

import (
	"errors"
	"math"
	"regexp"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
)

func withSuites(t *testing.T, all ...Suite) *Env {
	before := suites
	t.Cleanup(func() { suites = before })
	suites = all
	return &Env{Dir: t.TempDir(), Repo: t.TempDir(), Scale: 1, Threads: 2}
}

func reporting(name string, rows ...Row) Suite {
	return Suite{Name: name, Run: func(e *Env) error {
		for _, row := range rows {
			e.Report(row)
		}
		return nil
	}}
}

func TestSeparateRunsJoinIntoOneReport(t *testing.T) {
	env := withSuites(t,
		reporting("a", Row{Name: "x|y", Ratio: 2.994, Target: 3, Ours: 1234.5, Peer: 3696, Unit: "µs", Spread: 0.04}),
		reporting("b", Row{Name: "z", Ratio: 3, Target: 3, Ours: 0.5, Peer: 1.5, Unit: "s"}, Row{Name: "alone", Ours: 7}),
	)
	for _, only := range []string{"b", "a"} {
		if err := Run(env, Options{Only: regexp.MustCompile(only)}, new(strings.Builder)); err != nil {
			t.Fatal(err)
		}
	}
	var out strings.Builder
	if err := Markdown(env, &out); err != nil {
		t.Fatal(err)
	}
	for _, want := range []string{
		"kernel level",
		"| x\\|y | 1234 µs | 3696 µs | 3.0× | ±4% |  | 3× MISSED |  |\n| z | 0.500 s | 1.50 s | 3.00× |  |  | 3× met |  |\n",
		"| alone | 7.00 |  |  |  |  |  |\n",
	} {
		if !strings.Contains(out.String(), want) {
			t.Errorf("%q is missing from:\n%s", want, &out)
		}
	}
}

func TestAFailedSuiteGivesNoRowsAndTheOthersStillRun(t *testing.T) {
	env := withSuites(t, reporting("a", Row{Name: "stale", Target: 1}), reporting("b", Row{Name: "kept", Ratio: 2, Target: 1}, Row{Name: "detail"}))
	opts := Options{Only: regexp.MustCompile(""), JSON: true}
	if err := Run(env, opts, new(strings.Builder)); err != nil {
		t.Fatal(err)
	}
	disagree := errors.New("the answers differ")
	suites[0].Run = func(e *Env) error {
		e.Report(Row{Name: "wrong", Target: 1})
		return disagree
	}
	var out, saved strings.Builder
	if err := Run(env, opts, &out); !errors.Is(err, disagree) {
		t.Errorf("got %v", err)
	}
	var rows []Row
	if err := json.Unmarshal([]byte(out.String()), &rows); err != nil || len(rows) != 1 || rows[0].Name != "kept" {
		t.Errorf("printed %s: %v", &out, err)
	}
	if err := Markdown(env, &saved); err != nil || strings.Contains(saved.String(), "stale") {
		t.Errorf("saved %s: %v", &saved, err)
	}
}

func TestSpreadIsHalfTheRangeOverTheMedian(t *testing.T) {
	if got := Spread([]float64{14, 9, 11, 6}); got != 0.4 {
		t.Errorf("got %v", got)
	}
}

func TestSidesAreComparedByTheMedianOfAllTheirTimes(t *testing.T) {
	got := Compare(Latencies{{1, 2, 9}, {1, 2, 9}}, Latencies{{3, 4, 20}, {3, 8, 10}}, "ms")
	want := Row{Ours: 2, OursP99: 9, Peer: 6, PeerP99: 20, Ratio: 3, RatioOfMeans: got.RatioOfMeans, Spread: 1.0 / 3, Unit: "ms"}
	if got != want || math.Abs(got.RatioOfMeans-2) > 1e-9 {
		t.Errorf("got %+v", got)
	}
}

func TestAFigureHasNoDigitsBeyondItsSpread(t *testing.T) {
	for _, c := range []struct {
		value, spread float64
		want          string
	}{{2.284, 0, "2.28"}, {2.284, 0.01, "2.28"}, {2.284, 0.16, "2.3"}, {6.14, 0.36, "6"}, {0.884, 0.29, "0.9"}, {0.44, 3, "0.4"}} {
		if got := figure(c.value, c.spread); got != c.want {
			t.Errorf("%v ±%v is %s, not %s", c.value, c.spread, got, c.want)
		}
	}
}

func TestTheHigherRateIsAhead(t *testing.T) {
	got := CompareRates(Latencies{{300}, {300}}, Latencies{{100}, {100}})
	if want := (Row{Ours: 300, Peer: 100, Unit: "a second", Ratio: 3}); got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
}
