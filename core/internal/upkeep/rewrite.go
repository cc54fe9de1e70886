package upkeep

import (
	"context"
	"io"
	"runtime"
	"time"

	"searchd/core/internal/catalog"
	"searchd/core/internal/reserve"
	"searchd/core/internal/segment"
	"searchd/core/internal/timing"
	"searchd/core/internal/writer"
)

// rewriteNext plans a lane's rewrite from the present root, and does it.
func (k *Scheduler) rewriteNext(ctx context.Context, l lane) error {
	var inputs job
	merging, abandon := context.WithCancel(ctx)
	defer abandon()
	k.writer.Between(func(log *catalog.Log) {
		if planned, at := k.plan(log.Root(), l); !at.After(time.Now()) && k.due(log, l) {
			inputs, k.lanes[l].abandon = planned, abandon
			k.claim(inputs)
		}
	})
	if inputs == nil {
		return nil
	}
	defer k.unclaim(inputs)
	if l == erasures {
		_, err := k.erase(ctx, inputs) // A segment that is set apart has its own backoff, so that it delays no other.
		return err
	}
	if err := k.rewrite(merging, timing.Merge, inputs, 1); merging.Err() == nil {
		return err
	}
	return ctx.Err()
}

func (k *Scheduler) claim(inputs job) {
	for _, id := range inputs {
		k.claimed[id] = true
	}
}

func (k *Scheduler) unclaim(inputs job) {
	k.writer.Between(func(*catalog.Log) {
		for _, id := range inputs {
			delete(k.claimed, id)
		}
		close(k.unclaimed)
		k.unclaimed = make(chan struct{})
	})
}

// rewrite replaces claimed segments by one that has only the rows that some ref
// has live. That is both a merge and an erasure.
func (k *Scheduler) rewrite(ctx context.Context, work timing.Work, inputs job, workers int) error {
	return k.writer.Observer.Time(work, func() error {
		return k.writer.WithRefetch(ctx, func() error { return k.tryRewrite(ctx, inputs, workers) })
	})
}

func (k *Scheduler) tryRewrite(ctx context.Context, inputs job, workers int) (err error) {
	w := k.writer
	err = w.Do(ctx, writer.Edit{Unconfirmed: true}) // Maps the segments, if no search has.
	damaged := writer.IsDamage(err)
	if err != nil && !damaged {
		return err
	}

	// The upload must begin under the same root that its rows are read from.
	var r *writer.Rewrite
	var from *writer.Snapshot
	w.Between(func(log *catalog.Log) {
		// The rows of a ref that is not mapped would count as dead.
		from = w.LoadedFor("")
		if from != nil && (damaged || from.DamageAt("") != nil) {
			from.Release()
			damaged = true
		}
		if damaged {
			from, err = w.LoadOnly(log.Root(), inputs)
		}
		if from != nil && from.Root == log.Root() {
			r = w.BeginRewrite(from, inputs)
		}
	})
	if err != nil {
		return err
	}
	if from != nil {
		defer from.Release()
	}
	if r == nil {
		return catalog.ErrFenced
	}
	defer w.Between(func(log *catalog.Log) {
		w.EndRewrite(r)
		// A fenced writer does not collect, so nothing else would remove its copy.
		if failed := w.PruneCache(log); err == nil {
			err = failed
		}
	})

	var params segment.Params
	err = segment.Guard(func() error {
		for _, id := range inputs {
			if view, user := from.LiveInAnyRef(id); view != nil {
				r.Inputs, r.Views, params = append(r.Inputs, id), append(r.Views, view), w.Params(user)
			}
		}
		return nil
	})
	if err != nil || len(r.Inputs) == 0 {
		return err
	}
	params.Yield, params.Workers = k.pool.yielder(), workers
	r.Segment, err = k.uploadWithinRoom(ctx, r, func(out io.Writer) error {
		return segment.Merge(ctx, out, r.Views, params)
	})
	if err != nil {
		return err
	}
	defer r.Segment.Release()
	return w.Do(ctx, writer.Edit{RootOnly: damaged, Unconfirmed: true, Reserve: reserve.Most, Apply: func(_ context.Context, d *writer.Draft) error {
		if !d.Log.InFlight(r.ID) {
			return catalog.ErrFenced
		}
		if err := d.MapOnly(r.Inputs); err != nil {
			return err
		}
		d.Replace(r)
		return nil
	}})
}

// Compact merges the scope into as few segments as the cap allows, and returns
// when all that was removed before the call has left storage.
func (k *Scheduler) Compact(ctx context.Context) error {
	ctx, cancel := k.pool.Bind(ctx)
	defer cancel()

	// An empty edit loads the root, or confirms that it is the newest.
	if err := k.writer.Do(ctx, writer.Edit{RootOnly: true}); err != nil {
		return err
	}
	// The compaction would do the running merges over again, so it ends them.
	k.writer.Between(func(*catalog.Log) {
		k.compactions++
		for l := range lanes {
			if abandon := k.lanes[l].abandon; abandon != nil {
				abandon()
			}
		}
	})
	jobs, err := k.claimAll(ctx, planCompaction)
	k.writer.Between(func(*catalog.Log) { k.compactions-- })
	for _, inputs := range jobs {
		if err == nil {
			err = k.rewrite(ctx, timing.Merge, inputs, runtime.GOMAXPROCS(0))
		}
		k.unclaim(inputs)
	}
	if err != nil {
		return err
	}
	return k.collectUntilErased(ctx)
}

// claimAll waits for the running rewrites, and claims those that plan picks in
// each group.
func (k *Scheduler) claimAll(ctx context.Context, plan func([]catalog.Segment) []job) (jobs []job, err error) {
	k.writer.Between(func(*catalog.Log) { k.compactions++ })
	defer k.writer.Between(func(*catalog.Log) { k.compactions-- })
	for {
		var wait chan struct{}
		k.writer.Between(func(log *catalog.Log) {
			if len(k.claimed) > 0 {
				wait = k.unclaimed
				return
			}
			for _, group := range groupsOf(log.Root()) {
				jobs = append(jobs, plan(group)...)
			}
			for _, inputs := range jobs {
				k.claim(inputs)
			}
		})
		if wait == nil {
			return jobs, nil
		}
		select {
		case <-wait:
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}
