// Package testnet has what tests need of loopback: ports, and links that fall silent.
package testnet

import (
	"io"
	"net"
	"sync"
	"testing"
)

// A Link carries TCP to one address, and can fall silent as a network does: it
// closes nothing, and what was sent meanwhile arrives late.
type Link struct {
	Address string
	// silence is held while the link is cut.
	silence sync.RWMutex
	isCut   bool
}

// NewLink returns a link to a host and port, which ends with the test.
func NewLink(t testing.TB, target string) *Link {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	l := &Link{Address: listener.Addr().String()}
	t.Cleanup(func() {
		listener.Close()
		l.Mend()
	})
	go func() {
		for {
			near, err := listener.Accept()
			if err != nil {
				return
			}
			go l.carry(near, target)
		}
	}()
	return l
}

func (l *Link) carry(near net.Conn, target string) {
	defer near.Close()
	far, err := net.Dial("tcp", target)
	if err != nil {
		return
	}
	defer far.Close()
	go func() {
		_, _ = io.Copy(far, heldBack{near, l})
		_ = far.(*net.TCPConn).CloseWrite()
	}()
	_, _ = io.Copy(near, heldBack{far, l})
}

type heldBack struct {
	from io.Reader
	link *Link
}

func (h heldBack) Read(p []byte) (int, error) {
	n, err := h.from.Read(p)
	h.link.silence.RLock()
	defer h.link.silence.RUnlock()
	return n, err
}

// Cut silences the link. It and Mend belong to the test's goroutine.
func (l *Link) Cut() {
	l.silence.Lock()
	l.isCut = true
}

// Mend lets through what was held back.
func (l *Link) Mend() {
	if l.isCut {
		l.isCut = false
		l.silence.Unlock()
	}
}
