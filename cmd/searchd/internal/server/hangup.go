package server

import (
	"crypto/tls"
	"net"
	"sync/atomic"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// hangUpCheck is how often a running search's client is looked for. Most searches end
// before the first look, and so cost no system call.
const hangUpCheck = 25 * time.Millisecond

// watchHangUp calls hungUp if the client closes the connection before stop is called.
// fasthttp reads nothing while a handler runs, so it would not notice.
func watchHangUp(c net.Conn, hungUp func()) (stop func()) {
	var timer atomic.Pointer[time.Timer]
	timer.Store(time.AfterFunc(time.Hour, func() {
		if closedByPeer(c) {
			hungUp()
		} else if t := timer.Load(); t != nil {
			t.Reset(hangUpCheck)
		}
	}))
	timer.Load().Reset(hangUpCheck) // Only now can its function find it.
	return func() { timer.Swap(nil).Stop() }
}

// closedByPeer reads nothing, so a pipelined request stays where it is.
func closedByPeer(c net.Conn) (closed bool) {
	if own, ok := c.(*conn); ok {
		c = own.Conn
	}
	if secure, ok := c.(*tls.Conn); ok {
		c = secure.NetConn()
	}
	socket, ok := c.(syscall.Conn)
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
