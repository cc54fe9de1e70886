package main

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"time"

	"searchd/benchmarks/internal/bench"
	"searchd/benchmarks/internal/vectors"
	"searchd/core"
)

func init() {
	for i, name := range []string{"minilm", "static"} {
		bench.Register(bench.Suite{Name: "vector-search-" + name, Order: 30 + i, Setup: onSet(name, setUpVectors), Run: onSet(name, searchVectors)})
	}
	bench.Register(bench.Suite{Name: "vector-build", Order: 32, Setup: onSet("minilm", nil), Run: onSet("minilm", buildVectors)})
}

func onSet(name string, use func(*bench.Env, *vectors.Set) error) func(*bench.Env) error {
	return func(env *bench.Env) error {
		set, err := vectors.Ensure(env, name)
		if err != nil || use == nil {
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

func vectorPeers(set *vectors.Set) []vectors.Index {
	return []vectors.Index{set.Hnswlib(), set.Faiss("ivf"), set.Faiss("hnsw")}
}

func setUpVectors(_ *bench.Env, set *vectors.Set) error {
	for _, index := range vectorPeers(set) {
		if err := index.Tune(); err != nil {
			return err
		}
	}
	_, err := set.Searchd(nil)
	return err
}

func byTime(a, b vectors.Timing) int { return cmp.Compare(a.Median(), b.Median()) }

// fastestOfEach returns each family's fastest variant, in the order in which they were listed.
func fastestOfEach(variants []vectors.Variant, count int) ([]vectors.Variant, error) {
	timings, err := vectors.TimeInTurns(variants, 2, count)
	var fastest []vectors.Variant
	for len(timings) > 0 {
		family := timings[0].Family
		others := func(t vectors.Timing) bool { return t.Family != family }
		fastest = append(fastest, slices.MinFunc(slices.DeleteFunc(slices.Clone(timings), others), byTime).Variant)
		timings = slices.DeleteFunc(timings, func(t vectors.Timing) bool { return !others(t) })
	}
	return fastest, err
}

func timeRow(name, unit string, target float64, ours, peer []float64, note string) bench.Row {
	return bench.Row{
		Name: name, Unit: unit, Target: target, Note: note,
		Ours: bench.Median(ours), Peer: bench.Median(peer), Ratio: bench.Median(peer) / bench.Median(ours),
		Spread: max(bench.Spread(ours), bench.Spread(peer)),
	}
}

func searchVectors(env *bench.Env, set *vectors.Set) error {
	if err := set.Load(); err != nil {
		return err
	}
	var variants []vectors.Variant
	for _, index := range vectorPeers(set) {
		peer, err := index.Open()
		if err != nil {
			return err
		}
		defer peer.Close()
		if len(peer.Variants) == 0 {
			return fmt.Errorf("a peer does not reach recall %g on %s", vectors.TargetRecall, set.Name)
		}
		variants = append(variants, peer.Variants...)
	}
	peers, err := fastestOfEach(variants, set.Queries/4)
	if err != nil {
		return err
	}
	path, err := set.Searchd(nil)
	if err != nil {
		return err
	}
	return vectors.WithScope(path, func(scope *core.Scope) error {
		ours, err := set.Tuned(set.Semantic(scope))
		if err != nil {
			return err
		}
		sides := append([]vectors.Variant{ours}, peers...)
		if err := compareVectors(env, set, sides); err != nil || env.Quick {
			return err
		}
		return plotVectors(env, set, sides)
	})
}

// compareVectors times searchd, hnswlib and FAISS's families, which come in that order.
func compareVectors(env *bench.Env, set *vectors.Set, sides []vectors.Variant) error {
	timings, err := vectors.TimeInTurns(sides, vectorRounds(env), set.Queries)
	if err != nil {
		return err
	}
	for _, t := range timings {
		if recall := set.Recall(t.Rows); recall < vectors.TargetRecall {
			return fmt.Errorf("%v has recall %.4f: remove the .tuned files in %s", t.Variant, recall, set.Path(""))
		}
	}
	ours, faiss := timings[0], timings[2:]
	report := func(against string, target float64, peer vectors.Timing) {
		name := fmt.Sprintf("vector top 10 at recall %g, %s, against %s", vectors.TargetRecall, set.Name, against)
		note := fmt.Sprintf("recall %.3f at effort %g; %.3f for %v", set.Recall(ours.Rows),
			float64(ours.Setting)/vectors.DefaultEffort, set.Recall(peer.Rows), peer.Variant)
		env.Report(timeRow(name, "µs", target, ours.Microseconds, peer.Microseconds, note))
	}
	report("hnswlib", 1.5, timings[1])
	report("the best FAISS index", 1, slices.MinFunc(faiss, byTime))
	for _, t := range faiss {
		report(t.Family, 0, t)
	}
	usual, err := set.Measure(ours.Variant, vectors.DefaultEffort)
	if err != nil {
		return err
	}
	env.Report(bench.Row{
		Name: "vector recall@10 at the default effort, " + set.Name, Target: 1,
		Ours: usual.Recall, Peer: vectors.TargetRecall, Ratio: usual.Recall / vectors.TargetRecall,
		Note: fmt.Sprintf("%.0f µs a query; %d vectors of %d dimensions", usual.Microseconds, set.Count, set.Dimensions),
	})
	return nil
}

func plotVectors(env *bench.Env, set *vectors.Set, sides []vectors.Variant) (err error) {
	curves := make([]vectors.Curve, len(sides))
	for i, side := range sides {
		if curves[i], err = set.Curve(side); err != nil {
			return err
		}
	}
	path, err := set.Plot(curves)
	if err == nil {
		env.Logf("the plot of recall against speed is %s", path)
	}
	return err
}

func buildVectors(env *bench.Env, set *vectors.Set) error {
	if err := set.Load(); err != nil {
		return err
	}
	rounds := 2
	if env.Quick {
		rounds = 1
	}
	var ours, peer []float64
	var built vectors.Point
	path := set.Path("timed")
	defer os.RemoveAll(path)
	for range rounds {
		if err := os.RemoveAll(path); err != nil {
			return err
		}
		start := time.Now()
		if err := set.Ingest(path, nil); err != nil {
			return err
		}
		ours = append(ours, time.Since(start).Seconds())
		seconds, err := set.TimeHnswlib()
		if err != nil {
			return err
		}
		peer = append(peer, seconds)
	}
	err := vectors.WithScope(path, func(scope *core.Scope) (err error) {
		built, err = set.Measure(set.Semantic(scope), vectors.DefaultEffort)
		return err
	})
	if err != nil {
		return err
	}
	note := fmt.Sprintf("%d vectors; searchd's durable ingest and compaction, which give recall %.3f, against a graph in memory", set.Count, built.Recall)
	env.Report(timeRow("building the vector index, against hnswlib", "s", 5, ours, peer, note))
	return nil
}
