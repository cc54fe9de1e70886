package runtime

import (
	"runtime/metrics"
	"sync"
	"sync/atomic"
	"syscall"
	"time"
)

const (
	// A clock looks at its call ticksPerLimit times, but never more often than shortestTick.
	ticksPerLimit = 32
	shortestTick  = 10 * time.Millisecond
	// maxStretch is how many times its limit a call may last on the busiest machine. It also
	// ends one that is blocked in a way that the clock was not told of.
	maxStretch = 10
)

// A clock stops a call that has used up its time. It counts work, and the waits that the
// guest chose, but not waiting for a processor.
//
// Go has no timer of one goroutine's work, and tying a call to a thread would slow each of its
// yields. So the clock estimates: it shares out the process's work among the goroutines that
// want to run. A call that ends before the first tick costs no system call.
type clock struct {
	limit  time.Duration
	expire func()
	// waiting is set while the guest sleeps, or waits for a server.
	waiting atomic.Bool

	mu               sync.Mutex
	timer            *time.Timer
	running, expired bool
	used             time.Duration
	// last has no work before the first tick.
	last usage
}

// A usage is what the process has done by some moment.
type usage struct {
	at   time.Time
	work time.Duration
	// contenders counts the goroutines that run or could, besides the one that looks.
	contenders int
}

func newClock(limit time.Duration, expire func()) *clock {
	c := &clock{limit: limit, expire: expire}
	c.timer = time.AfterFunc(limit, func() { c.advance(readUsage()) })
	c.timer.Stop()
	return c
}

func (c *clock) tick() time.Duration { return max(c.limit/ticksPerLimit, shortestTick) }

// start gives a call its whole limit.
func (c *clock) start() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.running, c.used, c.last = true, 0, usage{at: time.Now()}
	c.timer.Reset(c.tick())
}

// stop reports whether it came in time.
func (c *clock) stop() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.running = false
	c.timer.Stop()
	return !c.expired
}

// wait counts all the time that f takes.
func (c *clock) wait(f func()) {
	c.waiting.Store(true)
	defer c.waiting.Store(false)
	f()
}

// advance charges the call for the time since the last tick.
func (c *clock) advance(now usage) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if !c.running {
		return
	}
	spent := now.at.Sub(c.last.at)
	switch {
	case c.waiting.Load():
	case c.last.work == 0:
		spent = min(spent, c.tick())
	default:
		share := (now.work - c.last.work) / time.Duration(max(now.contenders, 1))
		spent = min(spent, max(share, c.tick()/maxStretch))
	}
	c.used, c.last = c.used+spent, now
	if c.used < c.limit {
		c.timer.Reset(c.tick())
		return
	}
	c.running, c.expired = false, true
	c.expire()
}

func readUsage() usage {
	goroutines := []metrics.Sample{{Name: "/sched/goroutines/running:goroutines"}, {Name: "/sched/goroutines/runnable:goroutines"}}
	metrics.Read(goroutines)
	return usage{time.Now(), processorTime(), int(goroutines[0].Value.Uint64()+goroutines[1].Value.Uint64()) - 1}
}

// processorTime returns what the process has used so far, on all cores together.
func processorTime() time.Duration {
	var used syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &used) // It fails only for bad arguments.
	return time.Duration(used.Utime.Nano() + used.Stime.Nano())
}
