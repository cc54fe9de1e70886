package main

import (
	"context"
	"errors"
	"fmt"

	"searchd/benchmarks/internal/bench"
	"searchd/benchmarks/internal/vectors"
	"searchd/core"
	"searchd/internal/kernel"
)

func init() {
	for i, name := range []string{"minilm", "mpnet", "static"} {
		bench.Register(bench.Suite{Name: "vectors-" + name, Order: 30 + i, Profiles: true, Setup: onSet(name, setUpVectors), Run: onSet(name, runVectors)})
	}
}

func onSet(name string, use func(*bench.Env, *vectors.Set) error) func(*bench.Env) error {
	return func(env *bench.Env) error {
		set, err := vectors.Ensure(env, name)
		if err != nil {
			return err
		}
		return use(env, set)
	}
}

func vectorRounds(env *bench.Env) int {
	if env.Quick {
		return 3
	}
	return 5
}

func setUpVectors(_ *bench.Env, set *vectors.Set) error {
	_, compactedErr := set.CompactedStore()
	_, serviceErr := set.StoreInService()
	if err := errors.Join(compactedErr, serviceErr); err != nil {
		return err
	}
	return vectors.Tune(set.Libraries(), set.Goals())
}

// A vectorRun has searchd's sides on one set, each at the lowest effort that reaches its goal.
type vectorRun struct {
	*bench.Env
	set       *vectors.Set
	compacted map[vectors.Goal]vectors.Side
	inService vectors.Side
	// segments is how many the scope in service has.
	segments int
	// onAVX2 is nil unless searchd has more than AVX2 to use.
	onAVX2 *vectors.Side
}

func runVectors(env *bench.Env, set *vectors.Set) error {
	if env.Profile == "" {
		// Older curves must not stand in for a run that fails.
		if err := set.ForgetPlot(); err != nil {
			return err
		}
	}
	compactedPath, compactedErr := set.CompactedStore()
	servicePath, serviceErr := set.StoreInService()
	if err := errors.Join(compactedErr, serviceErr, set.Load()); err != nil {
		return err
	}
	return vectors.WithScope(compactedPath, func(compacted *core.Scope) error {
		return vectors.WithScope(servicePath, func(inService *core.Scope) error {
			r := &vectorRun{Env: env, set: set, compacted: map[vectors.Goal]vectors.Side{}}
			if err := r.tune(compacted, inService); err != nil {
				return err
			}
			if err := r.reportDefaultEffort(); err != nil {
				return err
			}
			if env.Profile != "" {
				return env.Profiled(r.alone)
			}
			return r.race()
		})
	})
}

func (r *vectorRun) tune(compacted, inService *core.Scope) (err error) {
	tuner := r.set.Tuner(r.set.Semantic(compacted))
	for _, goal := range r.set.Goals() {
		if r.compacted[goal], err = tuner.For(goal); err != nil {
			return err
		}
	}
	if usual := r.compacted[vectors.Usual]; kernel.Active() == kernel.AVX512 {
		held, err := r.set.Tuner(vectors.HeldToAVX2(usual.Variant)).Near(usual.Tuning)
		if err != nil {
			return err
		}
		r.onAVX2 = &held
	}
	status, err := inService.Status(context.Background())
	if err != nil {
		return err
	}
	if status.Sources != r.set.Count {
		return fmt.Errorf("the scope in service has %d sources, not %d", status.Sources, r.set.Count)
	}
	r.segments = status.Segments
	r.inService, err = r.set.Tuner(r.set.Semantic(inService)).For(vectors.Usual)
	return err
}

func (r *vectorRun) rowName(goal vectors.Goal) string {
	return fmt.Sprintf("vector top 10, %s, at %v", r.set.Name, goal)
}

// atDefaultEffort runs all the queries once with no filter, and returns the recall.
func atDefaultEffort(set *vectors.Set, v vectors.Variant) (recall, medianMicroseconds float64, _ error) {
	pass, err := v.Run(vectors.Request{Setting: vectors.DefaultEffort, Count: set.Queries, Share: vectors.Unfiltered, Clients: 1})
	if err != nil {
		return 0, 0, err
	}
	return set.Recall(pass.Rows, vectors.Unfiltered), bench.Median(pass.Seconds) * 1e6, nil
}

func (r *vectorRun) reportDefaultEffort() error {
	recall, microseconds, err := atDefaultEffort(r.set, r.compacted[vectors.Usual].Variant)
	r.Report(bench.Row{
		Name: "vector recall@10 at the default effort, " + r.set.Name, Target: 1,
		Ours: recall, Peer: vectors.Usual.Recall, Ratio: recall / vectors.Usual.Recall,
		Note: fmt.Sprintf("%.0f µs at the median; %v", microseconds, r.set),
	})
	return err
}

// effortOf describes one of searchd's sides.
func effortOf(side vectors.Side) string {
	return fmt.Sprintf("recall %.3f at effort %g", side.Recall, float64(side.Setting)/vectors.DefaultEffort)
}
