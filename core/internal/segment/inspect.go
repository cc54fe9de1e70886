package segment

import (
	"os"
	"sync"
	"sync/atomic"
	"time"
)

// A block is verified once, but a mapping shows whatever is written to its file
// later. An origin is what it takes to notice that.
type origin struct {
	// looked is the time of the last look, in nanoseconds since started.
	looked atomic.Int64
	damage atomic.Pointer[error]

	mu   sync.Mutex
	path string
	info os.FileInfo
}

var started = time.Now()

// Moved tells the segment its file's new path.
func (s *Segment) Moved(path string) {
	s.origin.mu.Lock()
	defer s.origin.mu.Unlock()
	s.origin.path = path
}

// Inspect returns ErrCorrupt if something has written to the file of one of the
// views and damaged it. It looks only at those not looked at within maxAge.
func Inspect(views []*View, maxAge time.Duration) error {
	now := int64(time.Since(started))
	for _, v := range views {
		o := &v.origin
		if last := o.looked.Load(); v.mapped && (maxAge == 0 || time.Duration(now-last).Abs() >= maxAge) {
			v.look()
			o.looked.Store(now)
		}
		if err := o.damage.Load(); err != nil {
			return *err
		}
	}
	return nil
}

func (s *Segment) look() {
	o := &s.origin
	o.mu.Lock()
	defer o.mu.Unlock()
	info, err := os.Stat(o.path)
	if err != nil || info.Size() == o.info.Size() && info.ModTime().Equal(o.info.ModTime()) {
		return // A mapping outlives its file's name.
	}
	o.info = info
	if err := s.Verify(); err != nil {
		o.damage.Store(&err)
	} else {
		o.damage.Store(nil)
	}
}

// Recheck verifies the views in full, so that Inspect reports each damaged one
// even if its file shows no sign of a write.
func Recheck(views []*View) {
	for i := range views {
		_ = verifyAll(views[i : i+1])
	}
}

// verifyAll keeps a merge from sealing, under new checksums, bytes that went bad
// after their first use.
func verifyAll(views []*View) error {
	for _, v := range views {
		if err := v.Verify(); err != nil {
			v.origin.damage.Store(&err)
			return err
		}
	}
	return nil
}
