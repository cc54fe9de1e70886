package catalog

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"searchd/core/storage"
)

const rootsKept = 2

var errNotOwner = errors.New("garbage is collected only after a confirmed commit of one's own")

// Owner reports whether Root is this writer's confirmed commit, with no other
// undecided. Only then may it collect.
func (l *Log) Owner() bool { return l.Ready() && !l.ownedSince.IsZero() }

// Littered reports whether this writer may have garbage to collect.
func (l *Log) Littered() bool { return l.littered && !l.ownedSince.IsZero() }

// PruneAt returns when old roots that are still in their grace call for another
// pass, or zero.
func (l *Log) PruneAt() time.Time { return l.pruneAt }

// age brings young and aged up to date.
func (l *Log) age() {
	for len(l.young) > 0 && (l.local || time.Since(l.young[0].at) >= rootGrace) {
		l.aged, l.young = l.young[0].root, l.young[1:]
	}
}

// A Collection is one pass over a scope's garbage: Log.Collect, List,
// Log.Choose, Delete. List and Delete do not touch the Log, so commits go on
// meanwhile.
type Collection struct {
	store storage.Store
	scope string
	roots []string
	data  []string

	victims []string
	// Settled is, after Delete, the last root whose duties are done.
	Settled uint64
	// Raised means that another writer's orphans need a commit, under the epoch
	// that the Log has now taken, before a later pass can have them.
	Raised bool
}

// Collect starts a pass.
func (l *Log) Collect() *Collection {
	c := &Collection{store: l.store, scope: l.scope, Settled: l.root.Number}
	for _, began := range l.inFlight {
		c.Settled = min(c.Settled, began) // It may copy rows that were removed since.
	}
	l.littered, l.pruneAt = false, time.Time{}
	return c
}

// Postpone notes that a pass has left garbage behind.
func (l *Log) Postpone() { l.littered = true }

// List finds the scope's objects.
func (c *Collection) List(ctx context.Context) (err error) {
	if c.roots, err = listAll(ctx, c.store, rootPrefix(c.scope)); err == nil {
		c.data, err = listAll(ctx, c.store, dataPrefix(c.scope))
	}
	return err
}

// Choose picks the victims among what was listed, against the root and the
// uploads of this moment. It spares what readers elsewhere could have found in
// a root less than grace ago, and keys that are not of this package's making.
func (l *Log) Choose(c *Collection, grace time.Duration) error {
	if !l.Owner() {
		return errNotOwner
	}
	l.age()
	for _, key := range slices.Backward(c.roots) {
		switch number, ok := parseRootKey(l.scope, key); {
		case !ok || number >= l.root.Number || l.root.Number-number < rootsKept:
		case number < l.aged:
			c.victims = append(c.victims, key)
		default:
			l.pruneAt = time.Now().Add(rootGrace)
		}
	}
	reached := l.root.reached()
	for _, key := range c.data {
		id, ok := ParseID(strings.TrimPrefix(key, dataPrefix(l.scope)))
		if !ok || reached[id] || l.InFlight(id) {
			continue
		}
		if id.Epoch > l.root.Epoch {
			l.epoch, c.Raised, c.Settled = max(l.epoch, id.Epoch), true, 0
			continue
		}
		left, known := l.retired[id]
		if !known { // No root of this run has reached it.
			left = retirement{root: 1, at: l.ownedSince}
		}
		if time.Since(left.at) < grace {
			c.Settled = min(c.Settled, left.root-1)
			l.Postpone()
			continue
		}
		delete(l.retired, id)
		c.victims = append(c.victims, key)
	}
	return nil
}

// Delete removes the victims.
func (c *Collection) Delete(ctx context.Context) error {
	if len(c.victims) == 0 {
		return nil
	}
	return c.store.Delete(ctx, c.victims...)
}

// HasObjects reports whether anything was ever uploaded for a scope and is
// still there, as after a first write that was interrupted.
func HasObjects(ctx context.Context, store storage.Store, scope string) (bool, error) {
	page, err := store.List(ctx, dataPrefix(scope), "", 1)
	return len(page) > 0, err
}

// Unreached lists the scope's stored objects that a root does not reach.
func Unreached(ctx context.Context, store storage.Store, scope string, root *Root) ([]ID, error) {
	keys, err := listAll(ctx, store, dataPrefix(scope))
	var ids []ID
	reached := root.reached()
	for _, key := range keys {
		if id, ok := ParseID(strings.TrimPrefix(key, dataPrefix(scope))); ok && !reached[id] {
			ids = append(ids, id)
		}
	}
	return ids, err
}
