package server

import (
	"math"
	"sync"
	"sync/atomic"
	"syscall"
)

// A crowd is a server's open connections. When it is full, a newcomer takes the
// place of one that waits on its client, so stalled clients cannot lock others out.
type crowd struct {
	most int
	// turns orders the connections by when they last got anywhere.
	turns atomic.Int64

	mu   sync.Mutex
	open map[*conn]struct{}
}

// newCrowd leaves half of the process's descriptors to the storage.
func newCrowd(most int) *crowd {
	var files syscall.Rlimit
	if syscall.Getrlimit(syscall.RLIMIT_NOFILE, &files) == nil {
		most = int(min(uint64(most), files.Cur/2))
	}
	return &crowd{most: most, open: map[*conn]struct{}{}}
}

// working is the turn of a connection whose request is being served. It is never
// closed to make room.
const working = math.MaxInt64

// join reports whether there was room for c.
func (w *crowd) join(c *conn) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	if len(w.open) >= w.most {
		var stalest *conn
		least := int64(working)
		for other := range w.open {
			if turn := other.turn.Load(); turn < least {
				stalest, least = other, turn
			}
		}
		if stalest == nil {
			return false
		}
		delete(w.open, stalest)
		go stalest.Conn.Close() // Closing TLS may wait on the client.
	}
	c.turn.Store(w.turns.Add(1))
	w.open[c] = struct{}{}
	return true
}

func (w *crowd) leave(c *conn) {
	w.mu.Lock()
	defer w.mu.Unlock()
	delete(w.open, c)
}

func (w *crowd) size() int {
	w.mu.Lock()
	defer w.mu.Unlock()
	return len(w.open)
}
