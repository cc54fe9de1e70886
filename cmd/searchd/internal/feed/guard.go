package feed

import (
	"cmp"
	"context"
	"errors"
	"time"

	"searchd/core"
)

// pollEvery is how often a waiting search looks for another process's commit.
const pollEvery = 250 * time.Millisecond

// Search runs a search of a followed scope between Admit and Confirm.
func (f *Feed) Search(ctx context.Context, scope string, minPosition uint64, search func() (core.Answer, error)) (core.Answer, error) {
	ticket, err := f.Admit(ctx, scope, minPosition)
	if err != nil {
		return core.Answer{}, err
	}
	answer, err := search()
	if err := ticket.Confirm(ctx, err); err != nil {
		return core.Answer{}, err
	}
	if answer.IndexedThrough == nil && ticket.through > 0 {
		answer.IndexedThrough = &ticket.through
	}
	return answer, nil
}

// A Ticket records the state in which Admit found a scope fit to be read.
type Ticket struct {
	feed   *Feed
	scope  string
	marked bool
	epoch  uint32
	// through is the position of the removal, for a scope that is gone.
	through uint64
}

// Admit comes before any read of a followed scope, at any ref, and Confirm after
// it. Once it returns, every excision that the journal had at the call is applied
// and the watermark is at least minPosition. Or it fails with ErrUnavailable.
func (f *Feed) Admit(ctx context.Context, scope string, minPosition uint64) (Ticket, error) {
	s, err := f.openScope(ctx, scope)
	if err != nil {
		return Ticket{}, err
	}
	defer s.close()
	v, err := s.awaitSearchable(ctx, minPosition)
	if err != nil {
		return Ticket{}, err
	}
	if v.reason != "" {
		return Ticket{}, f.refuse(scope, v.reason, v.at)
	}
	t := Ticket{feed: f, scope: scope, marked: !v.unmarked(), epoch: v.state.Epoch}
	if !t.marked {
		t.through = v.state.Through.Position
	}
	return t, nil
}

// Confirm takes the read's error, and returns the one for the caller. It refuses
// if the scope was unfit at any time since Admit, and has a damaged one rebuilt.
func (t Ticket) Confirm(ctx context.Context, readErr error) error {
	s, err := t.feed.openScope(ctx, t.scope)
	if err != nil {
		return err
	}
	defer s.close()
	mark, err := s.scope.Mark(ctx)
	if reason := cmp.Or(rebuildReason(readErr), rebuildReason(err)); reason != "" {
		s.requestRebuild(reason)
		return t.feed.refuse(t.scope, reason, 0)
	} else if err != nil {
		return err
	}
	if now, marked := stateOf(mark); marked != t.marked || now.Halt != "" || now.Epoch != t.epoch {
		return t.feed.refuse(t.scope, CatchingUp, 0)
	}
	if readErr == nil {
		t.feed.count("search", "answered", "")
	}
	return readErr
}

func (f *Feed) refuse(scope, reason string, at uint64) error {
	f.count("search", "refused", reason)
	return refusal(scope, reason, at)
}

// awaitSearchable returns a view that may be searched, or one with the reason why not. It
// applies the tail's excisions itself, and waits up to searchWait for the passes that are
// due.
func (s followedScope) awaitSearchable(ctx context.Context, minPosition uint64) (view, error) {
	waitCtx, cancel := context.WithTimeout(ctx, searchWait)
	defer cancel()
	// A degraded feed may have missed events, so the scope must then reach due: the
	// partition's end when the search began.
	var due uint64
	var lastReason string
	for first := true; ; first = false {
		var passed <-chan struct{}
		if s.partition != nil {
			s.withLock(func() { passed = s.passed })
		}
		v, err := s.inspect(ctx)
		if err != nil || v.ended {
			return v, err
		}
		if v.reason == "" && len(v.tail.excised(0)) > 0 {
			v, err = s.applyTail(ctx, waitCtx)
			if errors.Is(err, core.ErrConflict) && waitCtx.Err() == nil {
				continue // A commit whose outcome was unknown has landed.
			} else if err != nil {
				s.requestPass()
				return view{reason: Excising}, ctx.Err()
			}
		}
		end := v.tail.end().Position
		if first && s.isDegraded() {
			due = end
		}
		behind := v.reason == "" && !v.state.covers(end)
		newTrouble := v.reason != "" && v.reason != lastReason && !isLasting(v.state.Halt)
		if behind || newTrouble {
			s.requestPass()
		}
		lastReason = v.reason
		switch {
		case v.reason != "" && (minPosition == 0 || isLasting(v.state.Halt)):
			return v, nil
		case v.reason != "":
		case v.state.Through.Position < minPosition:
			v.reason = NotReached
		case !v.state.covers(due):
			v.reason = Degraded
		default:
			return v, nil
		}
		select {
		case <-passed:
		case <-time.After(pollEvery):
		case <-waitCtx.Done():
			return v, ctx.Err()
		}
	}
}

// applyTail deletes what the unread tail excises. It waits for a pass that is
// under way, which may be about to store one of those messages.
func (s followedScope) applyTail(ctx, waitCtx context.Context) (view, error) {
	if !s.owns(s.scopeName) {
		return view{reason: Excising}, nil
	}
	select {
	case s.lock <- struct{}{}:
		defer func() { <-s.lock }()
	case <-waitCtx.Done():
		return view{reason: Excising}, ctx.Err()
	}
	v, err := s.inspect(ctx)
	ids := v.tail.excised(0)
	if err != nil || v.reason != "" || len(ids) == 0 {
		return v, err
	}
	to := v.state
	to.Scanned, to.Barrier = v.tail.end(), nil
	deletes, err := v.excisionOps(ctx, ids)
	if err == nil {
		err = v.commit(ctx, deletes, to)
	}
	if err == nil {
		s.count("search", "excised", "")
	}
	return v, err
}
