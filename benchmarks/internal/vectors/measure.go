package vectors

import (
	"fmt"
	"math"

	"searchd/benchmarks/internal/bench"
)

// TargetRecall is the recall at which the sides are compared.
const TargetRecall = 0.95

// A Pass is the outcome of running the first queries, one at a time.
type Pass struct {
	Seconds float64 `json:"seconds"`
	// Rows has Top base rows for each query, and -1 where one is missing.
	Rows []int `json:"rows"`
}

// A Variant is one way to search, with one whole-number parameter, its knob, that trades time for recall.
type Variant struct {
	Family string `json:"family"`
	Name   string `json:"name"`
	Knob   string `json:"knob"`
	Least  int    `json:"least"`
	Most   int    `json:"most"`

	// Setting is the knob's value.
	Setting int                                    `json:"-"`
	Run     func(setting, count int) (Pass, error) `json:"-"`
}

func (v Variant) String() string {
	return fmt.Sprintf("%s (%s, %s %d)", v.Family, v.Name, v.Knob, v.Setting)
}

// A Point is a setting's recall, and its mean time for a query.
type Point struct {
	Recall       float64 `json:"recall"`
	Microseconds float64 `json:"microseconds"`
}

// Measure runs all the queries at one setting.
func (s *Set) Measure(v Variant, setting int) (Point, error) {
	pass, err := v.Run(setting, s.Queries)
	if err != nil {
		return Point{}, err
	}
	return Point{s.Recall(pass.Rows), pass.Seconds * 1e6 / float64(s.Queries)}, nil
}

// LowestSetting returns the lowest setting that reaches the TargetRecall, or 0 if there is none.
func (s *Set) LowestSetting(v Variant) (int, error) {
	setting, err := lowest(v.Least, v.Most, func(setting int) (float64, error) {
		p, err := s.Measure(v, setting)
		return p.Recall, err
	})
	v.Setting = setting
	if setting == 0 && err == nil {
		s.env.Logf("  %s (%s) does not reach recall %g", v.Family, v.Name, TargetRecall)
	} else if err == nil {
		s.env.Logf("  %v reaches recall %g", v, TargetRecall)
	}
	return setting, err
}

// lowest doubles the setting until it is enough, and then bisects to within 2%.
func lowest(least, most int, recall func(setting int) (float64, error)) (int, error) {
	short, enough := least-1, 0
	for next := least; ; {
		got, err := recall(next)
		if err != nil {
			return 0, err
		}
		if got >= TargetRecall {
			enough = next
		} else {
			short = next
		}
		switch {
		case enough == 0 && short < most:
			next = min(2*short, most)
		case enough-short > max(1, enough/50):
			next = (short + enough) / 2
		default:
			return enough, nil
		}
	}
}

// A Timing is a variant's mean time for a query, in each round.
type Timing struct {
	Variant
	Microseconds []float64
	// Rows is the last round's answer.
	Rows []int
}

// Median returns the time of the middle round.
func (t Timing) Median() float64 { return bench.Median(t.Microseconds) }

// TimeInTurns warms each variant with one pass, and then times them in turn on count queries.
func TimeInTurns(variants []Variant, rounds, count int) ([]Timing, error) {
	timings := make([]Timing, len(variants))
	for round := range rounds + 1 {
		for i, v := range variants {
			pass, err := v.Run(v.Setting, count)
			if err != nil {
				return nil, fmt.Errorf("%v: %w", v, err)
			}
			if t := &timings[i]; round > 0 {
				*t = Timing{v, append(t.Microseconds, pass.Seconds*1e6/float64(count)), pass.Rows}
			}
		}
	}
	return timings, nil
}

// Curve measures a variant at settings around its own.
func (s *Set) Curve(v Variant) (Curve, error) {
	curve, last := Curve{Family: v.Family}, 0
	for _, factor := range []float64{0.25, 0.5, 1, 2, 4} {
		setting := min(max(int(math.Round(factor*float64(v.Setting))), v.Least), v.Most)
		if setting == last {
			continue
		}
		p, err := s.Measure(v, setting)
		if err != nil {
			return curve, err
		}
		curve.Points, last = append(curve.Points, p), setting
	}
	return curve, nil
}
