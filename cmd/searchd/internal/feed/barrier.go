package feed

import (
	"context"
	"slices"

	"searchd/cmd/searchd/internal/journal"
)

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
