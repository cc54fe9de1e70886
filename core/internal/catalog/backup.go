package catalog

import (
	"context"
	"errors"
	"fmt"
	"hash/fnv"
	"math/rand/v2"
	"slices"
	"time"

	"searchd/core/storage"
)

// A CopySource says what a backup copied a scope from. Later commits keep it.
type CopySource struct {
	Lineage, Version uint64
	// UserState is the source root's userStateHash when it was copied.
	UserState uint64
}

// userStateHash changes with whatever a user does to a scope, and not with upkeep.
func (r *Root) userStateHash() uint64 {
	h := fnv.New64a()
	fmt.Fprintln(h, r.State, r.Incarnation, r.Version, r.Generation)
	for _, ref := range r.Refs {
		fmt.Fprintln(h, ref.Name, ref.Generation, ref.Version)
	}
	return h.Sum64()
}

// HasUserWrites is false only for a backup that no user has changed since it was made.
func (r *Root) HasUserWrites() bool {
	return r.CopiedFrom == nil || r.CopiedFrom.UserState != r.userStateHash()
}

// SharesHistory reports whether r and a backup have a history in common, and whether r has
// all of the backup's.
func (r *Root) SharesHistory(backup *Root) (related, descends bool) {
	from := backup.CopiedFrom
	switch {
	case from == nil:
		return false, false
	case from.Lineage == r.Lineage:
		return true, from.Version <= r.Version
	case r.CopiedFrom != nil && (r.CopiedFrom.Lineage == backup.Lineage || r.CopiedFrom.Lineage == from.Lineage):
		// r was restored from the backup, or copied from the same scope.
		return true, from.Version <= r.CopiedFrom.Version
	}
	return false, false
}

// CopiedIn reports whether a backup has r's content, in the same objects.
func (r *Root) CopiedIn(backup *Root) bool {
	return !backup.HasUserWrites() && *backup.CopiedFrom == CopySource{r.Lineage, r.Version, r.userStateHash()} &&
		slices.Equal((&Root{Refs: r.Refs}).encode(), (&Root{Refs: backup.Refs}).encode())
}

// CommitCopy makes source's content the state of a scope in another store, whose
// newest root is old. The objects must be there. The error is
// ErrFenced if old was not the newest.
func CommitCopy(ctx context.Context, store storage.Store, scope string, source, old *Root) error {
	next := source.Clone()
	next.Holds, next.PendingErasures = nil, nil
	next.CopiedFrom = &CopySource{source.Lineage, source.Version, source.userStateHash()}
	next.Lineage = rand.Uint64()
	if old.CopiedFrom != nil && old.CopiedFrom.Lineage == source.Lineage {
		next.Lineage = old.Lineage
	}
	// DropDamaged relies on no counter being above the number.
	next.Number, next.Epoch = max(source.Number, old.Number+1), max(source.Epoch, old.Epoch+1)
	id := rand.Uint64()
	next.Commits = slices.Clone(source.Commits)
	if len(next.Commits) == 0 {
		next.Commits = []Commit{{}}
	}
	next.Commits[len(next.Commits)-1].ID = id

	// The new number may skip some, so creating it would not show that old was the newest.
	switch number, err := newestNumber(ctx, store, scope); {
	case err != nil:
		return err
	case number != old.Number:
		return ErrFenced
	}
	sent := NewLog(store, scope).create(ctx, next, nil)
	top, err := loadNewest(ctx, store, scope, nil, old.Number)
	switch {
	case err == nil && len(top.Commits) > 0 && top.Commits[len(top.Commits)-1].ID == id:
		return nil
	case err == nil && top.Number > old.Number:
		return ErrFenced
	case err == nil && sent == nil:
		err = errListingBehind
	}
	return errors.Join(sent, err)
}

// A Hold keeps the objects of an earlier root in storage while a backup reads
// them. It expires unless it is renewed, so a dead process leaves no lock.
type Hold struct {
	ID      uint64
	Until   time.Time
	Objects []ID
}

// Content returns the objects that the refs need, once each, without those that
// only a Hold keeps.
func (r *Root) Content() (ids []ID) {
	bare, seen := *r, map[ID]bool{}
	bare.Holds = nil
	for id := range bare.Objects() {
		if !seen[id] {
			ids, seen[id] = append(ids, id), true
		}
	}
	return ids
}

// Release ends the chosen holds of a root that is being edited, and reports whether
// there were any. What they alone kept must leave storage by due.
func (r *Root) Release(chosen func(Hold) bool, due time.Time) bool {
	if !slices.ContainsFunc(r.Holds, chosen) {
		return false
	}
	before := len(r.reached())
	r.Holds = slices.DeleteFunc(r.Holds, chosen)
	if len(r.reached()) < before {
		r.ScheduleErasure(due)
	}
	return true
}

// FirstHoldExpiry returns when the first hold expires, or zero.
func (r *Root) FirstHoldExpiry() (at time.Time) {
	for _, h := range r.Holds {
		at = Earlier(at, h.Until)
	}
	return at
}
