package feed

import (
	"context"
	"errors"
	"slices"
	"time"

	"searchd/cmd/searchd/internal/journal"
	"searchd/core"
)

// A partition is what the feed remembers of one. None of it is needed after a restart.
type partition struct {
	name, scopeName string
	// lock is held by whoever writes the scope. It guards failures.
	lock     chan struct{}
	failures int

	// The feed's mutex guards the rest. Changing origin takes the lock too.
	origin origin
	users  int
	// queued says that it is in the dirty set, working that a worker has it, and
	// again that it changed meanwhile.
	queued, working, again bool
	// swept says that a sweep waits for its next pass.
	swept bool
	// retry lets the next pass try again what has halted.
	retry bool
	// damaged is why a search wants a rebuild.
	damaged string
	// backoff runs until the next attempt.
	backoff *time.Timer
	// passed is closed and replaced after each pass.
	passed chan struct{}
}

// hold needs the feed's mutex, and a later release.
func (f *Feed) hold(name string) *partition {
	p := f.partitions[name]
	if p == nil {
		p = &partition{name: name, scopeName: journal.ScopeName(f.options.Prefix, name), lock: make(chan struct{}, 1), passed: make(chan struct{})}
		f.partitions[name] = p
	}
	p.users++
	return p
}

// release needs the feed's mutex. With no users, nobody holds the partition's lock.
func (f *Feed) release(p *partition) {
	if p.users--; p.users == 0 && !p.queued && p.backoff == nil && p.damaged == "" &&
		p.origin.start.Position == 0 && !p.origin.surveying && !p.origin.set {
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
	p := f.hold(name)
	defer f.release(p)
	if !p.queued && !p.working && p.backoff == nil && len(f.dirty) >= f.options.MaxDirty {
		f.degrade("overflow")
		return
	}
	f.enqueue(p)
	// Not the very first, or searches could starve the partition that has waited longest.
	if i := slices.Index(f.dirty, p); urgent && i > 1 {
		copy(f.dirty[2:i+1], f.dirty[1:i])
		f.dirty[1] = p
	}
}

// enqueue needs the feed's mutex.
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
		p, swept := f.take()
		if p == nil {
			select {
			case <-f.wake:
			case <-ctx.Done():
			}
			continue
		}
		more, wait, _ := f.attempt(ctx, p) // It has logged the failure.
		f.settle(p, swept, more, wait)
	}
}

func (f *Feed) take() (p *partition, swept bool) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if len(f.dirty) == 0 {
		return nil, false
	}
	p, f.dirty = f.hold(f.dirty[0].name), f.dirty[1:]
	if len(f.dirty) > 0 {
		signal(f.wake)
	}
	swept = p.swept
	p.queued, p.working, p.swept = false, true, false
	return p, swept
}

// settle decides when a partition's next pass is.
func (f *Feed) settle(p *partition, swept, more bool, wait time.Duration) {
	f.mu.Lock()
	defer f.mu.Unlock()
	defer f.release(p)
	more, p.working, p.again = more || p.again, false, false
	if swept {
		f.sweptOne()
	}
	if wait == 0 {
		if more {
			f.enqueue(p)
		}
		return
	}
	if p.swept {
		p.swept = false
		f.sweptOne()
	}
	p.backoff = time.AfterFunc(wait, func() {
		f.locked(func() {
			p.backoff = nil
			f.enqueue(p)
		})
	})
}

// attempt runs a pass. It says whether another is due, and after how long if
// this one failed in a way that may pass.
func (f *Feed) attempt(ctx context.Context, p *partition) (more bool, wait time.Duration, err error) {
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
		f.locked(func() {
			close(p.passed)
			p.passed = make(chan struct{})
		})
	}()
	pass := pass{Feed: f, partition: p, whole: scope}
	outcome, err := pass.run(ctx)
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
		f.count("pass", stuck, Absent)
		return false, 0, err
	}
	p.failures++
	f.count("pass", "failed", reasonOf(err))
	cause := err
	if e, ok := errors.AsType[*core.Error](err); ok {
		cause = e.Cause
	}
	f.options.Logger.Warn("a pass over a partition failed", "scope", p.scopeName, "reason", reasonOf(err), "cause", cause, "failures", p.failures)
	if errors.Is(err, core.ErrCorrupt) && pass.main == (core.Mark{}) { // The root itself, which no retry mends.
		return false, 0, err
	}
	return false, backoff.Delay(p.failures), err
}

// CatchUp runs the passes that a scope is due on the caller's goroutine, for a
// process that does not start the feed. A partition that is absent is no error.
func (f *Feed) CatchUp(ctx context.Context, scope string) error {
	p, err := f.find(ctx, scope)
	if err == nil {
		defer f.locked(func() { f.release(p) })
	}
	for more := true; more && err == nil; {
		more, _, err = f.attempt(ctx, p)
	}
	if errors.Is(err, journal.ErrAbsent) {
		return nil
	}
	return err
}

// find holds a scope's partition.
func (f *Feed) find(ctx context.Context, scope string) (p *partition, err error) {
	name, err := journal.PartitionOf(ctx, f.journal, f.options.Prefix, scope)
	if err != nil {
		return nil, journalError{err}
	}
	f.locked(func() { p = f.hold(name) })
	return p, nil
}
