package main

import (
	"fmt"
	"os"
	"time"

	"searchd/benchmarks/internal/bench"
	"searchd/benchmarks/internal/vectors"
	"searchd/core"
)

func init() {
	setUp := func(env *bench.Env) error {
		_, err := vectors.Ensure(env, "minilm")
		return err
	}
	bench.Register(bench.Suite{Name: "vectors-build", Order: 33, Profiles: true, Setup: setUp, Run: onSet("minilm", buildVectors)})
}

func timeRow(name, unit string, target float64, ours, peer []float64, note string) bench.Row {
	return bench.Row{
		Name: name, Unit: unit, Target: target, Note: note,
		Ours: bench.Median(ours), Peer: bench.Median(peer), Ratio: bench.Median(peer) / bench.Median(ours),
		Spread: max(bench.Spread(ours), bench.Spread(peer)),
	}
}

func buildVectors(env *bench.Env, set *vectors.Set) error {
	if err := set.Load(); err != nil {
		return err
	}
	path := set.Path("timed")
	defer os.RemoveAll(path)
	var ours, peer []float64
	ingest := func() error {
		if err := os.RemoveAll(path); err != nil {
			return err
		}
		start := time.Now()
		err := set.Ingest(path)
		ours = append(ours, time.Since(start).Seconds())
		return err
	}
	if env.Profile != "" {
		err := env.Profiled(ingest)
		env.Report(bench.Row{Name: "building the vector index", Ours: bench.Mean(ours), Unit: "s", Note: set.String()})
		return err
	}
	rounds := 2
	if env.Quick {
		rounds = 1
	}
	for range rounds {
		if err := ingest(); err != nil {
			return err
		}
		seconds, err := set.TimeHnswlib()
		if err != nil {
			return err
		}
		peer = append(peer, seconds)
	}
	return vectors.WithScope(path, func(scope *core.Scope) error {
		recall, _, err := atDefaultEffort(set, set.Semantic(scope))
		note := fmt.Sprintf("%v; searchd's durable ingest and compaction, which give recall %.3f, against a graph in memory", set, recall)
		env.Report(timeRow("building the vector index, against hnswlib", "s", 5, ours, peer, note))
		return err
	})
}
