package main

import (
	"fmt"

	"searchd/benchmarks/internal/bench"
	"searchd/benchmarks/internal/synthetic"
)

func init() {
	bench.Register(bench.Suite{Name: "large-warm", Order: 103, FullOnly: true, Run: onLarge(runWarm)})
}

const (
	// withinATenth is 1/1.1, rounded up so that the report can print it.
	withinATenth  = 0.91
	warmQueries   = 200
	recallQueries = 40
)

func runWarm(r *largeRun) error {
	data, err := r.data(wideShape)
	if err != nil {
		return err
	}
	for _, state := range []string{"uncompacted", "compacted"} {
		stores, err := r.stores(data, state == "compacted")
		if err != nil {
			return err
		}
		ours, theirs := stores[0], stores[1]
		r.againstReleaseOne("load time, "+state, "s", []float64{ours.seconds}, []float64{theirs.seconds}, describe(data))
		r.againstReleaseOne("stored size, "+state, "MB", []float64{ours.megabytes()}, []float64{theirs.megabytes()}, "")
		err = r.serveCopy(ours, "", func(today *server) error {
			return r.serveCopy(theirs, "", func(releaseOne *server) error {
				return r.warmSearches(data, state, [2]*server{today, releaseOne})
			})
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func (r *largeRun) againstReleaseOne(name, unit string, ours, theirs []float64, note string) {
	r.report(timeRow(name+", against release 1", unit, withinATenth, ours, theirs, note))
}

func (r *largeRun) warmSearches(data *synthetic.Set, state string, servers [2]*server) error {
	modes, means := []string{"lexical", "semantic", "hybrid"}, map[string][2][]float64{}
	for _, mode := range modes {
		rounds, err := r.searchInTurns(servers, data.Searches(warmQueries, mode))
		if err != nil {
			return err
		}
		means[mode] = rounds
		r.Logf("%s, %s: %.3f ms, and release 1 %.3f ms", mode, state, bench.Median(rounds[0]), bench.Median(rounds[1]))
	}
	// Memory is read first, because the exact searches are no part of the load.
	r.limit("serving memory, "+state, servers[0].peakMB(), servers[1].peakMB(), servingLimitMB, "MB", "peak anonymous resident memory")
	recalls, err := semanticRecalls(data, servers)
	if err != nil {
		return err
	}
	notes := map[string]string{"semantic": recalls, "hybrid": "semantic " + recalls}
	for _, mode := range modes {
		r.againstReleaseOne(fmt.Sprintf("warm %s search, %s", mode, state), "ms", means[mode][0], means[mode][1], notes[mode])
	}
	return nil
}

// searchInTurns returns each side's mean time in each round, after one round to warm up.
func (r *largeRun) searchInTurns(servers [2]*server, searches [][]byte) (means [2][]float64, err error) {
	for round := range 1 + vectorRounds(r.Env) {
		for turn := range servers {
			// The sides swap places each round, so that neither always goes first.
			i := (round + turn) % len(servers)
			_, times, err := servers[i].searchEach(searches)
			if err != nil {
				return means, err
			}
			if round > 0 {
				means[i] = append(means[i], bench.Mean(times))
			}
		}
	}
	return means, nil
}

// semanticRecalls describes each side's recall. It fails if their exact searches disagree.
func semanticRecalls(data *synthetic.Set, servers [2]*server) (note string, err error) {
	var found, exact [2][][]hit
	for i, s := range servers {
		if found[i], _, err = s.searchEach(data.Searches(recallQueries, "semantic")); err != nil {
			return "", err
		}
		if exact[i], _, err = s.searchEach(data.Searches(recallQueries, "semantic", `"exact":true`)); err != nil {
			return "", err
		}
	}
	// Rounding may swap a tenth hit for the eleventh.
	if shared := recallOf(exact[0], exact[1]); shared < 0.99 {
		return "", fmt.Errorf("the sides' exact searches share only %.3f of their hits", shared)
	}
	return fmt.Sprintf("recall@10 %.3f, and release 1 %.3f", recallOf(found[0], exact[0]), recallOf(found[1], exact[1])), nil
}
