package feed

import (
	"context"
	"errors"

	"searchd/cmd/searchd/internal/journal"
	"searchd/core"
)

// An origin is where a ref without a mark will start: after the last removal or
// new incarnation that is known. It only saves reading, so a restart may forget it.
type origin struct {
	start       cursor
	incarnation string
	// gone says that start is just after a removal.
	gone bool
	// surveyed is how far the search for a later start has come, while surveying.
	surveyed       cursor
	surveying, set bool
}

func originAfter(w window, f fate) origin {
	return origin{start: w.before(f.void), incarnation: f.incarnation, gone: f.gone}
}

func (p *pass) setOrigin(o origin) { p.locked(func() { p.origin = o }) }

// begin is the pass of a ref without a mark. A partition that is longer than one
// read is surveyed to its end first, so that what it has removed is not stored again.
func (p *pass) begin(ctx context.Context) (string, error) {
	o := p.origin
	p.state = startAt(o.start, o.incarnation)
	from := o.start
	if o.surveying {
		from = o.surveyed
	}
	w, err := p.read(ctx, p.name, from, p.options.PassBytes)
	if err != nil {
		return "", err
	}
	fate := w.fate(o.incarnation)
	if fate.destroyed {
		return p.destroy(ctx)
	}
	if p.rebuild && w.endsGone(fate) {
		return p.reincarnate(ctx, w, fate)
	}
	if fate.void > 0 {
		if _, err := p.excise(ctx, w.excised(0)); err != nil {
			return "", err
		}
		o, w = originAfter(w, fate), w.skip(fate.void)
	}
	switch unfinished := w.more && (len(w.events) > 0 || fate.void > 0); {
	case unfinished && !o.set:
		o.surveyed, o.surveying = w.end(), true
		p.setOrigin(o)
		return stepped, nil
	case o.surveying:
		o.surveying, o.set = false, true
		p.setOrigin(o)
		return stepped, nil
	}
	if o.gone && len(w.events) == 0 && !w.more {
		o.set = false
		p.setOrigin(o)
		return unchanged, nil
	}
	p.setOrigin(o)
	p.state = startAt(o.start, o.incarnation)
	outcome, err := p.index(ctx, w)
	if !p.fresh() {
		p.setOrigin(origin{})
	}
	return outcome, err
}

// reincarnate answers a window that voids all that the ref has.
func (p *pass) reincarnate(ctx context.Context, w window, f fate) (string, error) {
	if !f.removed {
		// Other refs outlive the rebuild, which will not read these excisions again.
		if err := p.haltMain(ctx); err != nil {
			return "", err
		}
		if _, err := p.excise(ctx, w.excised(p.state.Scanned.Position)); err != nil {
			return "", err
		}
		return p.startOver(ctx, "incarnation", originAfter(w, f))
	}
	if _, err := p.whole.Drop(ctx); err != nil {
		return "", err
	}
	p.setOrigin(originAfter(w, f))
	if w.endsGone(f) {
		return removed, nil
	}
	return stepped, nil
}

func (p *pass) destroy(ctx context.Context) (string, error) {
	p.setOrigin(origin{})
	_, err := p.whole.End(ctx)
	return destroyed, err
}

// startOver begins a rebuild, in place of any that is under way.
func (p *pass) startOver(ctx context.Context, reason string, o origin) (string, error) {
	p.setOrigin(o)
	if p.main == (core.Mark{}) {
		return stepped, nil
	}
	if err := p.whole.StartRebuild(ctx); err != nil {
		return "", err
	}
	p.options.Logger.Warn("rebuilding a followed scope", "scope", p.scopeName, "reason", reason)
	p.count("rebuild", "started", reason)
	return stepped, nil
}

// haltMain stops searches of the content that a rebuild will replace. Content
// too damaged to be marked is refused for that.
func (p *pass) haltMain(ctx context.Context) error {
	main := target{scope: p.whole, mark: p.main}
	main.state, _ = stateOf(p.main)
	to := main.state
	to.Halt, to.At, to.Blocker = Rebuilding, 0, ""
	if err := main.commit(ctx, nil, to); err != nil && damage(err) == "" {
		return err
	}
	if p.main = main.mark; !p.rebuild {
		p.target = main
	}
	return nil
}

func (p *pass) finishRebuild(ctx context.Context) error {
	if err := p.whole.FinishRebuild(ctx, core.MarkMove{From: p.main, To: p.mark}); err != nil {
		return err
	}
	p.locked(func() { p.damaged = "" })
	return nil
}

// bridge answers a gap. What retention has left will do if it starts afresh.
func (p *pass) bridge(ctx context.Context) (string, error) {
	w, err := p.read(ctx, p.name, cursor{}, p.options.TailBytes)
	if err != nil && !errors.Is(err, journal.ErrGap) {
		return "", err
	}
	if fate := w.fate(p.state.Incarnation); err == nil && (fate.void > 0 || fate.destroyed) {
		return p.startOver(ctx, Gap, origin{})
	}
	// A rebuild that cannot start can still scan from where main stopped.
	if main, ours := stateOf(p.main); ours && p.fresh() {
		if _, err := p.read(ctx, p.name, main.Scanned, 1); err == nil {
			p.state.Scanned, p.state.Incarnation = main.Scanned, main.Incarnation
		} else if reasonOf(err) == Unreachable {
			return "", err
		}
	}
	return p.halt(ctx, state{Halt: Gap}, "")
}
