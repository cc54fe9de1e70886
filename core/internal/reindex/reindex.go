// Package reindex owns the filling of a reindex's branch from main, and the
// commit that ends it.
//
//  1. A copy is committed only if main still has the write that it was read from,
//     and it keeps that write's stamp.
//  2. The writer takes off the branch whatever a write takes off main. So once the
//     branch has been pruned for a generation of main, it holds only copies of
//     main's sources.
//  3. A write has a higher version than all before it. So one walk in the order of
//     versions meets every source that the branch lacks.
//
// The walk's end is taken on the writer's goroutine, where main cannot move. All
// that outlives a Job is the branch: the next one compares the refs again.
package reindex

import (
	"context"
	"errors"
	"time"

	"searchd/core/internal/catalog"
	"searchd/core/internal/prepare"
	"searchd/core/internal/segment"
	"searchd/core/internal/writer"
	"searchd/internal/budget"
)

const (
	// A step's chunks follow the embedder's speed, so that a crash loses little.
	firstStep, maxStep = 32, 8192
	stepTime           = 2 * time.Second

	// The chunks that the last commit may copy while writes wait. The bound doubles
	// each time that the walk gets to where main was, and finds more.
	firstRest, maxRest = 8, 4096
	maxWait            = 10 * time.Second
)

var (
	errOver     = errors.New("the reindex has ended")
	errReplaced = errors.New("the refs must be compared again")
	errBehind   = errors.New("too much is left for the last commit")
)

// A Job runs one reindex.
type Job struct {
	Writer *writer.Writer
	// Generation is that of the reindex's branch.
	Generation uint64
	Memory     *budget.Pool
	// Cost estimates the memory that a source takes until it is committed.
	Cost func(source *segment.Source, pins catalog.Pins) int64
	// Convert readies sources that were stored under some pins for others.
	Convert func(ctx context.Context, sources []*segment.Source, from, to catalog.Pins) ([]*segment.Analysed, error)
	// Stepped is called after each step.
	Stepped func()

	// main is the generation that the branch was pruned for.
	main uint64
	// walked is the place up to which the branch has all of main.
	walked place
}

// Run returns nil once the reindex is ready, promoted or cancelled.
func (j *Job) Run(ctx context.Context) error {
	for {
		err := j.Writer.Mending(ctx, func() error {
			if err := j.prune(ctx); err != nil {
				return err
			}
			return j.walk(ctx)
		})
		if errors.Is(err, errOver) {
			return nil
		} else if !errors.Is(err, errReplaced) {
			return err
		}
	}
}

// walk copies what the branch lacks, and ends the reindex.
func (j *Job) walk(ctx context.Context) error {
	step, rest := firstStep, firstRest
	for goal := uint64(0); ; {
		var l lot
		err := j.read(ctx, func(main, branch *writer.Content) {
			if l = j.next(main, branch, max(step, rest)); goal == 0 || l.last || l.end.version >= goal {
				goal, rest = main.Ref().Version, min(2*rest+1, maxRest)
			}
		})
		if err != nil {
			return err
		}
		if l.last && l.chunks <= rest {
			if err := j.finish(ctx, rest); !errors.Is(err, errBehind) {
				return err
			}
		}
		began := time.Now()
		if err := j.copy(ctx, l); err != nil {
			return err
		}
		j.Stepped()
		if took := time.Since(began); took < stepTime {
			step = min(2*step, maxStep)
		} else if took > 4*stepTime {
			step = max(step/2, firstStep)
		}
	}
}

// copy commits those of a lot that main still has.
func (j *Job) copy(ctx context.Context, l lot) error {
	if len(l.sources) == 0 {
		j.walked = l.end
		return nil
	}
	var cost int64
	weight := 0
	for _, source := range l.sources {
		cost += j.Cost(source, l.to)
	}
	lease := j.Memory.Lease()
	defer lease.Release()
	if err := lease.Wait(ctx, min(cost, j.Memory.Size())); err != nil {
		return err
	}
	copies, err := j.Convert(ctx, l.sources, l.from, l.to)
	if err != nil {
		return err
	}
	for _, source := range l.sources {
		weight += prepare.Weight(source)
	}
	err = j.edit(ctx, weight, func(main, branch *writer.Draft) error {
		var current []*segment.Analysed
		for _, a := range copies {
			if id, stamp := a.Source.ID, writer.StampOf(a.Source); main.Stamp(id) == stamp && branch.Stamp(id) != stamp {
				current = append(current, a)
			}
		}
		branch.Mirror(current, nil)
		return nil
	})
	if err == nil {
		j.walked = l.end
	}
	return err
}

// finish copies the last difference, if it has at most so many chunks, in the commit
// that promotes the branch or calls it ready.
func (j *Job) finish(ctx context.Context, most int) error {
	return j.edit(ctx, 0, func(main, branch *writer.Draft) error {
		l := j.next(&main.Content, &branch.Content, most+1)
		for _, source := range main.Pending() {
			l.add(source)
		}
		if !l.last || l.chunks > most || l.bytes > maxLotBytes {
			return errBehind
		}
		if branch.Count()+int64(len(l.sources)) != main.Count() {
			return errReplaced
		}
		limited, cancel := context.WithTimeout(ctx, maxWait)
		defer cancel()
		copies, err := j.Convert(limited, l.sources, l.from, l.to)
		if err != nil {
			return err
		}
		branch.Mirror(copies, nil)
		branch.CatchUp()
		if state := &main.Root.Reindex; state.KeepBranch {
			state.Stage = catalog.Ready
			main.Touch()
		} else {
			main.PromoteReindex()
		}
		return nil
	})
}

// check says whether the job may go on at a root.
func (j *Job) check(root *catalog.Root) error {
	switch {
	case !root.Reindexing() || root.Reindex.Generation != j.Generation:
		return errOver
	case j.main != 0 && j.main != root.Ref(catalog.Main).Generation:
		return errReplaced
	}
	return nil
}

func (j *Job) read(ctx context.Context, f func(main, branch *writer.Content)) error {
	snap, err := j.Writer.Snapshot(ctx)
	if err != nil {
		return err
	}
	defer snap.Release()
	if err := errors.Join(ctx.Err(), j.check(snap.Root)); err != nil {
		return err
	}
	return segment.Guard(func() error {
		f(&snap.Content, snap.At(catalog.ReindexRef))
		return nil
	})
}

func (j *Job) edit(ctx context.Context, weight int, f func(main, branch *writer.Draft) error) error {
	return j.Writer.Do(ctx, writer.Edit{Weight: weight, Apply: func(_ context.Context, d *writer.Draft) error {
		if err := j.check(d.Root); err != nil {
			return err
		}
		return f(d, d.At(catalog.ReindexRef))
	}})
}
