package writer

import (
	"errors"
	"slices"

	"searchd/core/internal/catalog"
	"searchd/core/internal/reserve"
	"searchd/core/storage"
)

// isDiskFull reports whether a commit to a directory certainly failed, for lack of room.
func (w *Writer) isDiskFull(err error) bool {
	return w.local && errors.Is(err, storage.ErrFull) && !errors.Is(err, catalog.ErrAmbiguous) && w.log.Ready()
}

// retryOnReserve is failEdits for a group that met a full disk. An edit with a claim on the
// reserve gets a commit that it shares only with those of the same claim.
func (w *Writer) retryOnReserve(edits []*request, full error) (undecided []*request) {
	i := slices.IndexFunc(edits, func(r *request) bool { return r.changed && r.Reserve != reserve.None })
	if i < 0 {
		return failEdits(edits, full)
	}
	claim := edits[i].Reserve
	var claimants []*request
	for _, r := range edits {
		if r.Reserve == claim {
			claimants = append(claimants, r)
		} else {
			undecided = append(undecided, r)
		}
	}
	if left, err := w.attemptOnReserve(claimants, claim); err != nil {
		undecided = append(undecided, failEdits(left, err)...)
	}
	return undecided
}

// attemptOnReserve is attempt with a claim. Scopes take turns, and each gives back what its
// commit has made garbage before the next begins. So the reserve need only hold one commit.
func (w *Writer) attemptOnReserve(edits []*request, claim reserve.Claim) ([]*request, error) {
	w.ReserveTurn <- struct{}{}
	defer func() { <-w.ReserveTurn }()
	before := w.log.Root()
	if before.Number == 0 { // A scope's first root takes room for good, even if it ends the scope.
		claim = reserve.Most
	}
	left, err := w.attempt(reserve.With(w.ctx, claim), edits, false)
	if err == nil && w.log.Root() != before {
		_ = w.log.Reclaim(w.ctx) // The commit stands, and upkeep collects whatever this leaves.
	}
	return left, err
}

// deleteUploads frees the room that a failed commit took. A collection would come too late
// for the next commit, and never if this writer has made none.
func (d *Draft) deleteUploads() {
	keys := make([]string, len(d.uploads))
	for i, u := range d.uploads {
		keys[i] = u.id.Key(d.w.Scope)
	}
	if len(keys) > 0 {
		_ = d.w.Store.Delete(d.w.ctx, keys...) // What stays is garbage like any other.
	}
}
