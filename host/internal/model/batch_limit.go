package model

import (
	"strconv"
	"sync"
	"time"
)

// batchLimitLife lets an endpoint's limit be raised, and a passing fault be forgotten.
const batchLimitLife = 10 * time.Minute

// A batchLimit is the lowest that any instance has lately reported for one measure of a
// request. The zero value has none.
type batchLimit struct {
	mu    sync.Mutex
	most  int
	until time.Time
}

// lower ignores a limit that is not positive.
func (l *batchLimit) lower(most int, now time.Time) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if most > 0 && (most < l.most || !now.Before(l.until)) {
		l.most, l.until = most, now.Add(batchLimitLife)
	}
}

func (l *batchLimit) argument(now time.Time) (string, bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if !now.Before(l.until) {
		return "", false
	}
	return strconv.Itoa(l.most), true
}
