package feed

import (
	"context"
	"errors"
	"slices"
	"time"

	"searchd/cmd/searchd/internal/journal"
	"searchd/core"
)

// A partition is what the feed keeps in memory about one partition of the journal. None
// of it is needed after a restart.
type partition struct {
	name, scopeName string
	// lock is held by whoever writes the scope. It guards failures.
	lock     chan struct{}
	failures int

	// The feed's mutex guards the rest. Changing start takes the lock too.
	start startPoint
	users int
	// queued says that it is in the dirty set, working that a worker has it, and
	// again that it changed meanwhile.
	queued, working, again bool
	// reconciling says that a reconciliation waits for its next pass.
	reconciling bool
	// retryHalted lets the next pass try again what has halted.
	retryHalted bool
	// overQuota says that a quota has halted the scope, and retryQuota lets the next pass try
	// again if so.
	overQuota, retryQuota bool
	// rebuildFor is the reason why a search has asked for a rebuild, or "".
	rebuildFor string
	// backoff runs until the next attempt.
	backoff *time.Timer
	// passed is closed and replaced after each pass.
	passed chan struct{}
}

// acquire returns a partition, which stays in memory until it is released. The caller
// holds the feed's mutex.
func (f *Feed) acquire(name string) *partition {
	p := f.partitions[name]
	if p == nil {
		p = &partition{name: name, scopeName: journal.ScopeName(f.options.Prefix, name), lock: make(chan struct{}, 1), passed: make(chan struct{})}
		f.partitions[name] = p
	}
	p.users++
	return p
}

// release forgets a partition that has no users and nothing worth remembering. Nobody can
// hold its lock then. The caller holds the feed's mutex.
func (f *Feed) release(p *partition) {
	p.users--
	if p.users == 0 && !p.queued && p.backoff == nil && p.rebuildFor == "" && !p.overQuota &&
		p.start.cursor.Position == 0 && !p.start.lookingAhead && !p.start.final {
		delete(f.partitions, p.name)
	}
}

// notify puts a partition in the dirty set, and an urgent one first.
func (f *Feed) notify(name string, urgent bool) {
	if !f.owns(journal.ScopeName(f.options.Prefix, name)) {
		return
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	p := f.acquire(name)
	defer f.release(p)
	if !p.queued && !p.working && p.backoff == nil && len(f.dirty) >= f.options.MaxDirty {
		f.degrade("overflow")
		return
	}
	f.enqueue(p)
	// It goes second and not first, or searches could starve the partition that has waited longest.
	if i := slices.Index(f.dirty, p); urgent && i > 1 {
		copy(f.dirty[2:i+1], f.dirty[1:i])
		f.dirty[1] = p
	}
}

// enqueue makes sure that a partition gets another pass. The caller holds the feed's mutex.
func (f *Feed) enqueue(p *partition) {
	switch {
	case p.working:
		p.again = true
	case !p.queued && p.backoff == nil:
		p.queued, f.dirty = true, append(f.dirty, p)
		signal(f.wake)
	}
}

// work gives dirty partitions one pass each in turn, so a backlog starves no other.
func (f *Feed) work(ctx context.Context) {
	for ctx.Err() == nil {
		p, reconciling := f.dequeue()
		if p == nil {
			select {
			case <-f.wake:
			case <-ctx.Done():
			}
			continue
		}
		more, wait, _ := f.runPass(ctx, p) // A failure has been logged.
		f.scheduleNextPass(p, reconciling, more, wait)
	}
}

func (f *Feed) dequeue() (p *partition, reconciling bool) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if len(f.dirty) == 0 {
		return nil, false
	}
	p, f.dirty = f.acquire(f.dirty[0].name), f.dirty[1:]
	if len(f.dirty) > 0 {
		signal(f.wake)
	}
	reconciling = p.reconciling
	p.queued, p.working, p.reconciling = false, true, false
	return p, reconciling
}

// scheduleNextPass decides when a partition's next pass is.
func (f *Feed) scheduleNextPass(p *partition, reconciling, more bool, wait time.Duration) {
	f.mu.Lock()
	defer f.mu.Unlock()
	defer f.release(p)
	more, p.working, p.again = more || p.again, false, false
	if reconciling {
		f.countReconciled()
	}
	if wait == 0 {
		if more {
			f.enqueue(p)
		}
		return
	}
	if p.reconciling {
		p.reconciling = false
		f.countReconciled()
	}
	p.backoff = time.AfterFunc(wait, func() {
		f.withLock(func() {
			p.backoff = nil
			f.enqueue(p)
		})
	})
}

// runPass runs a pass. It says whether another is due, and after how long if
// this one failed for a reason that may be temporary.
func (f *Feed) runPass(ctx context.Context, p *partition) (more bool, wait time.Duration, err error) {
	scope, err := f.engine.Scope(p.scopeName)
	if err != nil || !f.owns(p.scopeName) {
		return false, 0, err
	}
	select {
	case p.lock <- struct{}{}:
	case <-ctx.Done():
		return false, 0, ctx.Err()
	}
	defer func() {
		<-p.lock
		f.withLock(func() {
			close(p.passed)
			p.passed = make(chan struct{})
		})
	}()
	pass := pass{Feed: f, partition: p, mainScope: scope}
	outcome, err := pass.run(ctx)
	f.withLock(func() { p.overQuota = pass.state.Halt == OverQuota && outcome != removed && outcome != destroyed })
	switch {
	case err == nil:
		more = outcome == stepped || outcome == halted
		if !more || !pass.rebuild {
			p.failures = 0
		}
		f.count("pass", outcome, pass.state.Halt)
		return more, 0, nil
	case ctx.Err() != nil:
		return false, 0, err
	case errors.Is(err, journal.ErrAbsent):
		f.count("pass", unavailable, Absent)
		return false, 0, err
	}
	p.failures++
	f.count("pass", "failed", reasonOf(err))
	cause := err
	if e, ok := errors.AsType[*core.Error](err); ok {
		cause = e.Cause
	}
	f.options.Logger.Warn("a pass over a partition failed", "scope", p.scopeName, "reason", reasonOf(err), "cause", cause, "failures", p.failures)
	if errors.Is(err, core.ErrCorrupt) && pass.main == (core.Mark{}) { // The root itself is damaged, so a retry cannot help.
		return false, 0, err
	}
	return false, backoff.Delay(p.failures), err
}

// CatchUp runs the passes that a scope is due on the caller's goroutine, for a
// process that does not start the feed. A partition that is absent is no error.
func (f *Feed) CatchUp(ctx context.Context, scope string) error {
	p, err := f.acquireByScope(ctx, scope)
	if err == nil {
		defer f.withLock(func() { f.release(p) })
		f.withLock(func() { p.retryQuota = true }) // Such a process may have been given a higher one.
	}
	for more := true; more && err == nil; {
		more, _, err = f.runPass(ctx, p)
	}
	if errors.Is(err, journal.ErrAbsent) {
		return nil
	}
	return err
}

// acquireByScope acquires the partition that a scope follows.
func (f *Feed) acquireByScope(ctx context.Context, scope string) (p *partition, err error) {
	name, err := journal.PartitionOf(ctx, f.journal, f.options.Prefix, scope)
	if err != nil {
		return nil, journalError{err}
	}
	f.withLock(func() { p = f.acquire(name) })
	return p, nil
}
