// Package backup owns the copying of one scope to another store.
//
//  1. The destination's root is written last, and nothing is pruned before it, so
//     the earlier copy can be served until the new one can.
//  2. Only a copy that holds nothing of its own is replaced.
//  3. An object is verified before it is sent, and read back after.
//  4. Only what was listed before the run's own root is pruned, so a later run
//     keeps its uploads.
package backup

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"slices"

	"searchd/core/internal/catalog"
	"searchd/core/internal/fault"
	"searchd/core/internal/redact"
	"searchd/core/internal/writer"
	"searchd/core/storage"
)

// A refusal is a reason not to start, or not to finish.
type refusal struct {
	code     fault.Code
	why, fix string
}

func (r refusal) Error() string { return r.why }

const (
	goElsewhere = "choose another destination, or drop the scope there"
	runAgain    = "run the backup again"
)

var (
	errNoScope      = refusal{fault.ErrNotFound, "the scope does not exist", "check its name"}
	errSameStore    = refusal{fault.ErrInvalid, "the destination is the storage itself", "choose another"}
	errForeign      = refusal{fault.ErrConflict, "the destination holds another scope of this name", goElsewhere}
	errWritten      = refusal{fault.ErrConflict, "the copy at the destination has been written to since", goElsewhere}
	errNewer        = refusal{fault.ErrConflict, "the copy at the destination has changes that this scope lacks", goElsewhere}
	errUnreadable   = refusal{fault.ErrConflict, "the root at the destination cannot be read", goElsewhere}
	errRival        = refusal{fault.ErrBusy, "another process is changing the destination", runAgain}
	errHoldLost     = refusal{fault.ErrBusy, "the scope was dropped meanwhile, or the snapshot's pin lapsed", runAgain}
	errTooManyHolds = refusal{fault.ErrBusy, fmt.Sprintf("%d backups of it are running already", maxHolds), runAgain}
)

// A destinationError is a failure of the store that is copied to.
type destinationError struct{ error }

func (e destinationError) Unwrap() error { return e.error }

func atDestination(err error) error {
	if err == nil {
		return nil
	}
	return destinationError{err}
}

// explain turns the errors that only a backup has into a fault.Error.
func explain(scope string, err error) error {
	if r, ok := errors.AsType[refusal](err); ok {
		return fault.Errorf(r.code, "scope %q was not backed up: %s; %s", scope, redact.Error(err), r.fix)
	}
	if _, ok := errors.AsType[destinationError](err); !ok {
		return err
	}
	if errors.Is(err, storage.ErrFull) {
		return fault.Errorf(fault.ErrFull, "scope %q was not backed up: the destination is full; make room and %s", scope, runAgain)
	}
	return fault.Errorf(fault.ErrStorage, "scope %q was not backed up: the destination failed: %s; %s", scope, redact.Error(err), runAgain)
}

// A Result describes a finished run.
type Result struct {
	// Root is the state that was copied.
	Root             *catalog.Root
	Sent, Pruned     int
	Bytes, SentBytes int64
}

// A run is one backup of one scope.
type run struct {
	Result
	from   *writer.Writer
	to     storage.Store
	verify bool
	scope  string
	// old is the destination's root, and found what else it had at the start.
	old   *catalog.Root
	found []catalog.Listed
}

// Run brings the destination's copy of a scope up to date. With verify, it also compares
// the objects that an earlier run has vouched for.
func Run(ctx context.Context, from *writer.Writer, to storage.Store, verify bool) (Result, error) {
	r := &run{from: from, to: to, verify: verify, scope: from.Scope}
	err := r.copy(ctx)
	return r.Result, explain(r.scope, err)
}

func (r *run) copy(ctx context.Context) error {
	if err := r.checkDestination(ctx); err != nil || r.Root.State == catalog.Dropped && len(r.found) == 0 {
		return err
	}
	if len(r.wanted()) > 0 {
		h, err := takeHold(ctx, r.from)
		if err != nil {
			return err
		}
		r.Root = h.root
		err = r.sendAll(ctx)
		held, releaseErr := h.release(ctx) // A hold that cannot be released expires.
		if err != nil && releaseErr == nil && !held {
			return errHoldLost
		}
		if err != nil {
			return err
		}
	}
	err := r.finish(ctx)
	if errors.Is(err, catalog.ErrFenced) {
		return errRival
	}
	return atDestination(err)
}

// checkDestination reads both sides, and refuses a destination that must not be replaced.
func (r *run) checkDestination(ctx context.Context) (err error) {
	// The destination comes first, so that another run cannot make it the newer.
	r.old, err = catalog.Load(ctx, r.to, r.scope)
	if errors.Is(err, catalog.ErrCorrupt) || errors.Is(err, catalog.ErrTooNew) {
		return fmt.Errorf("%w (%v)", errUnreadable, err)
	}
	if err == nil {
		r.found, err = catalog.Inventory(ctx, r.to, r.scope)
	}
	if err != nil {
		return atDestination(err)
	}
	err = edit(ctx, r.from, func(d *writer.Draft) error {
		r.Root = d.Log.Root()
		return nil
	})
	switch {
	case err != nil:
		return err
	case r.Root.Number == 0:
		return errNoScope
	case r.old.Number == 0:
		return nil
	}
	related, descends := r.Root.SharesHistory(r.old)
	// Only a root of the same lineage can be this very one, under another URL.
	if r.old.Lineage == r.Root.Lineage {
		if err := r.checkDifferentStores(ctx); err != nil {
			return err
		}
	}
	switch {
	case r.old.State == catalog.Dropped: // There is nothing to lose.
	case !related:
		return errForeign
	case r.old.HasUserWrites():
		return errWritten
	case !descends:
		return errNewer
	}
	return nil
}

// checkDifferentStores leaves an empty object in the destination, and looks for it in the source.
func (r *run) checkDifferentStores(ctx context.Context) error {
	key := "probe/backup-" + rand.Text()
	if err := r.to.Create(ctx, key, func(io.Writer) error { return nil }); err != nil {
		return atDestination(err)
	}
	seen, err := r.from.Store.List(ctx, key, "", 1)
	if len(seen) > 0 {
		err = errSameStore
	}
	return errors.Join(err, atDestination(r.to.Delete(context.WithoutCancel(ctx), key)))
}

// finish writes the root and prunes, unless the destination is as it should be.
func (r *run) finish(ctx context.Context) error {
	needed := map[catalog.ID]bool{}
	for _, id := range r.Root.Content() {
		needed[id] = true
	}
	listed, err := catalog.Inventory(ctx, r.to, r.scope)
	if err != nil {
		return err
	}
	var roots, objects []string
	var present int
	for _, object := range listed {
		switch {
		case needed[object.ID]:
			present, r.Bytes = present+1, r.Bytes+object.Size
		case object.Number > 0:
			roots = append(roots, object.Key)
		case !object.ID.IsZero():
			objects = append(objects, object.Key)
		}
	}
	if present < len(needed) {
		return catalog.ErrFenced
	}
	if len(objects) > 0 || len(roots) > 1 || !r.Root.CopiedIn(r.old) {
		if err := catalog.CommitCopy(ctx, r.to, r.scope, r.Root, r.old); err != nil {
			return err
		}
		// Roots go first, so that none outlives its objects.
		for _, keys := range slices.DeleteFunc([][]string{roots, objects}, func(keys []string) bool { return keys == nil }) {
			if err := r.to.Delete(ctx, keys...); err != nil {
				return err
			}
		}
		r.Pruned = len(objects)
	}
	return nil
}
