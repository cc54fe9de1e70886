// Package fair shares the processor among searches, so that costly ones cannot keep a
// cheap one waiting.
//
//  1. A task runs only while it has a turn, and there is a fixed number of those. A turn
//     ends with its task, with a wait for storage, or at the first look at the context after
//     a quantum.
//  2. A free turn goes to the caller that has had the least time, within that caller to
//     the scope that has, and within that scope to the task that has waited longest.
//  3. A caller has a bounded number of started tasks in a scope. Its further tasks there
//     wait before they start, and so hold no memory.
//  4. While no task waits, one that ends within its first turn takes no lock.
package fair

import (
	"context"
	"runtime"
	"sync"
	"sync/atomic"
	"time"
)

const (
	// quantum is well above an ordinary search.
	quantum = 2 * time.Millisecond
	// startedPerTurn sets the bound on a caller's started tasks in a scope.
	startedPerTurn = 4
)

type callerKey struct{}

// WithCaller names the caller of the tasks that begin under the context. Tasks without a
// name count as those of one caller.
func WithCaller(ctx context.Context, name string) context.Context {
	return context.WithValue(ctx, callerKey{}, name)
}

// Caller returns the name that WithCaller gave, or "".
func Caller(ctx context.Context) string {
	name, _ := ctx.Value(callerKey{}).(string)
	return name
}

// A Scheduler is safe for concurrent use.
type Scheduler struct {
	turns int64
	taken atomic.Int64
	// contended says that all has tasks.
	contended atomic.Bool

	mu sync.Mutex
	// all has an account for each caller, and each of those one for each scope.
	all account
}

// New returns a Scheduler under which so many tasks run at once.
func New(turns int) *Scheduler { return &Scheduler{turns: int64(turns)} }

// A Task is the context of one piece of work. Its Err is also where the work gives way to
// others, so only the goroutine that does the work may use it. That must call Err often,
// and never while it holds a lock.
type Task struct {
	context.Context
	scheduler *Scheduler
	scope     string
	turnBegan time.Time

	// The rest is set once the task has had to ask for a turn.
	account *account
	hasTurn bool
	wake    chan struct{}
}

// Begin makes t a task, and waits for its first turn. Unless Begin fails, End must follow.
// A goroutine must not begin one task while it has another.
func (s *Scheduler) Begin(ctx context.Context, scope string, t *Task) error {
	*t = Task{Context: ctx, scheduler: s, scope: scope}
	if !s.contended.Load() && s.take() {
		t.hasTurn, t.turnBegan = true, time.Now()
		return nil
	}
	err := t.awaitTurn()
	if err != nil {
		t.End()
	}
	return err
}

// Err waits for another turn if this one is over, and then returns the context's error.
func (t *Task) Err() error {
	if err := t.Context.Err(); err != nil || time.Since(t.turnBegan) < quantum {
		return err
	}
	return t.awaitTurn()
}

// Await gives up the turn until done is closed, and then waits for another.
func (t *Task) Await(done <-chan struct{}) error {
	s := t.scheduler
	s.mu.Lock()
	s.openAccount(t)
	s.endTurn(t)
	s.giveTurns()
	s.mu.Unlock()
	select {
	case <-done:
		return t.awaitTurn()
	case <-t.Done():
		return t.Context.Err()
	}
}

// End frees all that the task holds.
func (t *Task) End() {
	s := t.scheduler
	t.Context = nil
	if t.account == nil {
		// A task that comes to wait sets contended before it tries to take a turn. So
		// either it finds this turn free, or it is seen here.
		s.taken.Add(-1)
		if !s.contended.Load() {
			return
		}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if t.account != nil {
		s.endTurn(t)
		t.account.leave(t)
		s.contended.Store(s.all.tasks > 0)
	}
	s.giveTurns()
}

func (t *Task) awaitTurn() error {
	t.scheduler.enqueue(t)
	select {
	case <-t.wake:
		// Go runs a goroutine that was just woken ahead of those that the network has readied.
		// Tasks that wake each other in turn would keep a new request from being read.
		runtime.Gosched()
		t.turnBegan = time.Now()
	case <-t.Done(): // End takes it out of the queue.
	}
	return t.Context.Err()
}

// enqueue ends a task's turn, if it has one, and has it wait for the next.
func (s *Scheduler) enqueue(t *Task) {
	s.mu.Lock()
	defer s.mu.Unlock()
	fresh := !t.hasTurn && t.account == nil
	s.openAccount(t)
	s.endTurn(t)
	if a := t.account; fresh && a.started() > startedPerTurn*int(s.turns) {
		a.held = append(a.held, t)
	} else {
		a.push(t)
	}
	s.giveTurns()
}

func (s *Scheduler) openAccount(t *Task) {
	s.contended.Store(true)
	if t.account == nil {
		t.account, t.wake = s.all.child(Caller(t)).child(t.scope), make(chan struct{}, 1)
		t.account.update(func(a *account) { a.tasks++ })
	}
}

func (s *Scheduler) take() bool {
	for n := s.taken.Load(); n < s.turns; n = s.taken.Load() {
		if s.taken.CompareAndSwap(n, n+1) {
			return true
		}
	}
	return false
}

func (s *Scheduler) endTurn(t *Task) {
	if !t.hasTurn {
		return
	}
	t.hasTurn = false
	s.taken.Add(-1)
	if !t.turnBegan.IsZero() {
		took := time.Since(t.turnBegan)
		t.account.update(func(a *account) { a.used += took })
	}
	t.turnBegan = time.Time{}
}

func (s *Scheduler) giveTurns() {
	for s.all.waiting > 0 && s.take() {
		next := s.all.neediest().neediest().pop()
		next.hasTurn = true
		next.wake <- struct{}{}
	}
}
