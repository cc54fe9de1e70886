package core

import (
	"context"

	"searchd/core/internal/catalog"
	"searchd/core/internal/handle"
	"searchd/core/internal/keyed"
	"searchd/core/internal/reindex"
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
// segment, so it is cheap enough to call for every scope, and works when segments are damaged.
func (s *Scope) Marks(ctx context.Context) (Marks, error) {
	root, err := catalog.Load(ctx, s.engine.shared.Scopes.Store, s.name)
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
	err = s.read(ctx, func(snap *handle.Snapshot) error {
		if err := s.handle().Unlock(snap); err != nil {
			return err
		}
		mark = markOf(snap.Ref(), snap.Key)
		return nil
	})
	return mark, err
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

// RebuildRef is the branch that StartRebuild makes. To give a rebuild up, delete it.
const RebuildRef = reindex.RebuildRef

// StartRebuild makes the empty branch RebuildRef, with no mark, in place of any
// earlier one. Fill it through At, and then call FinishRebuild. It has main's
// embedder and language as they work today, or under another key is as a new scope
// would be. Neither call reads main's segments, which may be damaged. A scope that
// does not exist is ErrNotFound.
func (s *Scope) StartRebuild(ctx context.Context) error {
	return s.failure(reindex.StartRebuild(ctx, s.handle()))
}

// FinishRebuild gives main the content and the mark of RebuildRef and deletes that
// branch, in one commit. Main's old content becomes due for erasure, and a reindex
// of it is cancelled. Unless main's mark is From and the branch's is To, it fails
// with ErrConflict.
func (s *Scope) FinishRebuild(ctx context.Context, move MarkMove) error {
	return s.failure(reindex.FinishRebuild(ctx, s.handle(), catalog.Mark(move.From), catalog.Mark(move.To)))
}
