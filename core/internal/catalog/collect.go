package catalog

import (
	"context"
	"errors"
	"slices"
	"time"

	"searchd/core/storage"
)

const rootsKept = 2

var errNotOwner = errors.New("garbage is collected only after a confirmed commit of one's own")

// Owner reports whether Root is this writer's confirmed commit, with no other
// undecided. Only then may it collect.
func (l *Log) Owner() bool { return l.Ready() && !l.ownedSince.IsZero() }

// MayHaveGarbage reports whether this writer may have garbage to collect.
func (l *Log) MayHaveGarbage() bool { return l.mayHaveGarbage && !l.ownedSince.IsZero() }

// PruneAt returns when the old roots that the last pass had to keep may be deleted,
// or zero if it kept none.
func (l *Log) PruneAt() time.Time { return l.pruneAt }

// expireRecent drops from recent the commits that are older than rootGrace, which lets the
// roots before them be pruned.
func (l *Log) expireRecent() {
	for len(l.recent) > 0 && (l.local || time.Since(l.recent[0].at) >= rootGrace) {
		l.prunableBelow, l.recent = l.recent[0].root, l.recent[1:]
	}
}

// A Collection is one pass over a scope's garbage: Log.Collect, List,
// Log.Choose, Delete. List and Delete do not touch the Log, so commits go on
// meanwhile.
type Collection struct {
	store       storage.Store
	scope       string
	roots, data []storage.Object
	rootsKept   uint64

	garbage []string
	// ErasedThrough is the last root whose pending erasures are done, once Delete has succeeded.
	ErasedThrough uint64
	// EpochRaised means that the pass found orphans of a higher epoch. The Log has taken that
	// epoch, and must commit under it before a later pass may delete them.
	EpochRaised bool
}

// Collect starts a pass.
func (l *Log) Collect() *Collection {
	c := &Collection{store: l.store, scope: l.scope, rootsKept: rootsKept, ErasedThrough: l.root.Number}
	for _, whole := range l.inFlight {
		c.ErasedThrough = min(c.ErasedThrough, whole) // It may copy rows that were removed since.
	}
	l.mayHaveGarbage, l.pruneAt = false, time.Time{}
	return c
}

// Reclaim makes a whole pass at once, in a directory that is full. A live scope keeps only
// its newest root, so that the last commit takes no more files than the one before it did.
// Pending erasures are left for the next pass to clear.
func (l *Log) Reclaim(ctx context.Context) error {
	c := l.Collect()
	defer l.NoteGarbageLeft()
	if l.root.State == Live {
		c.rootsKept = 1
	}
	if err := c.List(ctx); err != nil {
		return err
	}
	if err := l.Choose(c, 0); err != nil {
		return err
	}
	return c.Delete(ctx)
}

// NoteGarbageLeft notes that a pass has left garbage behind.
func (l *Log) NoteGarbageLeft() { l.mayHaveGarbage = true }

// List finds the scope's objects.
func (c *Collection) List(ctx context.Context) (err error) {
	if c.roots, err = listObjects(ctx, c.store, rootPrefix(c.scope)); err == nil {
		c.data, err = listObjects(ctx, c.store, dataPrefix(c.scope))
	}
	return err
}

// Choose picks the garbage among what was listed, by the root and the uploads of this
// moment. It keeps any object that was in a root less than grace ago, since a reader in
// another process may still need it, and any key that this package did not make.
func (l *Log) Choose(c *Collection, grace time.Duration) error {
	if !l.Owner() {
		return errNotOwner
	}
	l.expireRecent()
	for _, object := range slices.Backward(c.roots) {
		switch number, ok := parseRootKey(l.scope, object.Key); {
		case !ok || number >= l.root.Number || l.root.Number-number < c.rootsKept:
		case number < l.prunableBelow:
			c.garbage = append(c.garbage, object.Key)
		default:
			l.pruneAt = time.Now().Add(rootGrace)
		}
	}
	reached := l.root.reached()
	for _, object := range c.data {
		id, ok := parseDataKey(l.scope, object.Key)
		if !ok || reached[id] || l.InFlight(id) {
			continue
		}
		if id.Epoch > l.root.Epoch {
			l.epoch, c.EpochRaised, c.ErasedThrough = max(l.epoch, id.Epoch), true, 0
			continue
		}
		left, known := l.retired[id]
		if !known { // No root of this run has reached it.
			left = commitTime{root: 1, at: l.ownedSince}
		}
		if time.Since(left.at) < grace {
			c.ErasedThrough = min(c.ErasedThrough, left.root-1)
			l.NoteGarbageLeft()
			continue
		}
		delete(l.retired, id)
		c.garbage = append(c.garbage, object.Key)
	}
	return nil
}

// Delete removes what Choose picked.
func (c *Collection) Delete(ctx context.Context) error {
	if len(c.garbage) == 0 {
		return nil
	}
	return c.store.Delete(ctx, c.garbage...)
}
