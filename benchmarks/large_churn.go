package main

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"time"

	"golang.org/x/sync/errgroup"

	"searchd/benchmarks/internal/bench"
	"searchd/benchmarks/internal/synthetic"
)

// A schedule is a steady run of changes, each to another source that is picked at random.
type schedule struct {
	data      *synthetic.Set
	perSecond int
	span      time.Duration
	// deleteEvery makes each nth change a delete, and the others updates. Zero means no deletes.
	deleteEvery int
}

// send starts each change on time, however long earlier ones take. It returns the bytes changed.
func (c schedule) send(s *server) (changed float64, err error) {
	sources := rand.New(rand.NewPCG(4, 5)).Perm(c.data.Sources())
	sources = sources[:min(len(sources), int(c.span.Seconds()*float64(c.perSecond)))]
	writers, ctx := errgroup.WithContext(context.Background())
	for i, start := 0, time.Now(); i < len(sources) && ctx.Err() == nil; i++ {
		time.Sleep(time.Until(start.Add(time.Duration(i) * time.Second / time.Duration(c.perSecond))))
		route, want, edition := "upsert", `"written":true`, 1
		body := c.data.AppendUpsert(nil, sources[i], edition)
		if c.deleteEvery > 0 && (i+1)%c.deleteEvery == 0 {
			route, want, edition, body = "delete", `"deleted":true`, 0, synthetic.Delete(sources[i])
		}
		changed += float64(c.data.Bytes(sources[i], edition))
		writers.Go(func() error {
			_, err := s.post(route, body, want)
			return err
		})
	}
	return changed, writers.Wait()
}

// A churn is what was seen from the first change of a schedule until the last erasure.
type churn struct {
	// written and changed are bytes, and p99 is milliseconds.
	written, changed, p99, peakMB float64
	took, slack                   time.Duration
}

func (c churn) String() string {
	return fmt.Sprintf("%.1f MB written for %.3f MB changed in %.0f s, least slack %.2f s, search p99 %.2f ms, peak memory %.0f MB",
		c.written/1e6, c.changed/1e6, c.took.Seconds(), c.slack.Seconds(), c.p99, c.peakMB)
}

// churn sends changes and waits for their erasure, while one connection searches without pause.
func (r *largeRun) churn(s *server, changes schedule) (c churn, err error) {
	searches, start := changes.data.Searches(1000, "hybrid"), time.Now()
	c.written, err = s.writtenDuring(func() (err error) {
		ctx, stop := context.WithCancel(context.Background())
		var searcher errgroup.Group
		searcher.Go(func() error {
			times, err := s.keepSearching(ctx, searches)
			if err == nil {
				c.p99 = bench.Percentile99(times)
			}
			return err
		})
		c.slack, err = s.awaitErasure(r.span(defaultErasure), func() (err error) {
			c.changed, err = changes.send(s)
			return err
		})
		stop()
		return errors.Join(err, searcher.Wait())
	})
	c.took, c.peakMB = time.Since(start), s.peakMB()
	return c, err
}

// deadlineRow holds the longest wait for an erasure to the deadline, since a slack can be
// negative and gives no ratio.
func (r *largeRun) deadlineRow(name string, slack time.Duration, note string) bench.Row {
	within := r.span(defaultErasure)
	wait := max(within-slack, time.Millisecond)
	return limitRow(name, wait.Seconds(), within.Seconds(), "s", fmt.Sprintf("least slack %.2f s; %s", slack.Seconds(), note))
}
