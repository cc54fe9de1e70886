package catalog

import (
	"context"
	"errors"
	"time"

	"searchd/core/storage"
)

// DropDamaged commits a Dropped or Ended root on top of a damaged newest one, so that
// all of the scope's objects are erased by due. It reports whether the newest root was
// damaged. No other commit of this process may run meanwhile.
func DropDamaged(ctx context.Context, store storage.Store, scope string, state State, due time.Time) (bool, error) {
	number, err := newestNumber(ctx, store, scope)
	if err != nil || number == 0 {
		return false, err
	}
	if _, err := readRoot(ctx, store, scope, number); !errors.Is(err, ErrCorrupt) {
		return false, err
	}
	// No counter rises by more than one in a commit, so none is above the number.
	lost := &Root{Number: number, Epoch: number, Incarnation: number, Version: number, Generation: number}
	switch parent, err := readRoot(ctx, store, scope, number-1); {
	case err == nil:
		lost.Epoch, lost.Lineage, lost.CopiedFrom = max(lost.Epoch, parent.Epoch), parent.Lineage, parent.CopiedFrom
		if parent.State == Ended {
			state = Ended
		}
	case !errors.Is(err, ErrCorrupt) && !errors.Is(err, storage.ErrNotFound):
		return false, err
	}
	log, next := NewLog(store, scope), lost.Clone()
	log.adoptRoot(lost)
	next.State, next.Version = state, number+1
	next.ScheduleErasure(due)
	return true, log.Commit(ctx, next, Commit{}, func() error { return nil })
}
