package upkeep

import (
	"cmp"
	"context"
	"errors"
	"runtime"
	"slices"
	"time"

	"searchd/core/internal/catalog"
	"searchd/core/internal/timing"
	"searchd/core/internal/writer"
)

// A segmentApart is kept out of other rewrites, which it would fail. Its erasure is tried again
// alone, since a damaged file may be restored, and room may be made.
type segmentApart struct {
	failures int
	retryAt  time.Time
}

// erase rewrites claimed segments, one by one if any is damaged or they lack room together. It
// returns such an obstacle separately, since the caller can go on after that.
func (k *Scheduler) erase(ctx context.Context, inputs job, e effort) (obstacle, err error) {
	err = k.rewrite(ctx, timing.Erasure, inputs, e)
	if !writer.IsDamage(err) && !errors.Is(err, ErrNoRoom) {
		return nil, err
	}
	if len(inputs) == 1 {
		k.setApart(inputs[0], err)
		return err, nil
	}
	for _, id := range inputs {
		k.writer.Between(func(*catalog.Log) { delete(k.growth, id) }) // It may be another input that grew.
		found, err := k.erase(ctx, job{id}, e)
		obstacle = cmp.Or(obstacle, found)
		if err != nil {
			return obstacle, err
		}
	}
	return obstacle, nil
}

func (k *Scheduler) setApart(id catalog.ID, obstacle error) {
	k.writer.Between(func(*catalog.Log) {
		failures := k.apart[id].failures + 1
		pause := Backoff.Delay(failures)
		message := "a damaged segment cannot be erased: run searchd repair, restore it, or drop the scope"
		if errors.Is(obstacle, ErrNoRoom) {
			// Looking for room costs next to nothing, so the erasure can follow soon after there is some.
			pause = min(pause, max(k.writer.Tuning().EraseWithin/3, Backoff.First))
			message = "a segment cannot be erased yet: make room on the disk, or drop the scope"
		}
		k.apart[id] = segmentApart{failures, time.Now().Add(pause)}
		k.pool.logger.Warn(message, "scope", k.writer.Scope, "segment", id.String(), "retry_in", pause, "error", obstacle)
	})
}

// orSegmentApart returns the planned erasure, or that of a segment apart if it is due
// sooner.
func (k *Scheduler) orSegmentApart(root *catalog.Root, inputs job, at time.Time) (job, time.Time) {
	for id, s := range k.apart {
		switch {
		case root.Segment(id) == nil:
			delete(k.apart, id)
		case !k.claimed[id] && (inputs == nil || s.retryAt.Before(at)):
			inputs, at = job{id}, s.retryAt
		}
	}
	return inputs, at
}

// Erase returns when all that was removed before the call has left storage. It
// rewrites only the segments with removed rows, and no merge starts meanwhile.
func (k *Scheduler) Erase(ctx context.Context) error {
	var pending bool
	k.writer.Between(func(*catalog.Log) {
		pending = !k.ErasureDue().IsZero()
		if pending {
			k.compactions++
		}
	})
	if !pending {
		return nil
	}
	defer k.writer.Between(func(*catalog.Log) { k.compactions-- })
	ctx, cancel := k.pool.Bind(ctx)
	defer cancel()

	var obstacle error
	for _, patches := range []bool{false, true} { // Those that the first round folds in are removed by it.
		found, err := k.eraseAll(ctx, patches)
		if obstacle = cmp.Or(obstacle, found); err != nil {
			return err
		}
	}
	return cmp.Or(k.collectUntilErased(ctx), obstacle)
}

// eraseAll rewrites the segments of patches that have removals, or the others that have.
func (k *Scheduler) eraseAll(ctx context.Context, patches bool) (obstacle, err error) {
	var jobs []job
	err = k.whenIdle(ctx, func(root *catalog.Root) {
		for _, group := range groupsOf(root).ofKind(patches) {
			jobs = append(jobs, erasureJobs(withRemovals(group))...)
		}
		k.claim(slices.Concat(jobs...))
	})
	for _, inputs := range jobs {
		if err == nil {
			var found error
			found, err = k.erase(ctx, inputs, effort{workers: runtime.GOMAXPROCS(0)})
			obstacle = cmp.Or(obstacle, found)
		}
		k.unclaim(inputs)
	}
	return obstacle, err
}
