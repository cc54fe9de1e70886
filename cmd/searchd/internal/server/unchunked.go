package server

import (
	"net"
	"time"

	"github.com/valyala/fasthttp"
)

// sendUnchunked sends a streamed answer to a client of HTTP/1.0, which knows no chunks. fasthttp
// would use them all the same, so this writes to the connection itself.
//
// Such a body ends where the connection does. So that part of one never looks whole, every
// other end is a reset, even the death of this process.
func (s *Server) sendUnchunked(r *request) {
	ctx := r.http
	socket := socketOf(ctx.Conn())
	resetOnClose(socket, true)
	if err := s.writeUnchunked(r); err != nil {
		_ = socket.Close() // Closing TLS would first announce a proper end.
	} else {
		resetOnClose(socket, false)
	}
	_ = ctx.Response.CloseBodyStream() // It cannot fail.
	// After a hijack, fasthttp sends nothing more and closes the connection.
	ctx.HijackSetNoResponse(true)
	ctx.Hijack(func(net.Conn) {})
}

func (s *Server) writeUnchunked(r *request) (err error) {
	defer func() {
		if v := recover(); v != nil {
			err = s.report(panicked(v), r.logged())
		}
	}()
	c, response := r.http.Conn(), &r.http.Response
	response.Header.Del(fasthttp.HeaderTransferEncoding)
	response.SetConnectionClose()
	if err := c.SetWriteDeadline(time.Now().Add(s.http.WriteTimeout)); err != nil {
		return err
	}
	if _, err := response.Header.WriteTo(c); err != nil || r.http.IsHead() {
		return err
	}
	return response.BodyWriteTo(c)
}

func resetOnClose(socket net.Conn, reset bool) {
	seconds := -1
	if reset {
		seconds = 0
	}
	if tcp, ok := socket.(*net.TCPConn); ok {
		_ = tcp.SetLinger(seconds) // It fails only if the socket is closed already.
	}
}
