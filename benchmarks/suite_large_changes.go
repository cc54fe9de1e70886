package main

import (
	"fmt"
	"time"

	"golang.org/x/sync/errgroup"

	"searchd/benchmarks/internal/bench"
	"searchd/benchmarks/internal/synthetic"
)

func init() {
	bench.Register(bench.Suite{Name: "large-changes", Order: 101, FullOnly: true, Run: onLarge(runChanges)})
}

func runChanges(r *largeRun) error {
	data, err := r.data(narrowShape(1_500_000))
	if err != nil {
		return err
	}
	stores, err := r.stores(data, false)
	if err != nil {
		return err
	}
	if err := r.mixedChanges(data, stores); err != nil {
		return err
	}
	return r.updatesAlone(data, stores)
}

func (r *largeRun) mixedChanges(data *synthetic.Set, stores [2]store) error {
	changes := schedule{data: data, perSecond: 5, span: r.span(330 * time.Second), deleteEvery: 5}
	var seen [2]churn
	for i, from := range stores {
		err := r.serveCopy(from, r.eraseWithin(defaultErasure), func(s *server) (err error) {
			seen[i], err = r.churn(s, changes)
			return err
		})
		if err != nil {
			return err
		}
		r.Logf("%s: %v", from.side.name, seen[i])
	}
	ours, theirs := seen[0], seen[1]
	r.limit("bytes written over bytes changed, updates and deletes", ours.written/ours.changed, theirs.written/theirs.changed, 500, "times",
		fmt.Sprintf("%.0f MB written to a scope of %.0f MB, %s", ours.written/1e6, stores[0].megabytes(), describe(data)))
	r.report(r.deadlineRow("longest wait for erasure under changes", ours.slack, fmt.Sprintf("release 1's: %.2f s", theirs.slack.Seconds())))
	r.limit("serving memory under changes", ours.peakMB, theirs.peakMB, servingLimitMB, "MB", "peak anonymous resident memory")
	r.report(timeRow("hybrid search p99 under changes, against release 1", "ms", 0, []float64{ours.p99}, []float64{theirs.p99}, ""))
	return nil
}

// updatesAlone runs both sides at once, since nothing is timed.
func (r *largeRun) updatesAlone(data *synthetic.Set, stores [2]store) error {
	changes := schedule{data: data, perSecond: 5, span: r.span(180 * time.Second)}
	var (
		both   errgroup.Group
		ratios [2]float64
	)
	for i, from := range stores {
		settings := r.eraseWithin(defaultErasure)
		if from.side == r.today {
			settings += "erase_replaced_within = \"24h\"\n"
		}
		both.Go(func() error {
			return r.serveCopy(from, settings, func(s *server) error {
				var changed float64
				written, err := s.writtenDuring(func() (err error) {
					changed, err = changes.send(s)
					return err
				})
				if err != nil {
					return err
				}
				ratios[i] = written / changed
				r.Logf("%s: %.1f MB written for %.3f MB of updates", from.side.name, written/1e6, changed/1e6)
				return nil
			})
		})
	}
	if err := both.Wait(); err != nil {
		return err
	}
	r.limit("bytes written over bytes changed, updates alone", ratios[0], ratios[1], 50, "times",
		"erase_replaced_within is 24 hours, a setting that release 1 lacks")
	return nil
}
