package model

import (
	"os"
	"runtime"
	"sync"
	"time"

	"golang.org/x/sys/unix"
)

const pollInterval = time.Millisecond

// A poller makes Go's scheduler look at the network. Left alone, it does so only
// when it has nothing to run, or else every 10 to 20 ms, so runtime.Gosched does
// not help a request that has yet to be read. Waiting for a pipe does: the poll
// that ends the wait also wakes every connection that is ready.
//
// The zero value is ready, and safe for concurrent use.
type poller struct {
	mu      sync.Mutex
	last    time.Time
	in, out *os.File
}

// yield lets other goroutines run, and at intervals those that wait for the
// network too. It reports whether it did that.
func (p *poller) yield() (polled bool) {
	if p.mu.TryLock() {
		if time.Since(p.last) >= pollInterval {
			// A failure, for want of descriptors, only costs latency.
			polled, p.last = p.poll() == nil, time.Now()
		}
		p.mu.Unlock()
	}
	if !polled {
		runtime.Gosched()
	}
	return polled
}

func (p *poller) poll() (err error) {
	if p.in == nil {
		if p.in, p.out, err = os.Pipe(); err != nil {
			return err
		}
	}
	in, err := p.in.SyscallConn()
	if err != nil {
		return err
	}
	var token [1]byte
	sent := false
	waitErr := in.Read(func(fd uintptr) (done bool) {
		if sent {
			_, err = unix.Read(int(fd), token[:])
			return true
		}
		sent = true
		_, err = p.out.Write(token[:])
		return err != nil
	})
	if waitErr != nil {
		return waitErr
	}
	return err
}

// close must follow the last yield.
func (p *poller) close() {
	if p.in != nil {
		_, _ = p.in.Close(), p.out.Close()
	}
}
