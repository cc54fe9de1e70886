package fair

import (
	"context"
	"errors"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"searchd/internal/testkit/check"
)

// A load runs tasks in simulated time, and adds up how long they work.
type load struct {
	*Scheduler
	ctx   context.Context
	stop  func()
	tasks sync.WaitGroup

	mu      sync.Mutex
	started int
	worked  map[string]time.Duration
}

func withLoad(t *testing.T, turns int, test func(*testing.T, *load)) {
	synctest.Test(t, func(t *testing.T) {
		l := &load{Scheduler: New(turns), worked: map[string]time.Duration{}}
		l.ctx, l.stop = context.WithCancel(t.Context())
		test(t, l)
		l.stop()
		l.tasks.Wait()
		wantIdle(t, l.Scheduler)
	})
}

func wantIdle(t *testing.T, s *Scheduler) {
	t.Helper()
	check.Equal(t, s.taken.Load(), 0)
	check.Equal(t, s.all.waiting, 0)
	check.Equal(t, len(s.all.children), 0)
	check.Equal(t, s.contended.Load(), false)
}

// endless is the length of a task that only its context ends.
const endless = time.Hour

// add starts n clients, each of which runs one task of some length after another.
func (l *load) add(n int, caller, scope string, length time.Duration) {
	for range n {
		l.tasks.Go(func() {
			var task Task
			for l.ctx.Err() == nil && l.Begin(WithCaller(l.ctx, caller), scope, &task) == nil {
				l.count(func() { l.started++ })
				for left := length; left > 0 && task.Err() == nil; left -= quantum {
					time.Sleep(min(left, quantum))
					l.count(func() { l.worked[caller+" "+scope] += min(left, quantum) })
				}
				task.End()
			}
		})
	}
}

func (l *load) count(change func()) {
	l.mu.Lock()
	defer l.mu.Unlock()
	change()
}

// percent lets the tasks work, and returns the share of one turn that each account had.
func (l *load) percent() map[string]int {
	const span = 1000 * quantum
	time.Sleep(20 * quantum)
	l.count(func() { clear(l.worked) })
	time.Sleep(span)
	shares := map[string]int{}
	l.count(func() {
		for name, worked := range l.worked {
			shares[name] = int((100*worked + span/2) / span)
		}
	})
	return shares
}

func TestTimeIsSharedByCallerAndThenByScope(t *testing.T) {
	withLoad(t, 1, func(t *testing.T, l *load) {
		l.add(64, "greedy", "large", endless)
		l.add(1, "greedy", "small", endless)
		l.add(1, "modest", "large", endless)
		check.Equal(t, l.percent(), map[string]int{"modest large": 50, "greedy small": 25, "greedy large": 25})
	})
}

func TestManyShortTasksGetAsMuchTimeAsLongOnes(t *testing.T) {
	withLoad(t, 1, func(t *testing.T, l *load) {
		l.add(64, "slow", "a", endless)
		l.add(64, "quick", "b", quantum/20)
		check.Equal(t, l.percent(), map[string]int{"slow a": 50, "quick b": 50})
	})
}

func TestALateCallerHasSavedUpNothing(t *testing.T) {
	withLoad(t, 1, func(t *testing.T, l *load) {
		l.add(2, "early", "a", endless)
		l.percent()
		l.add(2, "late", "a", endless)
		check.Equal(t, l.percent(), map[string]int{"early a": 50, "late a": 50})
	})
}

func TestOneCallerAloneHasEveryTurn(t *testing.T) {
	withLoad(t, 4, func(t *testing.T, l *load) {
		l.add(6, "only", "a", endless)
		check.Equal(t, l.percent(), map[string]int{"only a": 400})
	})
}

func TestATaskOfAnotherCallerOrScopeWaitsForTwoQuantaAtMost(t *testing.T) {
	withLoad(t, 1, func(t *testing.T, l *load) {
		l.add(64, "greedy", "large", endless)
		l.percent()
		for _, name := range [][2]string{{"other", "large"}, {"greedy", "small"}} {
			var task Task
			before := time.Now()
			check.NoError(t, l.Begin(WithCaller(l.ctx, name[0]), name[1], &task))
			task.End()
			if waited := time.Since(before); waited > 2*quantum {
				t.Errorf("%v waited for %v", name, waited)
			}
		}
	})
}

func TestTasksPastTheBoundStartOnlyAsOthersEnd(t *testing.T) {
	withLoad(t, 1, func(t *testing.T, l *load) {
		const length = 2000 * quantum
		l.add(startedPerTurn, "greedy", "large", length)
		l.percent()
		l.count(func() { check.Equal(t, l.started, startedPerTurn) })

		began := make(chan error)
		before := time.Now()
		go func() {
			var task Task
			err := l.Begin(WithCaller(l.ctx, "greedy"), "large", &task)
			task.End()
			began <- err
		}()
		check.NoError(t, <-began)
		check.Equal(t, time.Since(before) > length, true)
	})
}

func TestAWaitingTaskEndsWithItsContext(t *testing.T) {
	withLoad(t, 1, func(t *testing.T, l *load) {
		l.add(startedPerTurn, "greedy", "large", endless)
		l.percent()
		ctx, cancel := context.WithTimeout(WithCaller(l.ctx, "greedy"), time.Second)
		defer cancel()
		check.Equal(t, errors.Is(l.Begin(ctx, "large", new(Task)), context.DeadlineExceeded), true)
	})
}

func TestATaskThatAwaitsStorageLeavesItsTurnToAnother(t *testing.T) {
	withLoad(t, 1, func(t *testing.T, l *load) {
		var cold, warm Task
		check.NoError(t, l.Begin(l.ctx, "cold", &cold))
		fetched, resumed := make(chan struct{}), make(chan error, 1)
		go func() { resumed <- cold.Await(fetched) }()
		check.NoError(t, l.Begin(l.ctx, "warm", &warm))

		close(fetched)
		synctest.Wait()
		check.Equal(t, len(resumed), 0)
		warm.End()
		check.NoError(t, <-resumed)
		cold.End()
	})
}

// This runs in real time, so that the path without a lock races with the other.
func TestNoTurnIsLostOrGivenTwice(t *testing.T) {
	const turns = 2
	s := New(turns)
	var running atomic.Int64
	var clients sync.WaitGroup
	for seed := range uint64(8) {
		clients.Go(func() {
			random := rand.New(rand.NewPCG(seed, 0))
			for range 2000 {
				var task Task
				ctx, cancel := context.WithCancel(WithCaller(t.Context(), string(rune('a'+random.IntN(2)))))
				if random.IntN(8) == 0 {
					go cancel()
				}
				for err := s.Begin(ctx, string(rune('a'+random.IntN(2))), &task); task.Context != nil; err = task.Err() {
					if err == nil && running.Add(1) > turns {
						t.Error("too many tasks run at once")
					}
					if err == nil {
						running.Add(-1)
					}
					if err != nil || random.IntN(3) > 0 {
						task.End()
						break
					}
					task.turnBegan = task.turnBegan.Add(-quantum)
				}
				cancel()
			}
		})
	}
	clients.Wait()
	wantIdle(t, s)
}
