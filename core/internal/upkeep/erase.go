package upkeep

import (
	"cmp"
	"context"
	"time"

	"searchd/core/internal/catalog"
	"searchd/core/internal/timing"
	"searchd/core/internal/writer"
)

// A damagedSegment keeps a damaged segment out of other rewrites. Its erasure is tried again
// alone, since its file may be restored.
type damagedSegment struct {
	failures int
	retryAt  time.Time
}

// erase rewrites claimed segments, one by one if any is damaged. It returns an error
// about damage separately, since the caller can go on after that.
func (k *Scheduler) erase(ctx context.Context, inputs job) (damage, err error) {
	if err = k.rewrite(ctx, timing.Erasure, inputs, 1); !writer.IsDamage(err) {
		return nil, err
	}
	if len(inputs) == 1 {
		k.noteDamage(inputs[0], err)
		return err, nil
	}
	for _, id := range inputs {
		found, err := k.erase(ctx, job{id})
		damage = cmp.Or(damage, found)
		if err != nil {
			return damage, err
		}
	}
	return damage, nil
}

func (k *Scheduler) noteDamage(id catalog.ID, damage error) {
	k.writer.Between(func(*catalog.Log) {
		failures := k.damaged[id].failures + 1
		pause := Backoff.Delay(failures)
		k.damaged[id] = damagedSegment{failures, time.Now().Add(pause)}
		k.pool.logger.Warn("a damaged segment cannot be erased: restore it, or drop the scope",
			"scope", k.writer.Scope, "segment", id.String(), "retry_in", pause, "error", damage)
	})
}

// orDamagedSegment returns the planned erasure, or that of a damaged segment if it is due
// sooner.
func (k *Scheduler) orDamagedSegment(root *catalog.Root, inputs job, at time.Time) (job, time.Time) {
	for id, s := range k.damaged {
		switch {
		case root.Segment(id) == nil:
			delete(k.damaged, id)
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

	jobs, err := k.claimAll(ctx, func(group []catalog.Segment) []job { return splitBySize(withRemovals(group), erasureGroupSize) })
	var damage error
	for _, inputs := range jobs {
		if err == nil {
			var found error
			found, err = k.erase(ctx, inputs)
			damage = cmp.Or(damage, found)
		}
		k.unclaim(inputs)
	}
	if err != nil {
		return err
	}
	return cmp.Or(k.collectUntilErased(ctx), damage)
}
