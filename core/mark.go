package core

import (
	"cmp"
	"context"

	"searchd/core/internal/catalog"
	"searchd/core/internal/handle"
	"searchd/core/internal/keyed"
)

// MaxMarkState bounds a Mark's State, which every later root repeats.
const MaxMarkState = 4 << 10

// A Mark is a watermark: it says how much of an outside log a ref's content
// reflects, and is committed with that content. The zero Mark is none. A new ref
// starts without one, and main keeps its own through a Promote or a Reindex.
type Mark struct {
	Position uint64
	// State is opaque bytes. Old roots are not erased on a deadline, so it must hold
	// none of the user's text.
	State string
}

// A MarkMove is a compare-and-set: unless the ref's mark is From, the request
// fails with ErrConflict. A scope that does not exist has the zero Mark.
type MarkMove struct{ From, To Mark }

// Marks is what a scope's root says about following a log.
type Marks struct {
	// Exists and Ended are both false for a scope that is missing or dropped.
	Exists, Ended bool
	Main          Mark
	// Rebuild is the mark of an unfinished rebuild, and nil if there is none or it
	// was begun under another key.
	Rebuild *Mark
	// OtherKey means that main or a rebuild was made under another key, and a rebuild
	// is needed. Main's State may then be good only as the From of FinishRebuild.
	OtherKey bool
}

// Marks reads the scope's newest root from storage. It opens no scope and no
// segment, so it is cheap enough for a sweep and works when segments are damaged.
func (s *Scope) Marks(ctx context.Context) (Marks, error) {
	root, err := catalog.Load(ctx, s.engine.scopes.Store, s.name)
	if err != nil {
		return Marks{}, s.failure(err)
	}
	key := s.handle().Key()
	marks := Marks{Exists: root.State == catalog.Live, Ended: root.State == catalog.Ended, Main: markOf(root.Ref(catalog.Main), key)}
	marks.OtherKey = marks.Exists && root.Ref(catalog.Main).Pins.Key != key.ID()
	if ref := root.Ref(RebuildRef); ref != nil && ref.Pins.Key != key.ID() {
		marks.OtherKey = true
	} else if ref != nil {
		marks.Rebuild = new(markOf(ref, key))
	}
	return marks, nil
}

// Mark returns the mark that a search would see now. It opens the scope, and
// then makes no request to storage.
func (s *Scope) Mark(ctx context.Context) (mark Mark, err error) {
	var locked error
	err = s.read(ctx, func(snap *snapshot) {
		if locked = s.unlock(snap); locked == nil {
			mark = markOf(snap.held.Ref(), snap.key)
		}
	})
	return mark, cmp.Or(err, locked)
}

// ReasonNoFeed is the Reason with which an Unmarked handle refuses a read.
const ReasonNoFeed = handle.ReasonNoFeed

// Unmarked returns the same scope for a caller that follows no log. While main has
// a mark, its reads fail with ErrUnavailable, as the content may be out of date,
// and its writes with ErrReadOnly. It can still Drop and End the scope.
func (s *Scope) Unmarked() *Scope {
	unmarked := *s
	unmarked.unmarked = true
	return &unmarked
}

func markOf(ref *catalog.Ref, key *keyed.Key) Mark { return Mark(handle.MarkOf(ref, key)) }

func (m *MarkMove) check() error {
	if m != nil && len(m.To.State) > MaxMarkState {
		return invalid("mark.state", "is %d bytes; the limit is %d", len(m.To.State), MaxMarkState)
	}
	return nil
}

func (s *Scope) behind(mark Mark, want uint64) error {
	e := errorf(ErrUnavailable, "min_position: scope %q is indexed through %d, not yet %d: try again", s.name, mark.Position, want)
	e.Reason = "behind"
	return e
}
