package feed

import (
	"context"
	"errors"

	"searchd/cmd/searchd/internal/journal"
	"searchd/core"
)

// A startPoint is where a ref without a mark will start: after the last removal or
// new incarnation that is known. It only saves reading, so a restart may forget it.
type startPoint struct {
	cursor      cursor
	incarnation string
	// afterRemoval says that the cursor is just after a removal.
	afterRemoval bool
	// While lookingAhead, passes read on from lookedAhead in search of a later start
	// point. They set final when they reach the partition's end.
	lookedAhead         cursor
	lookingAhead, final bool
}

func startPointAfter(w window, life lifecycle) startPoint {
	return startPoint{cursor: w.before(life.discarded), incarnation: life.incarnation, afterRemoval: life.afterRemoval}
}

func (p *pass) setStart(start startPoint) { p.withLock(func() { p.start = start }) }

// firstPass is the pass of a ref without a mark. A partition that is longer than one
// read is looked through to its end first, so that what it has removed is not stored again.
func (p *pass) firstPass(ctx context.Context) (string, error) {
	start := p.start
	p.state = startAt(start.cursor, start.incarnation)
	from := start.cursor
	if start.lookingAhead {
		from = start.lookedAhead
	}
	w, err := p.read(ctx, p.name, from, p.options.PassBytes)
	if err != nil {
		return "", err
	}
	life := w.lifecycle(start.incarnation)
	if life.destroyed {
		return p.destroy(ctx)
	}
	if p.rebuild && w.endsWithRemoval(life) {
		return p.discardContent(ctx, w, life)
	}
	if life.discarded > 0 {
		if _, err := p.excisionOps(ctx, w.excised(0)); err != nil {
			return "", err
		}
		start, w = startPointAfter(w, life), w.skip(life.discarded)
	}
	unfinished := w.more && (len(w.events) > 0 || life.discarded > 0)
	switch {
	case unfinished && !start.final:
		start.lookedAhead, start.lookingAhead = w.end(), true
		p.setStart(start)
		return stepped, nil
	case start.lookingAhead:
		start.lookingAhead, start.final = false, true
		p.setStart(start)
		return stepped, nil
	}
	if start.afterRemoval && len(w.events) == 0 && !w.more {
		start.final = false
		p.setStart(start)
		return unchanged, nil
	}
	p.setStart(start)
	p.state = startAt(start.cursor, start.incarnation)
	outcome, err := p.index(ctx, w)
	if !p.unmarked() {
		p.setStart(startPoint{})
	}
	return outcome, err
}

// discardContent handles a window whose removal or new incarnation discards all that the ref
// holds: it drops the scope, or starts a rebuild.
func (p *pass) discardContent(ctx context.Context, w window, life lifecycle) (string, error) {
	if !life.removed {
		// Other refs outlive the rebuild, which will not read these excisions again.
		if err := p.haltMain(ctx); err != nil {
			return "", err
		}
		if _, err := p.excisionOps(ctx, w.excised(p.state.Scanned.Position)); err != nil {
			return "", err
		}
		return p.startRebuild(ctx, "incarnation", startPointAfter(w, life))
	}
	if _, err := p.mainScope.Drop(ctx); err != nil {
		return "", err
	}
	p.setStart(startPointAfter(w, life))
	if w.endsWithRemoval(life) {
		return removed, nil
	}
	return stepped, nil
}

// destroy ends the scope for ever.
func (p *pass) destroy(ctx context.Context) (string, error) {
	p.setStart(startPoint{})
	_, err := p.mainScope.End(ctx)
	return destroyed, err
}

// startRebuild begins a rebuild, in place of any that is under way.
func (p *pass) startRebuild(ctx context.Context, reason string, start startPoint) (string, error) {
	p.setStart(start)
	if p.main == (core.Mark{}) {
		return stepped, nil
	}
	if err := p.mainScope.StartRebuild(ctx); err != nil {
		return "", err
	}
	p.options.Logger.Warn("rebuilding a followed scope", "scope", p.scopeName, "reason", reason)
	p.count("rebuild", "started", reason)
	return stepped, nil
}

// haltMain stops searches of the content that a rebuild will replace. If it is
// too damaged to take a new mark, searches are refused for the damage anyway.
func (p *pass) haltMain(ctx context.Context) error {
	main := target{scope: p.mainScope, mark: p.main}
	main.state, _ = stateOf(p.main)
	to := main.state
	to.Halt, to.At, to.Blocker = Rebuilding, 0, ""
	if err := main.commit(ctx, nil, to); err != nil && rebuildReason(err) == "" {
		return err
	}
	p.main = main.mark
	if !p.rebuild {
		p.target = main
	}
	return nil
}

func (p *pass) finishRebuild(ctx context.Context) error {
	if err := p.mainScope.FinishRebuild(ctx, core.MarkMove{From: p.main, To: p.mark}); err != nil {
		return err
	}
	p.withLock(func() { p.rebuildFor = "" })
	return nil
}

// handleGap handles events that were lost to retention. The scope can be rebuilt from what is
// left only if that starts afresh. Otherwise it halts.
func (p *pass) handleGap(ctx context.Context) (string, error) {
	w, err := p.read(ctx, p.name, cursor{}, p.options.TailBytes)
	if err != nil && !errors.Is(err, journal.ErrGap) {
		return "", err
	}
	if life := w.lifecycle(p.state.Incarnation); err == nil && (life.discarded > 0 || life.destroyed) {
		return p.startRebuild(ctx, Gap, startPoint{})
	}
	// A rebuild that cannot start can still scan from where main stopped.
	if main, ours := stateOf(p.main); ours && p.unmarked() {
		if _, err := p.read(ctx, p.name, main.Scanned, 1); err == nil {
			p.state.Scanned, p.state.Incarnation = main.Scanned, main.Incarnation
		} else if reasonOf(err) == Unreachable {
			return "", err
		}
	}
	return p.halt(ctx, state{Halt: Gap}, "")
}
