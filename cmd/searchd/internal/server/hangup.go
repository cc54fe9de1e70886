package server

import (
	"net"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// hangUpCheck is how often the clients of running requests are looked for. The first look
// passes over a request, so a quick one costs no system call.
const hangUpCheck = 20 * time.Millisecond

// A hangUpWatch is a request's wish to hear that its client has gone.
type hangUpWatch struct {
	hungUp func()
	// passedOver is guarded by the lock of the connections.
	passedOver bool
}

// watchHangUp calls hungUp if the client closes the connection before stop is called.
// fasthttp reads nothing while a handler runs, so it would not notice.
func watchHangUp(raw net.Conn, hungUp func()) (stop func()) {
	c, ok := raw.(*conn)
	if !ok {
		return func() {}
	}
	c.watch.Store(&hangUpWatch{hungUp: hungUp})
	c.connections.lookSoon()
	return func() { c.watch.Store(nil) }
}

// lookSoon keeps one timer for all the connections. One for each request would wake a
// thread each time, which takes as long as a small search.
func (cs *connections) lookSoon() {
	if !cs.willLook.Load() && cs.willLook.CompareAndSwap(false, true) {
		time.AfterFunc(hangUpCheck, cs.lookForHangUps)
	}
}

func (cs *connections) lookForHangUps() {
	cs.willLook.Store(false)
	for c, w := range cs.watchedForLong() {
		if closedByPeer(c.Conn) {
			w.hungUp()
		}
	}
}

// watchedForLong returns the watches that an earlier look has passed over, and has the next
// look follow if there is any watch.
func (cs *connections) watchedForLong() map[*conn]*hangUpWatch {
	cs.mu.Lock()
	defer cs.mu.Unlock()
	due := map[*conn]*hangUpWatch{}
	for c := range cs.open {
		w := c.watch.Load()
		if w == nil {
			continue
		}
		if w.passedOver {
			due[c] = w
		}
		w.passedOver = true
		cs.lookSoon()
	}
	return due
}

// closedByPeer reads nothing, so a pipelined request stays where it is.
func closedByPeer(c net.Conn) (closed bool) {
	socket, ok := socketOf(c).(syscall.Conn)
	if !ok {
		return false
	}
	raw, err := socket.SyscallConn()
	if err == nil {
		err = raw.Control(func(fd uintptr) {
			state := []unix.PollFd{{Fd: int32(fd), Events: pollPeerClosed}}
			_, _ = unix.Poll(state, 0) // A failure leaves Revents at zero, and the next look tries again.
			closed = state[0].Revents&(pollPeerClosed|unix.POLLHUP|unix.POLLERR) != 0
		})
	}
	return closed || err != nil
}
