// Package testnet has what tests need on loopback: free ports, certificates, and links that can be cut.
package testnet

import (
	"io"
	"net"
	"sync"
	"testing"
)

// A Link carries TCP to one address, and can be cut as a network can: no connection
// closes, and what is sent meanwhile arrives once the link is restored.
type Link struct {
	Address string
	// paused is held while the link is cut.
	paused sync.RWMutex
	isCut  bool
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
		l.Restore()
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
		_, _ = io.Copy(far, delayedReader{near, l})
		_ = far.(*net.TCPConn).CloseWrite()
	}()
	_, _ = io.Copy(near, delayedReader{far, l})
}

type delayedReader struct {
	from io.Reader
	link *Link
}

func (h delayedReader) Read(p []byte) (int, error) {
	n, err := h.from.Read(p)
	h.link.paused.RLock()
	defer h.link.paused.RUnlock()
	return n, err
}

// Cut holds back all traffic. Call it and Restore only from the test's goroutine.
func (l *Link) Cut() {
	l.paused.Lock()
	l.isCut = true
}

// Restore lets through what was held back.
func (l *Link) Restore() {
	if l.isCut {
		l.isCut = false
		l.paused.Unlock()
	}
}
