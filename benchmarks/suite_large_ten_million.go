package main

import (
	"errors"
	"fmt"
	"path/filepath"
	"time"

	"searchd/benchmarks/internal/bench"
	"searchd/benchmarks/internal/synthetic"
)

func init() {
	bench.Register(bench.Suite{Name: "large-ten-million", Order: 104, FullOnly: true, Run: onLarge(runTenMillion)})
}

func runTenMillion(r *largeRun) error {
	data, err := r.data(narrowShape(10_000_000))
	if err != nil {
		return err
	}
	// The store is too large to keep, so it lies in the scratch folder.
	home := filepath.Join(r.scratch, "home")
	seconds, err := r.load(r.today, home, data)
	if err != nil {
		return err
	}
	r.report(bench.Row{Name: "load time of the largest scope", Ours: seconds, Unit: "s", Note: describe(data)})
	return r.serve(r.today, home, r.eraseWithin(defaultErasure), settled(func(s *server) error {
		if err := r.countFiles(s, "as loaded"); err != nil {
			return err
		}
		if err := r.lowestEffort(s, data); err != nil {
			return err
		}
		s.peakMB()
		seen, err := r.churn(s, schedule{data: data, perSecond: 1, span: r.span(300 * time.Second), deleteEvery: 1})
		if err != nil {
			return err
		}
		r.report(r.deadlineRow("longest wait for erasure in the largest scope", seen.slack, "one delete a second"))
		r.report(bench.Row{Name: "bytes written under deletes in the largest scope", Ours: seen.written / 1e6 / seen.took.Seconds(), Unit: "MB/s", Note: seen.String()})
		r.report(bench.Row{Name: "serving memory under deletes in the largest scope", Ours: seen.peakMB, Unit: "MB", Note: "peak anonymous resident memory"})
		return r.countFiles(s, "after the deletes")
	}))
}

func (r *largeRun) countFiles(s *server, when string) error {
	status, statusErr := s.status()
	objects, err := objectsOf(s.cmd.Dir)
	if err := errors.Join(statusErr, err); err != nil {
		return err
	}
	r.report(bench.Row{
		Name: "files of the largest scope, " + when, Ours: float64(len(objects)), Unit: "files",
		Note: fmt.Sprintf("%d segments, %.0f MB", status.Segments, store{objects: objects}.megabytes()),
	})
	return nil
}

// lowestEffort reports the time of a semantic search at the first effort that gives enough recall.
func (r *largeRun) lowestEffort(s *server, data *synthetic.Set) error {
	const wanted = 0.95
	exact, _, err := s.searchEach(data.Searches(recallQueries, "semantic", `"exact":true`))
	if err != nil {
		return err
	}
	row := bench.Row{Name: "semantic search of the largest scope", Unit: "ms"}
	for _, effort := range []float64{0.25, 0.5, 1, 2, 4, 8, 16, 32} {
		searches := data.Searches(recallQueries, "semantic", fmt.Sprint(`"effort":`, effort))
		// The pass that finds the recall also warms up for the one that is timed.
		found, _, err := s.searchEach(searches)
		if err != nil {
			return err
		}
		_, times, err := s.searchEach(searches)
		if err != nil {
			return err
		}
		recall := recallOf(found, exact)
		row.Ours, row.Note = bench.Median(times), fmt.Sprintf("recall@10 %.3f at effort %g", recall, effort)
		if recall >= wanted {
			break
		}
		row.Note += fmt.Sprint(", which is short of ", wanted)
		r.Logf("%.2f ms, %s", row.Ours, row.Note)
	}
	r.report(row)
	return nil
}
