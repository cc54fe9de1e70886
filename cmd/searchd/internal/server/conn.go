package server

import (
	"crypto/tls"
	"errors"
	"io"
	"math"
	"net"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/valyala/fasthttp"

	"searchd/internal/budget"
	"searchd/internal/limits"
)

// Closing a socket with unread input resets it, and the client loses the
// answer. Many clients read nothing until they have sent everything, so the
// rest of a refused request is thrown away first, within these bounds.
const (
	lingerPause = 5 * time.Second
	lingerTime  = 30 * time.Second
	lingerBytes = 2 * limits.Body
)

type listener struct {
	net.Listener
	server *Server
	close  func() error
}

func (l *listener) Close() error { return l.close() }

// acceptPause is the wait for a descriptor to come free.
const acceptPause = 50 * time.Millisecond

func (l *listener) Accept() (net.Conn, error) {
	for {
		raw, err := l.Listener.Accept()
		if errors.Is(err, syscall.EMFILE) || errors.Is(err, syscall.ENFILE) {
			time.Sleep(acceptPause) // fasthttp would stop for good
			continue
		} else if err != nil {
			return nil, err
		}
		c := &conn{Conn: raw, connections: l.server.connections}
		if c.connections.add(c) {
			return c, nil
		}
		_ = raw.Close() // Nothing has been sent on it.
	}
}

type conn struct {
	net.Conn
	connections *connections
	// lastActive is the set's clock when the connection last made progress, or busy.
	lastActive atomic.Int64
	// answer is the memory of the answer that is being sent, or nil.
	answer *budget.Meter
	// watch is set while a request would stop at a hang-up.
	watch atomic.Pointer[hangUpWatch]
	// unread is set while the client may still be sending a request that has
	// been answered.
	unread atomic.Bool
}

func (c *conn) Close() error {
	defer c.connections.remove(c)
	half, ok := c.Conn.(interface{ CloseWrite() error })
	if ok && c.unread.Swap(false) && half.CloseWrite() == nil {
		c.linger()
	}
	return c.Conn.Close()
}

// linger goes on past lingerPause only for a client that is really sending.
func (c *conn) linger() {
	const step = 1 << 20
	began := time.Now()
	for n := 0; n < lingerBytes && time.Since(began) < lingerTime; n += step {
		_ = c.SetReadDeadline(time.Now().Add(lingerPause)) // If it is closed, the read says so.
		if _, err := io.CopyN(io.Discard, c.Conn, step); err != nil {
			return
		}
	}
}

// socketOf returns what lies beneath the server's wrapper and TLS.
func socketOf(c net.Conn) net.Conn {
	if wrapped, ok := c.(*conn); ok {
		c = wrapped.Conn
	}
	if secure, ok := c.(*tls.Conn); ok {
		c = secure.NetConn()
	}
	return c
}

func setUnread(c net.Conn, unread bool) {
	if c, ok := c.(*conn); ok {
		c.unread.Store(unread)
	}
}

// markActive makes a connection the last to be closed for want of room.
func markActive(c net.Conn) {
	if c, ok := c.(*conn); ok {
		c.lastActive.Store(c.connections.clock.Add(1))
	}
}

func connState(c net.Conn, state fasthttp.ConnState) {
	if state == fasthttp.StateIdle {
		setUnread(c, false)
	}
	if c, ok := c.(*conn); ok && (state == fasthttp.StateIdle || state == fasthttp.StateClosed || state == fasthttp.StateHijacked) {
		c.answer.Release()
		c.answer = nil
	}
}

// connections is the set of a server's open ones. When it is full, a new one takes
// the place of one that waits on its client, so stalled clients cannot lock others out.
type connections struct {
	most int
	// clock orders the connections by when they last made progress.
	clock atomic.Int64
	// willLook says that a look for hang-ups is due.
	willLook atomic.Bool

	mu   sync.Mutex
	open map[*conn]struct{}
}

// newConnections leaves half of the process's descriptors to the storage.
func newConnections(most int) *connections {
	var files syscall.Rlimit
	if syscall.Getrlimit(syscall.RLIMIT_NOFILE, &files) == nil {
		most = int(min(uint64(most), files.Cur/2))
	}
	return &connections{most: most, open: map[*conn]struct{}{}}
}

// busy is the lastActive of a connection whose request is being served. It is never
// closed to make room.
const busy = math.MaxInt64

// add reports whether there was room for c.
func (cs *connections) add(c *conn) bool {
	cs.mu.Lock()
	defer cs.mu.Unlock()
	if len(cs.open) >= cs.most {
		var stalest *conn
		least := int64(busy)
		for other := range cs.open {
			if active := other.lastActive.Load(); active < least {
				stalest, least = other, active
			}
		}
		if stalest == nil {
			return false
		}
		delete(cs.open, stalest)
		go stalest.Conn.Close() // Closing TLS may wait on the client.
	}
	c.lastActive.Store(cs.clock.Add(1))
	cs.open[c] = struct{}{}
	return true
}

func (cs *connections) remove(c *conn) {
	cs.mu.Lock()
	defer cs.mu.Unlock()
	delete(cs.open, c)
}

func (cs *connections) size() int {
	cs.mu.Lock()
	defer cs.mu.Unlock()
	return len(cs.open)
}
