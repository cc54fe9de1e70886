// Package reindex owns the two ways to replace main by a branch with other pins. A
// feed fills the branch of a rebuild by ordinary writes. The branch of a reindex is
// filled here, from main's stored text, and for that:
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
// that outlives a job is the branch: the next one compares the refs again.
package reindex

import (
	"context"
	"errors"
	"time"

	"searchd/core/internal/catalog"
	"searchd/core/internal/handle"
	"searchd/core/internal/segment"
	"searchd/core/internal/write"
	"searchd/core/internal/writer"
)

const (
	// A step's chunks follow the embedder's speed, so that a crash loses little.
	firstStep, maxStep = 32, 8192
	stepTime           = 2 * time.Second

	// The chunks that the last commit may copy while writes wait. The bound doubles
	// each time that the walk gets to where main was, and finds more, but it stays
	// within what the embedder can do in maxFinalTime.
	firstFinalChunks, maxFinalChunks = 8, 4096
	maxFinalTime                     = 10 * time.Second
)

var (
	errEnded    = errors.New("the reindex has ended")
	errReplaced = errors.New("the refs must be compared again")
	errBehind   = errors.New("too much is left for the last commit")
)

// A job is one attempt at a reindex.
type job struct {
	scope  handle.Scope
	writer *writer.Writer
	// generation is that of the reindex's branch.
	generation uint64
	// afterStep is called whenever a step has been committed.
	afterStep func()

	// main is the generation that the branch was pruned for.
	main uint64
	// walked is the position up to which the branch has all of main.
	walked position
}

// run returns nil once the reindex is ready, promoted or cancelled.
func (j *job) run(ctx context.Context) error {
	for {
		err := j.writer.WithRefetch(ctx, func() error {
			if err := j.prune(ctx); err != nil {
				return err
			}
			return j.walk(ctx)
		})
		if errors.Is(err, errEnded) {
			return nil
		}
		if !errors.Is(err, errReplaced) {
			return err
		}
	}
}

// walk copies what the branch lacks, and ends the reindex.
func (j *job) walk(ctx context.Context) error {
	step, finalChunks, affordable := firstStep, firstFinalChunks, maxFinalChunks
	for goal := uint64(0); ; {
		var b batch
		err := j.read(ctx, func(main, branch *writer.Content) {
			b = j.next(main, branch, max(step, finalChunks))
			if goal == 0 || b.last || b.end.version >= goal {
				goal, finalChunks = main.Ref().Version, min(2*finalChunks+1, maxFinalChunks)
			}
		})
		if err != nil {
			return err
		}
		if most := min(finalChunks, affordable); b.last && b.chunks <= most {
			if err := j.finish(ctx, most); !errors.Is(err, errBehind) {
				return err
			}
		}
		began := time.Now()
		if err := j.copy(ctx, b); err != nil {
			return err
		}
		j.afterStep()
		took := time.Since(began)
		if b.chunks > 0 {
			affordable = affordableChunks(b.chunks, took)
		}
		if took < stepTime {
			step = min(2*step, maxStep)
		} else if took > 4*stepTime {
			step = max(step/2, firstStep)
		}
	}
}

// affordableChunks returns how many chunks the last commit can expect to copy in time, given
// the time that a step took for some. A commit that runs out of time holds up writes for nothing.
func affordableChunks(chunks int, took time.Duration) int {
	inHalfTheTime := int(time.Duration(chunks) * (maxFinalTime / 2) / max(took, time.Millisecond))
	if took < maxFinalTime { // An embedder's time may not depend on the number of chunks at all.
		return max(inHalfTheTime, chunks, firstFinalChunks)
	}
	return max(inHalfTheTime, firstFinalChunks)
}

// copy commits the sources of a batch that main still has.
func (j *job) copy(ctx context.Context, b batch) error {
	if len(b.sources) == 0 {
		j.walked = b.end
		return nil
	}
	var cost int64
	for _, source := range b.sources {
		cost += write.Memory(source, &b.to)
	}
	lease := j.scope.Memory.Lease()
	defer lease.Release()
	if err := lease.Wait(ctx, min(cost, j.scope.Memory.Size())); err != nil {
		return err
	}
	copies, err := write.Convert(ctx, j.scope, b.sources, &b.from, &b.to)
	if err != nil {
		return err
	}
	weight := 0
	for _, source := range b.sources {
		weight += write.Weight(source)
	}
	err = j.edit(ctx, weight, func(main, branch *writer.Draft) error {
		var current []*segment.Analysed
		for _, a := range copies {
			if id, stamp := a.Source.ID, writer.StampOf(a.Source); main.Stamp(id).SameWrite(stamp) && !branch.Stamp(id).SameWrite(stamp) {
				current = append(current, a)
			}
		}
		branch.Mirror(current, nil)
		return nil
	})
	if err == nil {
		j.walked = b.end
	}
	return err
}

// finish copies the last difference, if it has at most so many chunks, in the commit
// that promotes the branch or calls it ready.
func (j *job) finish(ctx context.Context, most int) error {
	return j.edit(ctx, 0, func(main, branch *writer.Draft) error {
		b := j.next(&main.Content, &branch.Content, most+1)
		for _, source := range main.Pending() {
			b.add(source)
		}
		if !b.last || b.chunks > most || b.bytes > maxBatchBytes {
			return errBehind
		}
		if branch.Count()+int64(len(b.sources)) != main.Count() {
			return errReplaced
		}
		limited, cancel := context.WithTimeout(ctx, maxFinalTime)
		defer cancel()
		copies, err := write.Convert(limited, j.scope, b.sources, &b.from, &b.to)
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
func (j *job) check(root *catalog.Root) error {
	switch {
	case !root.Reindexing() || root.Reindex.Generation != j.generation:
		return errEnded
	case j.main != 0 && j.main != root.Ref(catalog.Main).Generation:
		return errReplaced
	}
	return nil
}

func (j *job) read(ctx context.Context, f func(main, branch *writer.Content)) error {
	snap, err := j.writer.SnapshotFor(ctx, "")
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

func (j *job) edit(ctx context.Context, weight int, f func(main, branch *writer.Draft) error) error {
	return j.writer.Do(ctx, writer.Edit{Weight: weight, Apply: func(_ context.Context, d *writer.Draft) error {
		if err := j.check(d.Root); err != nil {
			return err
		}
		return f(d, d.At(catalog.ReindexRef))
	}})
}

const (
	pageSize = 1000
	// A batch stops growing at these, however few its chunks.
	maxBatchBytes = 16 << 20
	maxBatchPages = 16
)

// A position is a point in the order of version, and then id.
type position struct {
	version uint64
	id      string
}

// A batch is a stretch of the walk: the sources in it that the branch lacks.
type batch struct {
	sources       []*segment.Source
	chunks, bytes int
	from, to      catalog.Pins
	end           position
	// last says that main has nothing after it.
	last bool
}

func (b *batch) add(source *segment.Source) {
	b.sources, b.chunks, b.bytes = append(b.sources, source), b.chunks+max(source.CountChunks(), 1), b.bytes+write.Weight(source)
}

// next reads on from where the walk is, until it has so many chunks.
func (j *job) next(main, branch *writer.Content, chunks int) batch {
	b := batch{from: main.Ref().Pins, to: branch.Ref().Pins, end: j.walked}
	var text segment.TextReader
	for range maxBatchPages {
		page, more := main.Changes(b.end.version, b.end.id, pageSize)
		for _, info := range page {
			if b.chunks >= chunks || b.bytes >= maxBatchBytes {
				return b
			}
			b.end = position{info.Version, info.ID}
			if !branch.Stamp(info.ID).SameWrite(main.Stamp(info.ID)) {
				b.add(main.Source(&text, info.ID))
			}
		}
		b.last = !more
		if b.last {
			break
		}
	}
	return b
}

// prune takes off the branch whatever is not a copy of a source of main, and starts
// the walk afresh.
func (j *job) prune(ctx context.Context) error {
	j.main, j.walked = 0, position{}
	// After this, no snapshot is older than the root that called for the job.
	if err := j.edit(ctx, 0, func(_, _ *writer.Draft) error { return nil }); err != nil {
		return err
	}
	for after, more := "", true; more; {
		var stale []string
		err := j.read(ctx, func(main, branch *writer.Content) {
			j.main = main.Ref().Generation
			var page []segment.Info
			page, more = branch.Sources(after, pageSize)
			for _, info := range page {
				after = info.ID
				if !branch.Stamp(info.ID).SameWrite(main.Stamp(info.ID)) {
					stale = append(stale, info.ID)
				}
			}
		})
		if err == nil && stale != nil {
			err = j.edit(ctx, 0, func(_, branch *writer.Draft) error {
				branch.Mirror(nil, stale)
				return nil
			})
		}
		if err != nil {
			return err
		}
	}
	return nil
}
