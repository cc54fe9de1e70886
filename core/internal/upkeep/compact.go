package upkeep

import (
	"context"
	"maps"
	"runtime"
	"slices"
	"time"

	"searchd/core/internal/catalog"
	"searchd/core/internal/timing"
	"searchd/core/internal/writer"
)

// A step is one rewrite of a compaction. While it waits for its turn no merge takes its inputs.
// An erasure may, and the segment that it makes then stands in for its input.
type step struct{ inputs job }

// Compact merges the scope into as few segments as the bounds on one allow, and returns
// when all that was removed before the call has left storage.
func (k *Scheduler) Compact(ctx context.Context) error {
	ctx, cancel := k.pool.Bind(ctx)
	defer cancel()

	// An empty edit loads the root, or confirms that it is the newest.
	if err := k.writer.Do(ctx, writer.Edit{RootOnly: true}); err != nil {
		return err
	}
	// Patches come last, since merging their sources folds most of them in.
	if err := k.compactAll(ctx, false); err != nil {
		return err
	}
	var hasPatches bool
	k.writer.Between(func(log *catalog.Log) { hasPatches = log.Root().HasPatches() })
	if hasPatches {
		if err := k.compactAll(ctx, true); err != nil {
			return err
		}
	}
	return k.collectUntilErased(ctx)
}

// compactAll merges the segments of patches, or the others.
func (k *Scheduler) compactAll(ctx context.Context, patches bool) error {
	// The compaction would do the running merges over again, so it ends them.
	k.writer.Between(func(*catalog.Log) {
		k.compactions++
		for l := range erasures + 1 {
			if abandon := k.lanes[l].abandon; abandon != nil {
				abandon()
			}
		}
	})
	var steps []*step
	err := k.whenIdle(ctx, func(root *catalog.Root) {
		for _, group := range groupsOf(root).ofKind(patches) {
			for _, inputs := range planCompaction(group, k.maxSegment()) {
				steps = append(steps, &step{inputs})
				for _, id := range inputs {
					k.awaited[id] = steps[len(steps)-1]
				}
			}
		}
	})
	k.writer.Between(func(*catalog.Log) { k.compactions-- })
	for _, s := range steps {
		if err == nil {
			err = k.runStep(ctx, s)
		}
		k.writer.Between(func(*catalog.Log) {
			k.stopAwaiting(s)
			k.noteUnclaimed()
		})
	}
	return err
}

func (k *Scheduler) stopAwaiting(s *step) {
	maps.DeleteFunc(k.awaited, func(_ catalog.ID, other *step) bool { return other == s })
}

// runStep first erases the inputs that cannot wait for its merge.
func (k *Scheduler) runStep(ctx context.Context, s *step) error {
	for work := timing.Erasure; work != timing.Merge; {
		var inputs job
		e := effort{workers: runtime.GOMAXPROCS(0)}
		err := k.once(ctx, func(root *catalog.Root) bool {
			if inputs = k.inputsNow(root, s); slices.ContainsFunc(inputs, func(id catalog.ID) bool { return k.claimed[id] }) {
				return false
			}
			now := time.Now()
			e.restUntil = k.effortFor(root, inputs, false, now).restUntil
			if urgent, ok := k.timetable().cannotWaitFor(root, inputs, now); ok {
				inputs = job{urgent}
			} else {
				work = timing.Merge
				k.stopAwaiting(s)
			}
			k.claim(inputs)
			return true
		})
		if err != nil || inputs == nil {
			return err
		}
		err = k.rewrite(ctx, work, inputs, e)
		k.unclaim(inputs)
		if err != nil {
			return err
		}
	}
	return nil
}

// inputsNow returns what erasures have left of a step's inputs, if that still needs a rewrite.
func (k *Scheduler) inputsNow(root *catalog.Root, s *step) (inputs job) {
	for _, id := range s.inputs {
		if root.Segment(id) != nil {
			inputs = append(inputs, id)
		}
	}
	for _, row := range root.Segments {
		if k.awaited[row.ID] == s && !slices.Contains(inputs, row.ID) {
			inputs = append(inputs, row.ID)
		}
	}
	if len(inputs) == 1 && !needsCompaction(root.Segment(inputs[0])) {
		return nil
	}
	return inputs
}

// whenIdle waits for the running rewrites and compactions, and then calls plan. The caller counts
// itself in k.compactions, so that no rewrite starts meanwhile but the erasures beside a compaction.
func (k *Scheduler) whenIdle(ctx context.Context, plan func(*catalog.Root)) error {
	return k.once(ctx, func(root *catalog.Root) bool {
		if len(k.claimed)+len(k.awaited) > 0 {
			return false
		}
		plan(root)
		return true
	})
}

// once calls try on the writer's goroutine, and again whenever a claim has ended, until it succeeds.
func (k *Scheduler) once(ctx context.Context, try func(*catalog.Root) bool) error {
	for {
		var wait chan struct{}
		k.writer.Between(func(log *catalog.Log) {
			if !try(log.Root()) {
				wait = k.unclaimed
			}
		})
		if wait == nil {
			return nil
		}
		select {
		case <-wait:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}
