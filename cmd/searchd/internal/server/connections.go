package server

import (
	"math"
	"sync"
	"sync/atomic"
	"syscall"
)

// connections is the set of a server's open ones. When it is full, a new one takes
// the place of one that waits on its client, so stalled clients cannot lock others out.
type connections struct {
	most int
	// clock orders the connections by when they last made progress.
	clock atomic.Int64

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
