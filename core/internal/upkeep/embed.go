package upkeep

import (
	"cmp"
	"context"
	"errors"
	"io"
	"slices"
	"time"

	"searchd/core/internal/catalog"
	vectors "searchd/core/internal/embedding"
	"searchd/core/internal/reserve"
	"searchd/core/internal/segment"
	"searchd/core/internal/writer"
)

// Owed vectors are made in steps. A step
//
//  1. reads the newest sources of one segment that owes any;
//  2. has them embedded, which may take long, and holds no segment meanwhile;
//  3. moves them to a new segment, from wherever they are by then.

// A Step is some sources that are owed vectors, with the pins that they are stored under.
type Step struct {
	Sources []*segment.Source
	// Pins may await their model, and Embed then completes them.
	Pins catalog.Pins
	// Most is how many chunks to embed at most, or 0 for all.
	Most int
}

// Embed gives a step's sources their vectors, and calls store with them.
type Embed func(ctx context.Context, w *writer.Writer, step *Step, store func([]*segment.Analysed) error) error

// A step stops growing at maxStepBytes. One large source is done in about stepsPerSource, since
// each writes all of it again.
const (
	maxStepBytes   = 8 << 20
	stepsPerSource = 8
)

// embedNext does one step.
func (k *Scheduler) embedNext(ctx context.Context) error {
	stepping, abandon := context.WithCancel(ctx)
	defer abandon()
	k.writer.Between(func(*catalog.Log) { k.lanes[embedding].abandon = abandon })
	var step Step
	err := k.writer.WithRefetch(stepping, func() (err error) {
		step, err = k.readStep(stepping)
		return err
	})
	if err == nil && len(step.Sources) == 0 {
		return nil
	}
	began, owed := time.Now(), 0
	for _, source := range step.Sources {
		owed += source.CountOwed()
	}
	if err == nil {
		err = k.pool.Embed(stepping, k.writer, &step, func(copies []*segment.Analysed) error {
			return k.writer.WithRefetch(stepping, func() error { return k.moveAll(stepping, &step.Pins, copies) })
		})
	}
	if stepping.Err() != nil {
		return ctx.Err()
	}
	if err != nil {
		return k.debt.noteFailure(&step, err)
	}
	k.debt.noteStep(min(owed, cmp.Or(step.Most, owed)), time.Since(began))
	return nil
}

// An owedSource is where one lies.
type owedSource struct {
	ordinal uint32
	version uint64
}

// readStep returns no sources if none is owed any longer.
func (k *Scheduler) readStep(ctx context.Context) (step Step, err error) {
	// The published snapshot may be older than the root that called for the step.
	if err := k.writer.Do(ctx, writer.Edit{Unconfirmed: true}); err != nil {
		return step, err
	}
	snap, err := k.writer.SnapshotFor(ctx, "")
	if err != nil {
		return step, err
	}
	defer snap.Release()
	err = segment.Guard(func() error {
		view, user, owed := k.newestOwed(snap)
		if view == nil && k.debt.retrySetAside() {
			view, user, owed = k.newestOwed(snap)
		}
		if view == nil {
			return nil
		}
		step.Pins = user.Ref().Pins
		var text segment.TextReader
		room, bytes := k.debt.stepChunks(), 0
		if first := view.OwedOf(owed[0].ordinal); first > 2*room {
			from, to := view.SourceRows(owed[0].ordinal)
			step.Most = max(room, (to-from)/stepsPerSource)
		}
		for _, source := range owed {
			room, bytes = room-view.OwedOf(source.ordinal), bytes+view.SourceSize(source.ordinal)
			if len(step.Sources) > 0 && (room < 0 || bytes > maxStepBytes) {
				break
			}
			step.Sources = append(step.Sources, text.Source(view.Segment, source.ordinal))
		}
		return nil
	})
	return step, err
}

// newestOwed returns the segment with the newest write that is owed vectors, a ref that uses it,
// and its newest sources, in that order. It passes over those that are set aside.
func (k *Scheduler) newestOwed(snap *writer.Snapshot) (newest *segment.View, user *writer.Content, owed []owedSource) {
	for _, row := range snap.Root.Segments {
		if row.Owes == catalog.OwesNone {
			continue
		}
		view, ref := snap.LiveInAnyRef(row.ID)
		if view == nil {
			continue
		}
		var own []owedSource
		for ordinal := range view.NewestFirst {
			if !k.debt.isSetAside(view.IDBytes(ordinal)) {
				own = append(own, owedSource{ordinal, view.Version(ordinal)})
			}
			if len(own) == k.debt.stepChunks() {
				break
			}
		}
		if len(own) > 0 && (newest == nil || own[0].version > owed[0].version) {
			newest, user, owed = view, ref, own
		}
	}
	return newest, user, owed
}

// moveAll puts copies in the place of their sources. One that has been removed meanwhile is dropped.
func (k *Scheduler) moveAll(ctx context.Context, pins *catalog.Pins, copies []*segment.Analysed) error {
	for {
		snap, err := k.writer.SnapshotFor(ctx, "")
		if err != nil {
			return err
		}
		var from job
		err = segment.Guard(func() error {
			if i := slices.IndexFunc(snap.Root.Segments, func(row catalog.Segment) bool { return findMoves(snap, &row, pins, copies).user != nil }); i >= 0 {
				from = job{snap.Root.Segments[i].ID}
			}
			return nil
		})
		snap.Release()
		if err != nil || from == nil {
			return err
		}
		if err := k.move(ctx, from, pins, copies); err != nil {
			return err
		}
	}
}

// moves are the sources of one segment that have better copies.
type moves struct {
	// user is a ref that uses the segment, or nil if there are no such sources.
	user     *writer.Content
	ordinals []uint32
	copies   []*segment.Analysed
}

func findMoves(snap *writer.Snapshot, row *catalog.Segment, pins *catalog.Pins, copies []*segment.Analysed) (m moves) {
	if row.Owes == catalog.OwesNone {
		return m
	}
	view, user := snap.LiveInAnyRef(row.ID)
	if view == nil {
		return m
	}
	if own := &user.Ref().Pins; !own.SameTerms(pins) || !vectors.SameVectors(own, pins) {
		return m
	}
	for _, a := range copies {
		ordinal, ok := view.Find(a.Source.ID)
		if !ok || view.Version(ordinal) != a.Source.Version || view.Revision(ordinal) != a.Source.Revision {
			continue
		}
		if row.Owes == catalog.OwesAll || view.OwedOf(ordinal) > a.Source.CountOwed() {
			m = moves{user, append(m.ordinals, ordinal), append(m.copies, a)}
		}
	}
	return m
}

var errNoProgress = errors.New("the embedder left a source without any vector")

// move is a rewrite of only some sources. It claims no segment: if a merge takes the input first,
// it commits nothing, and a merge that ends later leaves the moved sources dead.
func (k *Scheduler) move(ctx context.Context, from job, pins *catalog.Pins, copies []*segment.Analysed) (err error) {
	r, err := k.beginRewrite(ctx, from)
	if err != nil {
		return err
	}
	defer func() { err = k.endRewrite(r, err) }()
	var m moves
	err = segment.Guard(func() error {
		if row := r.from.Root.Segment(from[0]); row != nil {
			m = findMoves(r.from, row, pins, copies)
		}
		return nil
	})
	if err != nil || m.user == nil {
		return err
	}
	r.Inputs, r.owes = from, writer.OwingOf(m.copies[0].Source)
	if r.owes == catalog.OwesAll {
		return errNoProgress
	}
	params := k.writer.Params(m.user, r.owes)
	err = k.withinRoom(nil, nil, func(room *room) error {
		out, err := k.newUploader(r, room).store(ctx, int64(len(m.copies)), writer.CountChunks(m.copies), func(_ context.Context, head io.Writer) error {
			return segment.Write(head, m.copies, params)
		})
		if err == nil {
			out.Row.IndexAt = writer.IndexAt(&out.Row, params)
			r.Outputs = append(r.Outputs, out)
		}
		return err
	})
	if err != nil {
		return err
	}
	return k.commit(ctx, r, reserve.None, func(d *writer.Draft) { d.Move(r.Rewrite, m.ordinals) })
}
