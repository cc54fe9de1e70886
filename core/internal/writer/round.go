package writer

import (
	"context"
	"errors"
	"slices"

	"searchd/core/internal/catalog"
	"searchd/core/internal/segment"
	"searchd/core/internal/timing"
	"searchd/core/storage"
)

// A group is decided afresh this often when other writers keep getting in first.
const maxFences = 4

// round gives each edit of a group its outcome.
func (w *Writer) round(edits []*request) {
	if len(edits) == 0 {
		return
	}
	w.recheck(edits)
	defer w.trackFreshness(w.log.Root(), slices.ContainsFunc(edits, isRefresh))
	for fences := 0; len(edits) > 0; {
		before := w.log.Root()
		fresh := before == nil
		err := w.log.Open(w.ctx)
		if err == nil {
			edits, err = w.attempt(w.ctx, edits, fresh)
		}
		switch {
		case err == nil:
			return
		case errors.Is(err, catalog.ErrFenced) && fences < maxFences:
			fences++
			// Do not list again for a refresh: beside a busy writer, two listings never agree.
			for _, r := range edits {
				r.Unconfirmed = r.Unconfirmed || r.refresh && w.log.Root() != before
			}
		case w.isDiskFull(err):
			edits = w.retryOnReserve(edits, err)
		default:
			edits = failEdits(edits, err)
		}
	}
}

// failEdits gives err to the edits that made changes, or to all if none did. It
// returns the others, whose answers may rest on those changes.
func failEdits(edits []*request, err error) (undecided []*request) {
	some := slices.ContainsFunc(edits, func(r *request) bool { return r.changed })
	for _, r := range edits {
		r.err = err
		if some && !r.changed {
			undecided = append(undecided, r)
		}
	}
	return undecided
}

// attempt applies the edits to one draft and commits it. With an error, it
// returns those that still lack an outcome. Fresh says that the root was listed
// after the edits arrived. Only the commit gets ctx.
func (w *Writer) attempt(ctx context.Context, edits []*request, fresh bool) ([]*request, error) {
	for _, r := range edits {
		r.changed = false
	}
	// Searches must not stay on a snapshot that is known to be old.
	if w.current.Load() != nil || slices.ContainsFunc(edits, readsSegments) {
		if err := w.loadSnapshot(edits); errors.Is(err, catalog.ErrFenced) {
			return edits, err
		} else if err != nil {
			edits = slices.DeleteFunc(slices.Clone(edits), func(r *request) bool {
				r.err = err
				return readsSegments(r) || isRefresh(r)
			})
		}
	}

	d := w.draft()
	defer d.finish()
	for _, r := range edits {
		r.err = nil
		if readsSegments(r) {
			r.err = d.damageAt(r.Only)
		}
		if r.err != nil || r.Apply == nil {
			continue
		}
		before := d.edits
		r.err = segment.Guard(func() error { return r.Apply(w.ctx, d) })
		r.changed = d.edits != before
	}
	switch {
	case d.edits > 0 && w.selfTestPending():
		return edits, errSelfTestPending
	case d.edits > 0:
		err := w.Observer.Time(timing.Commit, func() error { return d.commit(ctx) })
		if w.isDiskFull(err) {
			d.deleteUploads()
		}
		return edits, err
	case !fresh && slices.ContainsFunc(edits, needsConfirmation):
		return edits, w.log.Confirm(w.ctx)
	}
	return nil, nil
}

func readsSegments(r *request) bool { return !r.RootOnly }

func needsConfirmation(r *request) bool { return !r.Unconfirmed }

func isRefresh(r *request) bool { return r.refresh }

// loadSnapshot publishes a snapshot of the Log's root, unless that is done, its copies
// are undamaged, and it has the refs that the edits need. Damage is an error only if
// it leaves no ref to serve.
func (w *Writer) loadSnapshot(edits []*request) error {
	root, old := w.log.Root(), w.current.Load()
	if old != nil && old.Root == root {
		lacking := slices.ContainsFunc(edits, func(r *request) bool { return readsSegments(r) && old.DamageAt(r.Only) != nil })
		if err := segment.Inspect(old.views, 0); !lacking && (err == nil || w.local) {
			return nil
		}
	}
	s, err := w.load(root, old, func(catalog.ID) bool { return true })
	if err != nil {
		return err
	}
	if slices.ContainsFunc(s.damaged, func(c *Content) bool { return errors.Is(c.Damage, storage.ErrNotFound) }) ||
		s.Settings != nil && errors.Is(s.Settings.Damage, storage.ErrNotFound) {
		// Either the root is old and its objects were collected, or they are lost.
		err = w.log.Confirm(w.ctx)
	}
	if err == nil && len(s.refs) == 0 {
		err = s.DamageAt("")
	}
	if err != nil {
		s.Release()
		return err
	}
	w.publish(s)
	return w.PruneCache(w.log)
}

// PruneCache removes the scope's copies of segments that are no longer needed.
// It must run on the writer's goroutine.
func (w *Writer) PruneCache(log *catalog.Log) error {
	return w.Cache.PruneTo(w.Scope, log.Root(), log.InFlight)
}
