package store

import (
	"context"
	"sync/atomic"

	"searchd/host/internal/runtime"
)

const (
	// MaxWorkingCalls bounds the calls that are not waiting for their callers.
	MaxWorkingCalls = 32
	maxOpenCalls    = 1024
)

// An admission bounds the calls of one storage plugin. A call that waits for its
// caller, to take or give a body, keeps its instance but gives up its slot. So a
// call only ever waits for calls that are working, and no number of open streams
// can deadlock: past maxOpenCalls, a call fails at once.
type admission struct {
	slots chan struct{}
	open  atomic.Int32
}

func (a *admission) enter(ctx context.Context, k *storeCall) error {
	select {
	case a.slots <- struct{}{}:
		k.working = true
	case <-ctx.Done():
		return ctx.Err()
	}
	if a.open.Add(1) > maxOpenCalls {
		a.leave(k)
		return k.store.plugin.Failed("%d of its objects are open already: try again", maxOpenCalls)
	}
	return nil
}

func (a *admission) leave(k *storeCall) {
	a.open.Add(-1)
	if k.working {
		<-a.slots
	}
}

// awaitCaller runs wait without a slot and off the clock, and then starts the
// timeout anew. So the timeout bounds a stall, and not the size of an object.
func (k *storeCall) awaitCaller(wait func()) {
	k.WithoutTimeout(func() {
		slots := k.store.admission.slots
		<-slots
		k.working = false
		wait()
		select {
		case slots <- struct{}{}:
			k.working = true
		case <-k.Stopped():
			panic(runtime.ErrStopped)
		}
	})
}
