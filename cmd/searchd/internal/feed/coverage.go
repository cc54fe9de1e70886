package feed

import (
	"context"
	"errors"

	"searchd/cmd/searchd/internal/journal"
	"searchd/cmd/searchd/internal/wire"
	"searchd/core"
)

// The states of Coverage.
const (
	Current     = "current"
	Behind      = "behind"
	BarrierHeld = "barrier_held"
	Unavailable = "unavailable"
)

// Coverage compares a scope with the journal as it is now, and writes nothing.
func (f *Feed) Coverage(ctx context.Context, scope string) (wire.Coverage, error) {
	s, err := f.openScope(ctx, scope)
	if err != nil {
		return wire.Coverage{}, err
	}
	defer s.close()
	v, err := s.inspect(ctx)
	if err != nil {
		return wire.Coverage{}, err
	}
	through := v.state.Through
	c := wire.Coverage{State: Current, IndexedThrough: through.Position, Degraded: f.isDegraded()}
	if s.partition != nil && !v.ended {
		ctx, cancel := context.WithTimeout(ctx, journalTimeout)
		defer cancel()
		head, err := f.journal.Head(ctx, s.name, through.inJournal())
		if err == nil {
			c.Lag = head.Unread
		} else if v.reason == "" && !v.unmarked() {
			v.reason = reasonOf(journalError{err})
		}
	}
	switch {
	case v.reason != "":
		c.State, c.Reason = Unavailable, new(v.reason)
	case v.state.Barrier != nil && len(v.tail.events) == 0:
		c.State = BarrierHeld
	case c.Lag > 0:
		c.State = Behind
	}
	return c, nil
}

func (f *Feed) isDegraded() bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.degraded
}

// A followedScope is a scope that is being searched or described, with its partition.
type followedScope struct {
	*Feed
	scope *core.Scope
	// partition is nil if none can be named for the scope, and missing says why.
	*partition
	missing error
}

// openScope must be followed by close.
func (f *Feed) openScope(ctx context.Context, name string) (followedScope, error) {
	scope, err := f.engine.Scope(name)
	if err != nil {
		return followedScope{}, err
	}
	p, missing := f.acquireByScope(ctx, name)
	return followedScope{Feed: f, scope: scope, partition: p, missing: missing}, nil
}

func (s followedScope) close() {
	if s.partition != nil {
		s.withLock(func() { s.release(s.partition) })
	}
}

// A view is a scope beside the unread tail of its partition.
type view struct {
	target
	tail  window
	ended bool // the scope was ended, after a "destroy" event
	// reason is why it cannot be searched, even with the tail's excisions applied.
	reason string
	// at is the position at which that trouble starts, or 0.
	at uint64
}

// inspect reads the scope's mark and the tail of its partition, and decides whether the scope
// may be searched.
func (s followedScope) inspect(ctx context.Context) (v view, err error) {
	v.scope = s.scope
	v.mark, err = s.scope.Mark(ctx)
	v.reason = rebuildReason(err)
	if v.reason != "" {
		s.requestRebuild(v.reason)
		return s.withRebuildHalt(ctx, v), nil
	} else if err != nil {
		return v, err
	}
	var ours bool
	v.state, ours = stateOf(v.mark)
	if !ours {
		return s.inspectUnmarked(ctx, v)
	}
	v.reason, v.at = v.state.Halt, v.state.At
	if v.reason == Rebuilding {
		return s.withRebuildHalt(ctx, v), nil
	} else if v.reason != "" {
		return v, nil
	}
	v.tail, err = s.readTail(ctx, v.state.Scanned, s.options.TailBytes)
	if err != nil {
		v.reason = reasonOf(err)
		return v, ctx.Err()
	}
	switch life, bad := v.tail.lifecycle(v.state.Incarnation), v.tail.undecodable(); {
	case life.destroyed || life.removed:
		v.reason = Removing
	case life.discarded > 0:
		v.reason = Rebuilding
	case bad != nil: // It may be meant as an excision.
		v.reason, v.at = Undecodable, bad.cursor.Position
	case v.tail.more:
		v.reason = TailTooLong
	}
	return v, nil
}

// withRebuildHalt replaces the view's reason with that of the rebuild, if that has halted
// for good.
func (s followedScope) withRebuildHalt(ctx context.Context, v view) view {
	if marks, err := s.scope.Marks(ctx); err == nil && marks.Rebuild != nil {
		if branch, _ := stateOf(*marks.Rebuild); isLasting(branch.Halt) {
			v.reason, v.at = branch.Halt, branch.At
		}
	}
	return v
}

// inspectUnmarked inspects a scope that has no feed's mark. It may be searched, and has no
// hits, only if its partition is destroyed, is removed, or is absent and was never indexed.
func (s followedScope) inspectUnmarked(ctx context.Context, v view) (view, error) {
	marks, err := s.scope.Marks(ctx)
	if err != nil {
		return v, err
	}
	_, ours := stateOf(marks.Main)
	var start startPoint
	if s.partition != nil {
		s.withLock(func() { start = s.start })
	}
	switch {
	case marks.Ended:
		v.ended = true
	case ours:
		v.reason = CatchingUp
	case marks.Exists:
		v.reason = Foreign
	default:
		tail, err := s.readTail(ctx, start.cursor, 1)
		switch {
		case errors.Is(err, journal.ErrAbsent):
		case err == nil && start.afterRemoval && !tail.more:
			v.state.Through = start.cursor
		case err == nil || errors.Is(err, journal.ErrRewritten):
			v.reason = NotIndexed
		default:
			v.reason = reasonOf(err)
		}
	}
	return v, ctx.Err()
}

func (s followedScope) readTail(ctx context.Context, from cursor, budget int) (window, error) {
	if s.missing != nil {
		return window{}, s.missing
	}
	return s.read(ctx, s.name, from, budget)
}

// requestRebuild has the next pass start a rebuild.
func (s followedScope) requestRebuild(reason string) {
	if s.partition != nil && s.owns(s.scopeName) {
		s.withLock(func() { s.rebuildFor = reason })
		s.requestPass()
	}
}

// requestPass puts the partition near the front of the dirty set.
func (s followedScope) requestPass() {
	if s.partition != nil {
		s.notify(s.name, true)
	}
}
