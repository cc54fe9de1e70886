package catalog

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"slices"
	"time"

	"searchd/core/internal/redact"
	"searchd/core/storage"
)

// Every error of Commit but ErrAmbiguous means that nothing was committed.
var (
	// ErrFenced means that another writer got in first. The Log has abandoned
	// its uploads: Open it again and decide afresh.
	ErrFenced = errors.New("another writer has changed the scope")
	// ErrAmbiguous means that the commit may count, now or later.
	ErrAmbiguous = errors.New("the commit's outcome is unknown")
)

// A Log is one writer's view of a scope's roots. One goroutine at a time may
// use it.
type Log struct {
	store storage.Store
	scope string
	// local means that no other writer or reader exists.
	local bool

	// root is the newest that is known to be committed, and nil before Open.
	root *Root
	// asOf is a time at which no root was newer than root.
	asOf time.Time
	// stale means that root is known not to be the newest.
	stale bool
	// undecided is an ambiguous commit whose root may yet appear.
	undecided *Root

	epoch uint64
	// inFlight maps each upload to the number of the last root that is known to have all
	// of its rows: at first, the one that it began under.
	inFlight map[ID]uint64

	// ownedSince is the time of the first in an unbroken run of own commits that
	// ends in root, or zero if root is another's.
	ownedSince time.Time
	// retired says in which commit of that run each object left the root.
	retired map[ID]commitTime
	// mayHaveGarbage is set by whatever may leave garbage, and cleared by Collect.
	mayHaveGarbage bool

	// recent holds this writer's commits of the last rootGrace. prunableBelow is the number
	// of the commit before them: older roots may be deleted.
	recent        []commitTime
	prunableBelow uint64
	// pruneAt is when the roots that the last pass spared may go, or zero.
	pruneAt time.Time
}

// A commitTime is the number and the time of one commit.
type commitTime struct {
	root uint64
	at   time.Time
}

// NewLog returns a Log that has yet to be opened.
func NewLog(store storage.Store, scope string) *Log {
	_, local := store.(storage.Local)
	return &Log{store: store, scope: scope, local: local, stale: true, inFlight: map[ID]uint64{}, retired: map[ID]commitTime{}}
}

// Root returns the newest root known to be committed, or nil before Open.
func (l *Log) Root() *Root { return l.root }

// AsOf returns a time before which every commit is in Root, or zero before Open.
func (l *Log) AsOf() time.Time { return l.asOf }

// Ready reports whether Open has nothing to do.
func (l *Log) Ready() bool { return !l.stale && l.undecided == nil }

// Open makes the Log ready to commit: it decides an ambiguous commit, and loads
// the newest root if it has none or knows of a newer.
func (l *Log) Open(ctx context.Context) error {
	if next := l.undecided; next != nil {
		// Only taking the number, by this root or another, can stop a request that
		// is still on its way from taking it later.
		if err := l.resolveCommit(ctx, next, l.create(ctx, next, nil)); l.undecided != nil {
			return fmt.Errorf("an earlier commit is still undecided: %s", redact.Error(err)) // Not %w: this caller wrote nothing.
		}
	}
	if !l.stale {
		return nil
	}
	return l.reload(ctx)
}

// Confirm checks that Root is still the newest, for an answer that rests on it
// and writes nothing. If it is not, the error is ErrFenced.
func (l *Log) Confirm(ctx context.Context) error {
	if l.local {
		return nil
	}
	held := l.root
	if err := l.reload(ctx); err != nil {
		return err
	}
	if l.root != held {
		return ErrFenced
	}
	return nil
}

func (l *Log) reload(ctx context.Context) error {
	var floor uint64
	if l.root != nil {
		floor = l.root.Number
	}
	began := time.Now()
	root, err := loadNewest(ctx, l.store, l.scope, l.root, floor)
	if err != nil {
		return err
	}
	l.asOf = began
	if root != l.root || l.stale {
		l.adoptRoot(root)
	}
	return nil
}

// adoptRoot starts over from another writer's root. That writer may collect any
// upload begun so far, so none of them may ever be committed.
func (l *Log) adoptRoot(root *Root) {
	l.root, l.stale = root, false
	l.epoch = max(l.epoch, root.Epoch) + 1
	l.ownedSince = time.Time{}
	clear(l.inFlight)
	clear(l.retired)
	l.pruneAt = time.Time{}
}

// Begin names a new upload, which is safe from collection until End. So are the further objects
// that Sibling names for it.
func (l *Log) Begin() ID {
	id := ID{Epoch: l.epoch, Nonce: rand.Uint64()}
	l.inFlight[id] = l.root.Number
	return id
}

// maxSiblings is far more objects than a rewrite makes, and far too few for the names of two
// uploads to overlap by chance.
const maxSiblings = 1 << 24

// Sibling returns the name of an upload's nth object, where the first is number 0.
func (id ID) Sibling(n int) ID { return ID{id.Epoch, id.Nonce + uint64(n)} }

// InFlight reports whether an object of an upload may still be committed.
func (l *Log) InFlight(id ID) bool {
	for first := range l.inFlight {
		if first.Epoch == id.Epoch && id.Nonce-first.Nonce < maxSiblings {
			return true
		}
	}
	return false
}

// NoteNothingRemoved notes that Root still has every row that an upload copies, so that the
// upload does not keep the erasures up to Root pending.
func (l *Log) NoteNothingRemoved(id ID) {
	if l.InFlight(id) {
		l.inFlight[id] = l.root.Number
	}
}

// End finishes an upload, committed or not. The upload of an ambiguous commit stays
// safe, since nothing is collected while a commit is undecided.
func (l *Log) End(id ID) {
	delete(l.inFlight, id)
	l.mayHaveGarbage = true
}

// Commit makes next, an edited Clone of Root, the scope's state. The Log must
// be Ready. The counts of entry go into the record of recent commits.
//
// The objects that next adds may still be uploading: uploaded waits for them,
// and the root appears only if it returns nil.
func (l *Log) Commit(ctx context.Context, next *Root, entry Commit, uploaded func() error) error {
	old := l.root.reached()
	for id := range next.Objects() {
		if !old[id] && !l.InFlight(id) {
			return ErrFenced
		}
	}
	next.Number, next.Epoch = l.root.Number+1, l.epoch
	if next.Lineage == 0 {
		next.Lineage = rand.Uint64()
	}
	entry.ID, entry.Time, entry.Version = rand.Uint64(), time.Now(), next.Version
	earlier := l.root.Commits
	next.Commits = slices.Concat(earlier[max(0, len(earlier)+1-commitsKept):], []Commit{entry})

	if !l.local { // Only a directory syncs the root during the uploads. A remote request could time out.
		if err := uploaded(); err != nil {
			return err
		}
	}
	sent := time.Now()
	err := l.create(ctx, next, uploaded)
	if failed := uploaded(); failed != nil {
		return failed
	}
	if errors.Is(err, storage.ErrRefused) || errors.Is(err, storage.ErrFull) {
		return err
	}
	for attempt := 1; err != nil && !errors.Is(err, storage.ErrExists) && backoff.Wait(ctx, attempt); attempt++ {
		err = l.create(ctx, next, nil) // The reply was lost, so send the same bytes to the same key.
	}
	if err = l.resolveCommit(ctx, next, err); err == nil {
		l.asOf = sent
	}
	return err
}

// create sends a root. If beforePublish is not nil, the root appears only once that has
// returned nil, and its bytes are synced during the wait.
func (l *Log) create(ctx context.Context, root *Root, beforePublish func() error) error {
	return l.store.Create(ctx, rootKey(l.scope, root.Number), func(w io.Writer) error {
		if _, err := w.Write(root.encode()); err != nil || beforePublish == nil {
			return err
		}
		if syncer, ok := w.(storage.Syncer); ok {
			if err := syncer.Sync(); err != nil {
				return err
			}
		}
		return beforePublish()
	})
}

// resolveCommit finds out what became of a root that was sent. Success in creating it
// proves nothing: its number may have been used and pruned while this writer
// stalled. Nor does failure: an earlier request may have got through.
func (l *Log) resolveCommit(ctx context.Context, next *Root, sent error) error {
	if l.local && sent == nil {
		l.advance(next)
		return nil
	}
	held, floor := l.root, l.root.Number
	if sent == nil {
		held, floor = next, next.Number
	}
	l.undecided = next
	top, err := loadNewest(ctx, l.store, l.scope, held, floor)
	for attempt := 1; err != nil && backoff.Wait(ctx, attempt); attempt++ {
		top, err = loadNewest(ctx, l.store, l.scope, held, floor)
	}
	if err != nil || top.Number < next.Number {
		return fmt.Errorf("%w: %w", ErrAmbiguous, errors.Join(sent, err))
	}

	l.undecided = nil
	newer := top.Number - next.Number
	switch {
	case newer >= uint64(len(top.Commits)):
		l.adoptRoot(top)
		return fmt.Errorf("%w: another writer has made %d commits since", ErrAmbiguous, newer)
	case top.Commits[uint64(len(top.Commits))-1-newer].ID != next.Commits[len(next.Commits)-1].ID:
		l.adoptRoot(top)
		return ErrFenced
	}
	l.advance(next)
	l.stale = newer > 0
	return nil
}

// advance moves on to a confirmed root of this writer's.
func (l *Log) advance(next *Root) {
	now, kept := time.Now(), next.reached()
	for id := range l.root.Objects() {
		if !kept[id] {
			l.retired[id] = commitTime{next.Number, now}
		}
	}
	if l.ownedSince.IsZero() {
		l.ownedSince = now
	}
	l.root, l.undecided, l.mayHaveGarbage = next, nil, true
	l.recent = append(l.recent, commitTime{next.Number, now})
	l.expireRecent()
}
