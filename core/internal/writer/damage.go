package writer

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"

	"searchd/core/internal/cache"
	"searchd/core/internal/catalog"
	"searchd/core/internal/segment"
	"searchd/core/internal/sparse"
)

// IsDamage reports whether an error comes from stored bytes that are wrong or lost.
func IsDamage(err error) bool {
	return errors.Is(err, catalog.ErrCorrupt) || errors.Is(err, segment.ErrCorrupt) || errors.Is(err, sparse.ErrDamaged)
}

// IsTooNew reports whether an error comes from a format that only a later release reads.
func IsTooNew(err error) bool {
	return errors.Is(err, catalog.ErrTooNew) || errors.Is(err, segment.ErrTooNew)
}

// NoRef is a name that no ref has, for work that needs none to be undamaged.
const NoRef = "\x00"

// DamageAt returns what kept a ref from being mapped, or any ref if only is "".
func (s *Snapshot) DamageAt(only string) error {
	for _, c := range s.damaged {
		if only == "" || only == c.Name {
			return c.Damage
		}
	}
	return nil
}

// hasKnownDamage reports whether one of the snapshot's files has been found damaged.
func (s *Snapshot) hasKnownDamage() bool {
	return errors.Is(s.DamageAt(""), segment.ErrCorrupt) || segment.Inspect(s.views, math.MaxInt64) != nil
}

// damageAt is Snapshot.DamageAt, with what has been found in mapped segments.
func (d *Draft) damageAt(only string) error {
	for _, ref := range d.Root.Refs {
		if only != "" && only != ref.Name {
			continue
		}
		at := d.At(ref.Name)
		if at.Damage != nil {
			return at.Damage
		}
		if err := segment.Inspect(at.Views, math.MaxInt64); err != nil { // loadSnapshot has just looked.
			return err
		}
	}
	return nil
}

// WithRefetch is Cache.WithRefetch for work on this scope. Do and SnapshotFor use it
// themselves, so only work that reads a snapshot needs it.
func (w *Writer) WithRefetch(ctx context.Context, work func() error) error {
	return w.Cache.WithRefetch(1, work, func(found error) error { return w.Refetch(ctx, found) })
}

// Refetch cures what a read has met, as far as that is no damage in the store.
func (w *Writer) Refetch(ctx context.Context, found error) error {
	gone, ok := errors.AsType[cache.GoneError](found)
	if !ok {
		return w.RefetchDamagedCopies(ctx)
	}
	var collected bool
	err := w.submitOrLeave(ctx, Edit{RootOnly: true, refresh: true, Apply: func(_ context.Context, d *Draft) error {
		collected = d.Log.Root().SegmentObjects()[gone.ID] == 0
		return nil
	}})
	if err == nil && collected {
		w.Cache.NoteRefetch()
	}
	return err
}

// RefetchDamagedCopies verifies the scope's mapped copies, and fetches anew those that fail.
func (w *Writer) RefetchDamagedCopies(ctx context.Context) error {
	return w.submitOrLeave(ctx, Edit{Only: NoRef, Unconfirmed: true, recheck: true})
}

// recheck marks the damaged copies, which loadSnapshot then replaces.
func (w *Writer) recheck(edits []*request) {
	if s := w.current.Load(); s != nil && slices.ContainsFunc(edits, func(r *request) bool { return r.recheck }) {
		segment.Recheck(s.views)
	}
}

// LoadOnly maps just some of a root's segments, so that they can be rewritten
// while another is damaged. It maps the patches too, unless the damage is among those. The caller
// releases the snapshot, which is not for searches.
func (w *Writer) LoadOnly(root *catalog.Root, ids []catalog.ID) (*Snapshot, error) {
	if patches := root.PatchSegments(); len(patches) > 0 {
		if s, err := w.loadOnly(root, slices.Concat(ids, patches)); !IsDamage(err) {
			return s, err
		}
	}
	return w.loadOnly(root, ids)
}

func (w *Writer) loadOnly(root *catalog.Root, ids []catalog.ID) (*Snapshot, error) {
	s, err := w.load(root, nil, func(id catalog.ID) bool { return slices.Contains(ids, id) })
	if err != nil {
		return nil, err
	}
	if err := s.DamageAt(""); err != nil {
		s.Release()
		return nil, err
	}
	return s, nil
}

// MapOnly gives a live scope's draft the views of some segments, if it lacks
// them, so that a RootOnly edit can Replace those.
func (d *Draft) MapOnly(ids []catalog.ID) error {
	if d.mapped && d.damageAt("") == nil {
		return nil
	}
	s, err := d.w.LoadOnly(d.Log.Root(), ids)
	if err != nil {
		return err
	}
	d.borrowed = append(d.borrowed, s)
	for _, ref := range d.Root.Refs {
		at := d.At(ref.Name)
		if d.mapped && at.Damage == nil {
			continue
		}
		if len(at.Views) == 0 {
			at.Views = make([]*segment.View, len(ref.Uses))
		}
		for i, use := range ref.Uses {
			at.Views[i] = cmp.Or(s.At(ref.Name).View(use.Segment), at.Views[i])
		}
		at.linkPatches()
	}
	return nil
}
