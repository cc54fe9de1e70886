package vectors

import (
	"errors"
	"fmt"
	"math"
	"os/exec"
	"slices"
)

// tuningRecipe must change whenever the goals do, or the way in which settings are found.
const tuningRecipe = "tuning 1"

// An Index is a peer's index of a set.
type Index struct {
	set  *Set
	name string
	// The recipes must change whenever the index, or the ways to search it, would.
	buildRecipe, searchRecipe string
	build, serve              launcher
	// serveOnAVX2 is nil for a peer that has no switch for its instructions.
	serveOnAVX2 launcher
}

// A launcher prepares a peer's process for the index at path.
type launcher func(path string) (*exec.Cmd, error)

func (l launcher) start(path string) (*Peer, error) {
	cmd, err := l(path)
	if err != nil {
		return nil, err
	}
	return start(cmd)
}

func (x *Index) path() string { return x.set.Path(x.name) }

func (x *Index) ensureBuilt() error {
	return x.set.step(x.name, x.buildRecipe, func(path string) error {
		cmd, err := x.build(path)
		if err != nil {
			return err
		}
		if err := cmd.Run(); err != nil {
			return err
		}
		x.set.env.Logf("  took %.0f s of processor time", (cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()).Seconds())
		return nil
	})
}

func (x *Index) candidates() (all []candidate, err error) {
	err = readJSON(x.path()+".tuned", &all)
	return all, err
}

// Tune builds the indexes and finds their settings for the goals, once. A family is dropped from a goal
// for which it costs many times as much as an earlier index, so the likely winners should come first.
func Tune(indexes []*Index, goals []Goal) error {
	ceilings := map[Goal]float64{}
	for _, goal := range goals {
		ceilings[goal] = math.Inf(1)
	}
	for _, x := range indexes {
		if err := x.ensureBuilt(); err != nil {
			return err
		}
		err := x.set.step(x.name+".tuned", tuningRecipe+x.buildRecipe+x.searchRecipe, func(path string) error {
			found, err := x.tune(goals, ceilings)
			return errors.Join(err, writeJSON(path, found))
		})
		if err != nil {
			return err
		}
		found, err := x.candidates()
		if err != nil {
			return err
		}
		for _, c := range found {
			goal := c.Tuning.Goal
			ceilings[goal] = min(ceilings[goal], c.Tuning.Cost*goal.slowestKept())
		}
	}
	return nil
}

// slowestKept is how many times the lowest cost a family may have. With a filter only the winner
// is reported, and without one every family is.
func (g Goal) slowestKept() float64 {
	if g.Share == Unfiltered {
		return 15
	}
	return 2
}

func (x *Index) tune(goals []Goal, ceilings map[Goal]float64) (all []candidate, err error) {
	if err := x.set.Load(); err != nil {
		return nil, err
	}
	p, err := x.serve.start(x.path())
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, p.Close()) }()
	var tuners []*Tuner
	for _, v := range p.Variants {
		tuners = append(tuners, x.set.Tuner(v))
	}
	for _, goal := range goals {
		families := map[string]map[int]*Tuner{}
		for i, v := range p.Variants {
			if slices.Contains(v.Shares, goal.Share) {
				if families[v.Family] == nil {
					families[v.Family] = map[int]*Tuner{}
				}
				families[v.Family][i] = tuners[i]
			}
		}
		for name, family := range families {
			found, err := shortlist(family, goal, ceilings[goal])
			if err != nil {
				return nil, fmt.Errorf("%s at %v: %w", name, goal, err)
			}
			if len(found) == 0 {
				x.set.env.Logf("  %v: %s falls short or is far behind", goal, name)
			}
			for _, c := range found {
				x.set.env.Logf("  %v: %v, %.0f µs", goal, Side{Variant: p.Variants[c.Variant], Tuning: c.Tuning}, c.Tuning.Cost*1e6)
			}
			all = append(all, found...)
		}
	}
	return all, nil
}
