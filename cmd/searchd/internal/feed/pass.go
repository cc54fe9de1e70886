package feed

import (
	"context"
	"errors"
	"maps"
	"slices"

	"searchd/cmd/searchd/internal/journal"
	"searchd/core"
)

// The outcomes of a pass, as its counter names them. After one of the second group another
// pass is due.
const (
	unchanged   = "unchanged"
	indexed     = "indexed"
	held        = "held"
	rebuilt     = "rebuilt"
	removed     = "removed"
	destroyed   = "destroyed"
	unavailable = "unavailable"

	stepped = "stepped"
	halted  = "halted"
)

const (
	// pluginAttempts is how often in a row a plugin may fail before the scope halts.
	pluginAttempts = 5
	// maxAborted bounds state.Aborted, which keeps a mark small.
	maxAborted = 32
)

// A pass is one read of a partition and the commits that follow from it. It
// holds the partition's lock.
type pass struct {
	*Feed
	*partition
	target
	// mainScope is the scope at main, through which calls on all of its refs go.
	mainScope *core.Scope
	// main is main's mark, whichever ref the target is.
	main core.Mark
}

// run picks the ref to write, which is a rebuild's branch if there is one, and advances it.
// It starts a rebuild if the journal was rewritten or the stored data cannot be used.
func (p *pass) run(ctx context.Context) (outcome string, err error) {
	marks, err := p.mainScope.Marks(ctx)
	if err != nil || marks.Ended {
		return unchanged, err
	}
	p.main = marks.Main
	if _, ours := stateOf(p.main); marks.Exists && !ours && (!marks.OtherKey || p.main == core.Mark{}) {
		p.state.Halt = Foreign
		return unavailable, nil
	}
	p.target = target{scope: p.mainScope, mark: p.main}
	if marks.Rebuild != nil {
		p.target = target{scope: p.mainScope.At(core.RebuildRef), mark: *marks.Rebuild, rebuild: true}
	}
	p.state, _ = stateOf(p.mark)

	var reported string
	p.withLock(func() { reported, p.rebuildFor = p.rebuildFor, "" })
	if marks.OtherKey {
		reported = core.ReasonOtherKey
	} else if reported == core.ReasonOtherKey { // A rebuild has ended since, or the key is back.
		reported = ""
	}
	if reported != "" && marks.Exists && !p.rebuild {
		return p.startRebuild(ctx, reported, startPoint{})
	}
	if isIncomplete(p.mark) {
		return p.startRebuild(ctx, Corrupt, startPoint{})
	}
	outcome, err = p.advance(ctx)
	switch {
	case errors.Is(err, journal.ErrRewritten):
		return p.startRebuild(ctx, "rewritten", startPoint{})
	case errors.Is(err, journal.ErrGap):
		return p.handleGap(ctx)
	case rebuildReason(err) != "" && marks.Exists:
		outcome, failed := p.startRebuild(ctx, rebuildReason(err), startPoint{})
		if failed != nil || !p.rebuild {
			return outcome, failed
		}
		return "", err // The rebuild was damaged too, so back off before the next.
	}
	return outcome, err
}

// advance reads what is new in the partition, and applies it to the target.
func (p *pass) advance(ctx context.Context) (string, error) {
	if p.rebuild {
		if err := p.haltMain(ctx); err != nil {
			return "", err
		}
	}
	if p.unmarked() {
		return p.firstPass(ctx)
	}
	var retryHalted bool
	p.withLock(func() {
		retryHalted = p.retryHalted || p.retryQuota && p.state.Halt == OverQuota
		p.retryHalted, p.retryQuota = false, false
	})
	staysHalted := isLasting(p.state.Halt) && !retryHalted
	from := p.state.Resume
	if staysHalted {
		from = p.state.Scanned
	}
	if from.Position != p.state.Scanned.Position {
		outcome, err := p.scanPastBarrier(ctx)
		if outcome != "" || err != nil {
			return outcome, err
		}
	}
	w, err := p.read(ctx, p.name, from, p.options.PassBytes)
	if err != nil {
		return "", err
	}
	switch life := w.lifecycle(p.state.Incarnation); {
	case life.destroyed:
		return p.destroy(ctx)
	case life.discarded > 0:
		return p.discardContent(ctx, w, life)
	case staysHalted:
		return p.scanPastHalt(ctx, w)
	}
	return p.index(ctx, w)
}

// index publishes the committed turns of a window that starts at Resume.
func (p *pass) index(ctx context.Context, w window) (string, error) {
	if e := w.undecodable(); e != nil {
		return p.halt(ctx, state{Halt: Undecodable, At: e.cursor.Position}, e.err.Error())
	}
	before, was := p.mark, p.state
	steps := w.plan(was)
	last := &steps[len(steps)-1].to
	if w.more && last.Through.Position == was.Through.Position {
		if last.Barrier == nil {
			return p.halt(ctx, state{Halt: TurnTooLarge, At: w.end().Position + 1}, "")
		}
		why := state{Halt: TurnTooLarge, At: last.Barrier.At, Blocker: last.Barrier.Turn}
		if was.Halt == why.Halt && was.At == why.At {
			why.Blocker = was.Blocker
		} else if was.Scanned.Position > w.end().Position { // Scan again from here, so as not to miss the turn's end.
			p.state.Scanned = w.end()
		}
		return p.halt(ctx, why, "")
	}
	deletes, err := p.excisionOps(ctx, w.excised(was.Scanned.Position))
	if err != nil {
		return "", err
	}
	steps[0].ops = append(deletes, steps[0].ops...)
	for i, s := range steps {
		if w.more || was.Halt != "" && i < len(steps)-1 {
			s.to.Halt = CatchingUp
		}
		err := p.commit(ctx, s.ops, s.to)
		switch {
		case err == nil:
		case reasonOf(err) == OverQuota:
			return p.stopAtQuota(ctx)
		case p.wouldFailAgain(err):
			return p.halt(ctx, state{Halt: Rejected, At: p.state.Through.Position + 1}, reasonOf(err))
		default:
			return "", err
		}
	}
	p.warnOfBarrier(was.Barrier)
	switch {
	case w.more:
		return stepped, nil
	case p.rebuild:
		return rebuilt, p.finishRebuild(ctx)
	case p.mark == before:
		return unchanged, nil
	}
	return indexed, nil
}

// wouldFailAgain reports whether the same commit would fail in the same way.
func (p *pass) wouldFailAgain(err error) bool {
	return errors.Is(err, core.ErrInvalid) || errors.Is(err, core.ErrSpaceChanged) || errors.Is(err, core.ErrMissingVectors) ||
		errors.Is(err, core.ErrPluginFailed) && p.failures+1 >= pluginAttempts
}

// halt makes the ref unavailable, with the Halt, At and Blocker given.
func (p *pass) halt(ctx context.Context, why state, detail string) (string, error) {
	before, to := p.mark, p.state
	to.Halt, to.At, to.Blocker = why.Halt, why.At, why.Blocker
	if err := p.commit(ctx, nil, to); err != nil {
		return "", err
	}
	if p.mark != before {
		p.options.Logger.Error("a followed scope is unavailable", "scope", p.scopeName, "reason", why.Halt, "position", why.At, "detail", detail)
	} else if why.Halt == Gap { // Another pass could read no more than this one.
		return unavailable, nil
	}
	return halted, nil
}

// scanPastHalt goes on past a lasting halt without indexing, since excisions are still
// owed and a later event may end the halt.
func (p *pass) scanPastHalt(ctx context.Context, w window) (string, error) {
	deletes, err := p.excisionOps(ctx, w.excised(0))
	if err != nil {
		return "", err
	}
	to := p.state
	to.Scanned, to.Barrier = w.end(), nil
	for _, e := range w.events {
		switch ends := e.Type == journal.TurnAbort || e.Type == journal.TurnCommit; {
		case e.Type == journal.Excise && (to.Halt == Rejected || to.Halt == OverQuota || to.Halt == Gap):
			to.Halt, to.At = CatchingUp, 0
		case !ends || digest(e.Turn) != to.Blocker:
		case e.Type == journal.TurnAbort && len(to.Aborted) < maxAborted:
			to.Aborted = map[string]uint64{}
			maps.Copy(to.Aborted, p.state.Aborted)
			to.Aborted[to.Blocker] = e.cursor.Position
			to.Halt, to.At, to.Blocker = CatchingUp, 0, ""
		default: // A later turn may have the same name.
			to.Blocker = ""
		}
	}
	if err := p.commit(ctx, deletes, to); err != nil {
		return "", err
	}
	if to.Halt == CatchingUp || w.more && len(w.events) > 0 {
		return stepped, nil
	}
	return unavailable, nil
}

// barrierWarning is the number of events behind an open turn that makes the feed log a warning.
const barrierWarning = 10_000

// scanPastBarrier is the pass of a ref whose barrier still stands, and reads only what
// is new. It returns no outcome if the pass must go back to Resume. Either way it
// checks that the journal has lost neither end of what lies between.
func (p *pass) scanPastBarrier(ctx context.Context) (string, error) {
	was := p.state
	if was.Barrier == nil || was.Halt != "" || p.rebuild {
		_, err := p.read(ctx, p.name, was.Scanned, 1)
		return "", err
	}
	if _, err := p.read(ctx, p.name, was.Resume, 1); err != nil {
		return "", err
	}
	w, err := p.read(ctx, p.name, was.Scanned, max(p.options.PassBytes-was.Barrier.Bytes, 1))
	if err != nil {
		return "", err
	}
	ends := func(e event) bool {
		return (e.Type == journal.TurnCommit || e.Type == journal.TurnAbort) && digest(e.Turn) == was.Barrier.Turn
	}
	if life := w.lifecycle(was.Incarnation); w.more || life.destroyed || life.discarded > 0 || w.undecodable() != nil || slices.ContainsFunc(w.events, ends) {
		return "", nil
	}
	if len(w.events) == 0 {
		return unchanged, nil
	}
	deletes, err := p.excisionOps(ctx, w.excised(0))
	if err != nil {
		return "", err
	}
	to := was
	to.Scanned, to.Barrier = w.end(), new(*was.Barrier)
	to.Barrier.Events += len(w.events)
	to.Barrier.Bytes += w.bytesAfter(0)
	if err := p.commit(ctx, deletes, to); err != nil {
		return "", err
	}
	p.warnOfBarrier(was.Barrier)
	return held, nil
}

// warnOfBarrier logs when a commit has taken a barrier to the limit.
func (p *pass) warnOfBarrier(before *barrier) {
	now := p.state.Barrier
	if now != nil && now.Events >= barrierWarning && (before == nil || before.At != now.At || before.Events < barrierWarning) {
		p.options.Logger.Warn("an open turn holds back a followed scope: commit or abort it", "scope", p.scopeName, "position", now.At, "events", now.Events)
	}
}
