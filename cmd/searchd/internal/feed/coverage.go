package feed

import (
	"context"
	"errors"

	"searchd/cmd/searchd/internal/journal"
	"searchd/core"
)

// The states of Coverage.
const (
	Current     = "current"
	Behind      = "behind"
	BarrierHeld = "barrier_held"
	Unavailable = "unavailable"
)

// Coverage says how much of its partition a scope reflects.
type Coverage struct {
	State          string `json:"state"`
	IndexedThrough uint64 `json:"indexed_through"`
	// Lag is the number of events after the watermark, as far as it can be known.
	Lag uint64 `json:"lag"`
	// Reason is set when the state is Unavailable.
	Reason string `json:"reason,omitzero"`
	// Degraded says that the feed may have lost notifications since its last sweep.
	Degraded bool `json:"degraded,omitzero"`
}

// Coverage compares a scope with the journal as it is now, and writes nothing.
func (f *Feed) Coverage(ctx context.Context, scope string) (Coverage, error) {
	s, err := f.subject(ctx, scope)
	if err != nil {
		return Coverage{}, err
	}
	defer s.close()
	v, err := s.look(ctx)
	if err != nil {
		return Coverage{}, err
	}
	through := v.state.Through
	c := Coverage{State: Current, IndexedThrough: through.Position, Reason: v.reason, Degraded: f.isDegraded()}
	if s.partition != nil && !v.ended {
		ctx, cancel := context.WithTimeout(ctx, journalTimeout)
		defer cancel()
		head, err := f.journal.Head(ctx, s.name, journal.Cursor{Position: through.Position, State: string(through.State)})
		if err == nil {
			c.Lag = head.Unread
		} else if c.Reason == "" && !v.fresh() {
			c.Reason = reasonOf(journalError{err})
		}
	}
	switch {
	case c.Reason != "":
		c.State = Unavailable
	case v.state.Held != nil && len(v.tail.events) == 0:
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

// A subject is a scope that someone asks about.
type subject struct {
	*Feed
	scope *core.Scope
	// partition is nil if none can be named for the scope, and missing says why.
	*partition
	missing error
}

func (f *Feed) subject(ctx context.Context, name string) (s subject, err error) {
	if s.scope, err = f.engine.Scope(name); err == nil {
		s.Feed = f
		s.partition, s.missing = f.find(ctx, name)
	}
	return s, err
}

func (s subject) close() {
	if s.partition != nil {
		s.locked(func() { s.release(s.partition) })
	}
}

// A view is a scope beside the unread tail of its partition.
type view struct {
	target
	tail  window
	ended bool
	// reason is why it cannot be searched, even with the tail's excisions applied.
	reason string
	at     uint64
}

func (s subject) look(ctx context.Context) (v view, err error) {
	v.scope = s.scope
	v.mark, err = s.scope.Mark(ctx)
	if v.reason = damage(err); v.reason != "" {
		s.report(v.reason)
		return s.explain(ctx, v), nil
	} else if err != nil {
		return v, err
	}
	var ours bool
	if v.state, ours = stateOf(v.mark); !ours {
		return s.lookUnmarked(ctx, v)
	}
	if v.reason, v.at = v.state.Halt, v.state.At; v.reason == Rebuilding {
		return s.explain(ctx, v), nil
	} else if v.reason != "" {
		return v, nil
	}
	if v.tail, err = s.readTail(ctx, v.state.Scanned, s.options.TailBytes); err != nil {
		v.reason = reasonOf(err)
		return v, ctx.Err()
	}
	switch fate, bad := v.tail.fate(v.state.Incarnation), v.tail.undecodable(); {
	case fate.destroyed || fate.removed:
		v.reason = Removing
	case fate.void > 0:
		v.reason = Rebuilding
	case bad != nil: // It may be meant as an excision.
		v.reason, v.at = Undecodable, bad.cursor.Position
	case v.tail.more:
		v.reason = TailTooLong
	}
	return v, nil
}

// explain gives the reason why a rebuild is stuck, if it is.
func (s subject) explain(ctx context.Context, v view) view {
	if marks, err := s.scope.Marks(ctx); err == nil && marks.Rebuild != nil {
		if branch, _ := stateOf(*marks.Rebuild); lasting(branch.Halt) {
			v.reason, v.at = branch.Halt, branch.At
		}
	}
	return v
}

// lookUnmarked lets a scope have no hits only if its partition is destroyed, is
// removed, or is absent and was never indexed.
func (s subject) lookUnmarked(ctx context.Context, v view) (view, error) {
	marks, err := s.scope.Marks(ctx)
	if err != nil {
		return v, err
	}
	_, ours := stateOf(marks.Main)
	var o origin
	if s.partition != nil {
		s.locked(func() { o = s.origin })
	}
	switch {
	case marks.Ended:
		v.ended = true
	case ours:
		v.reason = CatchingUp
	case marks.Exists:
		v.reason = Foreign
	default:
		switch tail, err := s.readTail(ctx, o.start, 1); {
		case errors.Is(err, journal.ErrAbsent):
		case err == nil && o.gone && !tail.more:
			v.state.Through = o.start
		case err == nil || errors.Is(err, journal.ErrRewritten):
			v.reason = NotIndexed
		default:
			v.reason = reasonOf(err)
		}
	}
	return v, ctx.Err()
}

func (s subject) readTail(ctx context.Context, from cursor, budget int) (window, error) {
	if s.missing != nil {
		return window{}, s.missing
	}
	return s.read(ctx, s.name, from, budget)
}

// report asks for a rebuild.
func (s subject) report(damage string) {
	if s.partition != nil && s.owns(s.scopeName) {
		s.locked(func() { s.damaged = damage })
		s.hurry()
	}
}

// hurry asks for a pass ahead of others.
func (s subject) hurry() {
	if s.partition != nil {
		s.notify(s.name, true)
	}
}
