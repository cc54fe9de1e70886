package vectors

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
)

// A Goal is the recall at which sides are compared, with a filter that passes Share thousandths of the rows.
type Goal struct {
	Recall float64 `json:"recall"`
	Share  int     `json:"share"`
}

// The goals with no filter. Low only gives the plot a point.
var (
	Low   = Goal{0.9, Unfiltered}
	Usual = Goal{0.95, Unfiltered}
	High  = Goal{0.99, Unfiltered}
)

func (g Goal) String() string {
	if g.Share == Unfiltered {
		return fmt.Sprintf("recall %g", g.Recall)
	}
	return fmt.Sprintf("recall %g, filtered to %g%%", g.Recall, float64(g.Share)/10)
}

// Goals leaves out a filter that too few rows pass, as happens at a small scale.
func (s *Set) Goals() []Goal {
	goals := []Goal{Low, Usual, High}
	for _, share := range shares[1:] {
		if s.Count/Unfiltered*share >= Top {
			goals = append(goals, Goal{Usual.Recall, share})
		}
	}
	return goals
}

// A Tuning is what a variant does at one setting.
type Tuning struct {
	Goal    Goal    `json:"goal"`
	Setting int     `json:"setting"`
	Recall  float64 `json:"recall"`
	// Cost is a peer's processor time for a query, in seconds.
	Cost float64 `json:"cost"`
}

func (t Tuning) reached() bool { return t.Recall >= t.Goal.Recall }

// A settingSearch looks for the lowest setting that reaches a goal.
type settingSearch struct {
	least, most, first int
	// The setting moves by the factor step until it has crossed the goal. Then it is bisected to
	// within the part tolerance.
	step, tolerance float64
	// The search gives up at a setting that falls short and already costs more than this.
	ceiling float64
}

// run returns a Tuning that has not reached its goal if there is no such setting.
func (l settingSearch) run(try func(setting int) (Tuning, error)) (enough Tuning, _ error) {
	short := 0
	for next := l.first; ; {
		got, err := try(next)
		switch {
		case err != nil:
			return got, err
		case got.reached():
			enough = got
		case enough.Setting == 0 && (next == l.most || got.Cost > l.ceiling):
			return got, nil
		default:
			short = next
		}
		switch {
		case enough.Setting == 0:
			next = min(int(math.Ceil(float64(short)*l.step)), l.most)
		case enough.Setting == l.least || enough.Setting-short <= max(1, int(float64(enough.Setting)*l.tolerance)):
			return enough, nil
		case short == 0:
			next = max(int(float64(enough.Setting)/l.step), l.least)
		default:
			next = (short + enough.Setting) / 2
		}
	}
}

// A Tuner finds a variant's settings. It remembers its passes, which the goals share.
type Tuner struct {
	set     *Set
	variant Variant
	tried   map[Request]Tuning
}

// Tuner needs the set to be loaded.
func (s *Set) Tuner(v Variant) *Tuner { return &Tuner{s, v, map[Request]Tuning{}} }

func (t *Tuner) try(goal Goal, setting, count int) (Tuning, error) {
	request := Request{setting, count, goal.Share, 1}
	got, known := t.tried[request]
	if !known {
		pass, err := t.variant.Run(request)
		if err != nil {
			return got, err
		}
		got = Tuning{Setting: setting, Recall: t.set.Recall(pass.Rows, goal.Share), Cost: pass.ProcessorSeconds / float64(count)}
		t.tried[request] = got
	}
	got.Goal = goal
	return got, nil
}

// estimate finds the setting roughly, on a quarter of the queries.
func (t *Tuner) estimate(goal Goal, ceiling float64) (Tuning, error) {
	v := t.variant
	search := settingSearch{least: v.Least, most: v.Most, first: v.Least, step: 2, tolerance: 0.15, ceiling: ceiling}
	return search.run(func(setting int) (Tuning, error) { return t.try(goal, setting, t.set.Queries/4) })
}

// refine finds the setting on all the queries, near one that was found on fewer or with other instructions.
func (t *Tuner) refine(near Tuning, ceiling float64) (Tuning, error) {
	v := t.variant
	search := settingSearch{least: v.Least, most: v.Most, first: near.Setting, step: 1.15, tolerance: 0.025, ceiling: ceiling}
	return search.run(func(setting int) (Tuning, error) { return t.try(near.Goal, setting, t.set.Queries) })
}

// Near returns the variant at its lowest setting for the goal of a Tuning, which must be close to it.
func (t *Tuner) Near(near Tuning) (Side, error) {
	got, err := t.refine(near, math.Inf(1))
	side := Side{Variant: t.variant, Tuning: got}
	if err == nil && !got.reached() {
		err = fmt.Errorf("%v has recall %.4f on %s, and its goal is %v", side, got.Recall, t.set.Name, got.Goal)
	}
	return side, err
}

// For returns the variant at its lowest setting for a goal.
func (t *Tuner) For(goal Goal) (Side, error) {
	rough, err := t.estimate(goal, math.Inf(1))
	if err != nil {
		return Side{}, err
	}
	return t.Near(rough)
}

// A candidate is a peer's variant that may be the fastest of its family for a goal.
type candidate struct {
	// Variant is its place in the peer's list.
	Variant int    `json:"variant"`
	Tuning  Tuning `json:"tuning"`
}

// shortlist tunes the cheapest variants of one family. A busy machine moves costs by up to a third, so
// it keeps those that come close, and leaves the choice to the run that is reported.
func shortlist(family map[int]*Tuner, goal Goal, ceiling float64) (tuned []candidate, _ error) {
	const nearlyAsCheap, mostKept = 1.35, 3
	var rough []candidate
	for _, i := range slices.Sorted(maps.Keys(family)) {
		got, err := family[i].estimate(goal, ceiling)
		if err != nil {
			return nil, err
		}
		if got.reached() && got.Cost <= ceiling {
			rough = append(rough, candidate{i, got})
			ceiling = min(ceiling, 1.5*got.Cost)
		}
	}
	slices.SortFunc(rough, func(a, b candidate) int { return cmp.Compare(a.Tuning.Cost, b.Tuning.Cost) })
	// A variant whose recall levels off near the goal can cost far more on all the queries.
	cheapest := math.Inf(1)
	for _, c := range rough {
		if len(tuned) == mostKept || c.Tuning.Cost > nearlyAsCheap*cheapest {
			break
		}
		got, err := family[c.Variant].refine(c.Tuning, 3*c.Tuning.Cost)
		if err != nil {
			return nil, err
		}
		if got.reached() {
			tuned, cheapest = append(tuned, candidate{c.Variant, got}), min(cheapest, got.Cost)
		}
	}
	return tuned, nil
}
