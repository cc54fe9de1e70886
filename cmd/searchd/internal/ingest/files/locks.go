package files

import (
	"context"
	"sync"
)

// keyedLocks has a lock for each key, which exists only while it is held.
type keyedLocks[K comparable] struct {
	mu sync.Mutex
	// held has a channel for each key that is locked, which is closed when it is unlocked.
	held map[K]chan struct{}
}

// lock waits until it holds the key's lock, or until ctx ends.
func (l *keyedLocks[K]) lock(ctx context.Context, key K) (unlock func(), _ error) {
	for {
		unlocked, locked := l.tryLock(key)
		if locked {
			return func() {
				l.mu.Lock()
				defer l.mu.Unlock()
				delete(l.held, key)
				close(unlocked)
			}, nil
		}
		select {
		case <-unlocked:
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

// tryLock takes the key's lock if it is free. Either way it returns the holder's channel.
func (l *keyedLocks[K]) tryLock(key K) (unlocked chan struct{}, locked bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if unlocked, taken := l.held[key]; taken {
		return unlocked, false
	}
	if l.held == nil {
		l.held = map[K]chan struct{}{}
	}
	l.held[key] = make(chan struct{})
	return l.held[key], true
}
