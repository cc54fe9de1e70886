package segment

import (
	"os"
	"sync"
	"sync/atomic"
	"time"
)

// A fileState lets a segment notice that its file has changed. A block is verified only
// once, but a mapping shows whatever is written to the file later.
type fileState struct {
	// checkedAt is the time of the last checkFile, in nanoseconds since started.
	checkedAt atomic.Int64
	damage    atomic.Pointer[error]

	mu   sync.Mutex
	path string
	info os.FileInfo
}

var started = time.Now()

// Moved tells the segment its file's new path.
func (s *Segment) Moved(path string) {
	s.file.mu.Lock()
	defer s.file.mu.Unlock()
	s.file.path = path
}

// Inspect returns ErrCorrupt if something has written to the file of one of the
// views and damaged it. It skips the files that were checked within maxAge.
func Inspect(views []*View, maxAge time.Duration) error {
	now := int64(time.Since(started))
	for _, v := range views {
		o := &v.file
		if last := o.checkedAt.Load(); v.mapped && (maxAge == 0 || time.Duration(now-last).Abs() >= maxAge) {
			v.checkFile()
			o.checkedAt.Store(now)
		}
		if err := o.damage.Load(); err != nil {
			return *err
		}
	}
	return nil
}

func (s *Segment) checkFile() {
	o := &s.file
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

// verifyAll runs before and after a merge. Otherwise bytes that were damaged after their
// first use would be written out again under good checksums.
func verifyAll(views []*View) error {
	for _, v := range views {
		if err := v.Verify(); err != nil {
			v.file.damage.Store(&err)
			return err
		}
	}
	return nil
}
