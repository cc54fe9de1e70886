package api

import (
	"io"
	"net"
	"sync/atomic"
	"time"

	"github.com/valyala/fasthttp"

	"searchd/cmd/searchd/internal/wire"
)

// Closing a socket with unread input resets it, and the client loses the
// answer. Many clients read nothing until they have sent everything, so the
// rest of a refused request is thrown away first, within these bounds.
const (
	lingerTime  = 5 * time.Second
	lingerBytes = 2 * wire.MaxBody
)

type listener struct {
	net.Listener
	close func() error
}

func (l *listener) Close() error { return l.close() }

func (l *listener) Accept() (net.Conn, error) {
	c, err := l.Listener.Accept()
	if err != nil {
		return nil, err
	}
	return &conn{Conn: c}, nil
}

type conn struct {
	net.Conn
	// unread is set while the client may still be sending a request that has
	// been answered.
	unread atomic.Bool
}

func (c *conn) Close() error {
	if half, ok := c.Conn.(interface{ CloseWrite() error }); ok && c.unread.Swap(false) {
		if half.CloseWrite() == nil && c.SetReadDeadline(time.Now().Add(lingerTime)) == nil {
			_, _ = io.CopyN(io.Discard, c.Conn, lingerBytes) // however it ends, the connection closes
		}
	}
	return c.Conn.Close()
}

func setUnread(c net.Conn, unread bool) {
	if c, ok := c.(*conn); ok {
		c.unread.Store(unread)
	}
}

func connState(c net.Conn, state fasthttp.ConnState) {
	if state == fasthttp.StateIdle {
		setUnread(c, false)
	}
}
