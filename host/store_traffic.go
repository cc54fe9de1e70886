package host

import (
	"context"
	"sync/atomic"
)

const (
	maxWorkingCalls = 32
	maxOpenCalls    = 1024
)

// A traffic admits the calls of one storage plugin. A call that waits for its
// caller, to take or give a body, keeps its instance but gives up its slot. So a
// call only ever waits for calls that are working, and no number of open streams
// can deadlock: past maxOpenCalls, a call fails at once.
type traffic struct {
	slots chan struct{}
	open  atomic.Int32
}

func newTraffic() *traffic { return &traffic{slots: make(chan struct{}, maxWorkingCalls)} }

func (t *traffic) enter(ctx context.Context, k *storeCall) error {
	select {
	case t.slots <- struct{}{}:
		k.working = true
	case <-ctx.Done():
		return ctx.Err()
	}
	if t.open.Add(1) > maxOpenCalls {
		t.leave(k)
		return k.store.plugin.failed("%d of its objects are open already: try again", maxOpenCalls)
	}
	return nil
}

func (t *traffic) leave(k *storeCall) {
	t.open.Add(-1)
	if k.working {
		<-t.slots
	}
}

// awaitCaller runs wait without a slot and off the clock, and then starts the
// timeout anew. So the timeout bounds a stall, and not the size of an object.
func (k *storeCall) awaitCaller(wait func()) {
	if !k.timeout.Stop() {
		panic(errStopped)
	}
	slots := k.store.traffic.slots
	<-slots
	k.working = false
	// Even a call that is unwinding needs its timer running, or it counts as timed out.
	defer k.timeout.Reset(k.plugin.decl.Timeout)
	wait()
	select {
	case slots <- struct{}{}:
		k.working = true
	case <-k.stopped:
		panic(errStopped)
	}
}
