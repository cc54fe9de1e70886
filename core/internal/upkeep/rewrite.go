package upkeep

import (
	"context"
	"errors"
	"io"
	"slices"
	"time"

	"searchd/core/internal/catalog"
	"searchd/core/internal/reserve"
	"searchd/core/internal/segment"
	"searchd/core/internal/sparse"
	"searchd/core/internal/timing"
	"searchd/core/internal/writer"
	"searchd/core/storage"
)

// An effort says how much of the machine a rewrite takes.
type effort struct {
	workers int
	// restUntil is when it stops giving way to searches, or zero for never.
	restUntil time.Time
	// piecemeal lets an erasure that lacks room leave some sources for the next. No caller waits for such a one.
	piecemeal bool
}

// rewriteNext plans a lane's rewrite from the present root, and does it.
// It leaves the inputs claimed, so that a failure can be noted before another job takes them.
func (k *Scheduler) rewriteNext(ctx context.Context, l lane) (inputs job, _ error) {
	erasing, e := l == erasures, effort{workers: 1}
	merging, abandon := context.WithCancel(ctx)
	defer abandon()
	k.writer.Between(func(log *catalog.Log) {
		k.lanes[l].starting = false
		root, now := log.Root(), time.Now()
		planned, at := k.plan(root, l, now)
		if planned == nil || at.After(now) || k.lanes[l].at.After(now) || !k.due(log, l) {
			return
		}
		inputs, k.lanes[l].abandon = planned, abandon
		if urgent, ok := k.timetable().cannotWaitFor(root, inputs, now); ok {
			inputs, erasing = job{urgent}, true
		}
		e = k.effortFor(root, inputs, erasing, now)
		k.claim(inputs)
	})
	if inputs == nil {
		return nil, nil
	}
	if erasing {
		_, err := k.erase(ctx, inputs, e) // A segment that is set apart has its own backoff, so that it delays no other.
		return inputs, err
	}
	if err := k.rewrite(merging, timing.Merge, inputs, e); merging.Err() == nil {
		return inputs, err
	}
	return inputs, ctx.Err()
}

// effortFor lets a rewrite rest only for as long as no deadline needs the time. An erasure that is
// the scope's only one takes all cores.
func (k *Scheduler) effortFor(root *catalog.Root, inputs job, erasing bool, now time.Time) effort {
	t, e := k.timetable(), effort{workers: 1}
	if !erasing {
		e.restUntil = now.Add(t.within / 3) // A removal may come at any moment, and then waits for the merge.
		for _, id := range inputs {
			if s := root.Segment(id); !s.EraseBy.IsZero() {
				e.restUntil = catalog.Earlier(e.restUntil, now.Add(t.lastEnd(s).Sub(now)/2))
			}
		}
		return e
	}
	e.restUntil = catalog.Earlier(t.queue(root.Segments, k.isFree, now).endBy, now.Add(t.erasureTime(root.Segment(inputs[0]))))
	e.piecemeal = true
	if len(withRemovals(root.Segments)) <= len(inputs) {
		e.workers = t.cores
	}
	return e
}

func (k *Scheduler) isFree(id catalog.ID) bool { return !k.claimed[id] && k.apart[id].failures == 0 }

func (k *Scheduler) claim(inputs job) {
	for _, id := range inputs {
		k.claimed[id] = true
	}
}

func (k *Scheduler) unclaim(inputs job) {
	k.writer.Between(func(*catalog.Log) { k.release(inputs) })
}

// release is unclaim for a caller that is between commits already.
func (k *Scheduler) release(inputs job) {
	for _, id := range inputs {
		delete(k.claimed, id)
	}
	k.noteUnclaimed()
}

func (k *Scheduler) noteUnclaimed() {
	close(k.unclaimed)
	k.unclaimed = make(chan struct{})
}

// rewrite replaces claimed segments by others that have only the rows that some ref
// has live. That is both a merge and an erasure.
func (k *Scheduler) rewrite(ctx context.Context, work timing.Work, inputs job, e effort) error {
	return k.writer.Observer.Time(work, func() error {
		return k.writer.WithRefetch(ctx, func() error { return k.tryRewrite(ctx, inputs, e) })
	})
}

// A rewriting is one attempt at a rewrite.
type rewriting struct {
	*writer.Rewrite
	from *writer.Snapshot
	// damaged says that from has only the inputs, since some other segment cannot be mapped.
	damaged bool
	views   []*segment.View
	// owes and params are those of its outputs.
	owes   catalog.Owing
	params segment.Params
}

func (k *Scheduler) tryRewrite(ctx context.Context, inputs job, e effort) (err error) {
	w := k.writer
	r, err := k.beginRewrite(ctx, inputs)
	if err != nil {
		return err
	}
	defer func() { err = k.endRewrite(r, err) }()
	// Its output stands in for its input in a compaction. That of a move must not, since it owes other vectors.
	w.Between(func(*catalog.Log) {
		if step := k.awaited[inputs[0]]; step != nil {
			k.awaited[r.ID] = step
		}
	})

	err = segment.Guard(func() error {
		for _, id := range inputs {
			if view, user := r.from.ToRewrite(id); view != nil {
				r.Inputs, r.views = append(r.Inputs, id), append(r.views, view.Waiting(sparse.Until(ctx)))
				r.owes = r.from.Root.Segment(id).Owes
				r.params = w.Params(user, r.owes)
			}
		}
		if len(r.Inputs) == 0 {
			return nil
		}
		r.params.Yield, r.params.Workers = k.pool.yielder(e.restUntil), e.workers
		if row := r.from.Root.Segment(r.Inputs[0]); len(r.Inputs) == 1 && r.views[0].Erasable() && !needsMerge(row) {
			return k.erasePacks(ctx, r, row, e.piecemeal)
		}
		return k.merge(ctx, r)
	})
	if err != nil || len(r.Inputs) == 0 {
		return err
	}
	return k.commit(ctx, r, reserve.Most, func(d *writer.Draft) { d.Replace(r.Rewrite) })
}

// commit applies a rewrite whose outputs are stored, unless another writer has come between.
func (k *Scheduler) commit(ctx context.Context, r *rewriting, claim reserve.Claim, apply func(*writer.Draft)) error {
	return k.writer.Do(ctx, writer.Edit{RootOnly: r.damaged, Unconfirmed: true, Reserve: claim, Apply: func(_ context.Context, d *writer.Draft) error {
		if !d.Log.InFlight(r.ID) {
			return catalog.ErrFenced
		}
		if err := d.MapOnly(r.Inputs); err != nil {
			return err
		}
		apply(d)
		return nil
	}})
}

// beginRewrite names the upload under the same root that its rows are read from.
func (k *Scheduler) beginRewrite(ctx context.Context, inputs job) (*rewriting, error) {
	w := k.writer
	err := w.Do(ctx, writer.Edit{Unconfirmed: true}) // Maps the segments, if no search has.
	r := &rewriting{damaged: writer.IsDamage(err)}
	if err != nil && !r.damaged {
		return nil, err
	}
	w.Between(func(log *catalog.Log) {
		// The rows of a ref that is not mapped would count as dead.
		r.from = w.LoadedFor("")
		if r.from != nil && (r.damaged || r.from.DamageAt("") != nil) {
			r.from.Release()
			r.damaged = true
		}
		if r.damaged {
			r.from, err = w.LoadOnly(log.Root(), inputs)
		}
		if r.from != nil && r.from.Root == log.Root() {
			r.Rewrite = w.BeginRewrite(r.from, inputs)
		}
	})
	if err != nil {
		return nil, err
	}
	if r.Rewrite == nil {
		if r.from != nil {
			r.from.Release()
		}
		return nil, catalog.ErrFenced
	}
	return r, nil
}

func (k *Scheduler) endRewrite(r *rewriting, err error) error {
	defer r.from.Release()
	for _, out := range r.Outputs {
		out.Whole.Release()
	}
	k.writer.Between(func(log *catalog.Log) {
		k.writer.EndRewrite(r.Rewrite)
		// An erasure's input that has left the root may have been collected, with the packs that were kept.
		if errors.Is(err, storage.ErrNotFound) && !slices.ContainsFunc(r.Inputs, func(id catalog.ID) bool { return log.Root().Segment(id) != nil }) {
			err = nil
		}
		// A fenced writer does not collect, so nothing else would remove its copies.
		if failed := k.writer.PruneCache(log); err == nil {
			err = failed
		}
	})
	return err
}

// erasePacks replaces only the packs that hold dead rows or patched fields. If the disk lacks the room for all of
// those it may take some, and the room that this frees serves the next.
func (k *Scheduler) erasePacks(ctx context.Context, r *rewriting, row *catalog.Segment, piecemeal bool) error {
	view, began := r.views[0], time.Now()
	if piecemeal {
		view = view.WithinRoom(k.spareRoom())
	}
	if view != r.views[0] {
		r.LeftBy = row.EraseBy
	}
	return k.withinRoom(r.Inputs, []float64{float64(row.Cost.Rebuilt)}, func(room *room) error {
		u := k.newUploader(r, room)
		u.old, r.params.Packs = row.Packs, u
		out, err := u.store(ctx, row.Sources, row.Chunks, func(ctx context.Context, head io.Writer) error {
			return segment.Erase(ctx, head, view, r.params)
		})
		if err != nil {
			return err
		}
		r.Outputs = append(r.Outputs, out)
		if erased := out.Row.Erased - row.Erased; erased > 0 { // To fold in patches is less work, and says nothing of the pace.
			k.pool.pace.measure(erasureWork(row, erased), time.Since(began))
		}
		return nil
	})
}

// merge makes as few segments of the live rows as the bounds on one allow.
func (k *Scheduler) merge(ctx context.Context, r *rewriting) error {
	return k.withinRoom(r.Inputs, liveSizes(r.views), func(room *room) error {
		u := k.newUploader(r, room)
		parts := segment.Split(r.views, k.maxSegment())
		for _, read := range parts {
			views := slices.DeleteFunc(slices.Clone(read), func(v *segment.View) bool { return v == nil })
			var live segment.Counts
			var size float64
			for i, own := range liveSizes(views) {
				live, size = live.Plus(views[i].Live()), size+own
			}
			params := r.params
			// Only with packs does the root say what a part costs, so that it is not merged and split again.
			if int64(size) > segment.Sizes.PackedFrom || len(parts) > 1 {
				params.Packs = u
			}
			out, err := u.store(ctx, live.Sources, live.Chunks, func(ctx context.Context, head io.Writer) error {
				return segment.Merge(ctx, head, views, params)
			})
			if err != nil {
				return err
			}
			out.Read = read
			r.Outputs = append(r.Outputs, out)
		}
		return nil
	})
}

func (k *Scheduler) newUploader(r *rewriting, room *room) *uploader {
	return &uploader{w: k.writer, room: room, first: r.ID, owes: r.owes, scopeBytes: r.from.Root.SegmentBytes()}
}

// liveSizes estimates the bytes that the live rows of each view take.
func liveSizes(views []*segment.View) (sizes []float64) {
	for _, v := range views {
		sizes = append(sizes, float64(v.Size())*v.LiveShare())
	}
	return sizes
}

func (k *Scheduler) maxSegment() int64 { return min(maxCompacted, k.writer.Cache.MaxSegment()) }
