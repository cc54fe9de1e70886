package segment

import (
	"os"
	"sync"
	"sync/atomic"
	"time"
)

// A fileState lets a segment notice that its files have changed. A block is verified only
// once, but a mapping shows whatever is written to the file later.
type fileState struct {
	// checkedAt is the time of the last checkFiles, in nanoseconds since started.
	checkedAt atomic.Int64
	damage    atomic.Pointer[error]

	checking sync.Mutex
	// changed has the state of each part that was seen to change.
	changed map[*part]os.FileInfo
	// The packs take turns. nextPack is looked at from packsDue.
	nextPack int
	packsDue time.Time
}

// A segment's head is looked at each time, and packsPerCheck of its packs every checkPacksEvery.
// Looking at thousands would hold up a search or a write for milliseconds.
const (
	packsPerCheck   = 4
	checkPacksEvery = 100 * time.Millisecond
)

var started = time.Now()

// Inspect returns ErrCorrupt if something has written to a file of one of the
// views and damaged it. It skips the segments that were checked within maxAge.
func Inspect(views []*View, maxAge time.Duration) error {
	now := int64(time.Since(started))
	for _, v := range views {
		if last := v.checkedAt.Load(); v.head().file != nil && (maxAge == 0 || time.Duration(now-last).Abs() >= maxAge) {
			v.checkFiles()
			v.checkedAt.Store(now)
		}
		if err := v.damage.Load(); err != nil {
			return *err
		}
	}
	return nil
}

func (s *Segment) checkFiles() {
	s.checking.Lock()
	defer s.checking.Unlock()
	changed := s.hasChanged(s.head())
	if now := time.Now(); s.HasPacks() && !now.Before(s.packsDue) {
		for range packsPerCheck {
			changed = s.hasChanged(&s.parts[s.nextPack]) || changed
			s.nextPack = (s.nextPack + 1) % len(s.packs)
		}
		s.packsDue = now.Add(checkPacksEvery)
	}
	if !changed {
		return
	}
	if err := s.Verify(); err != nil {
		s.damage.Store(&err)
	} else {
		s.damage.Store(nil)
	}
}

// hasChanged reports each change of a part's file once. A copy that is still being filled changes
// all the time, and is passed over.
func (s *Segment) hasChanged(p *part) bool {
	if p.file == nil {
		return false
	}
	if p.file.Discarded() {
		return s.damage.Load() == nil
	}
	path, was := p.file.Whole()
	if was == nil {
		return false
	}
	if later := s.changed[p]; later != nil {
		was = later
	}
	info, err := os.Stat(path)
	if err != nil || info.Size() == was.Size() && info.ModTime().Equal(was.ModTime()) {
		return false // A mapping outlives its file's name.
	}
	if s.changed == nil {
		s.changed = map[*part]os.FileInfo{}
	}
	s.changed[p] = info
	return true
}

// Recheck verifies the views in full, so that Inspect reports each damaged one
// even if its files show no sign of a write.
func Recheck(views []*View) {
	for i := range views {
		_ = verifyAll(views[i : i+1])
	}
}

// verifyAll runs before and after a merge. Otherwise bytes that were damaged after their
// first use would be written out again under good checksums.
func verifyAll(views []*View) error {
	for _, v := range views {
		if err := v.noteDamage(v.Verify()); err != nil {
			return err
		}
	}
	return nil
}

func (s *Segment) noteDamage(err error) error {
	if err != nil {
		s.damage.Store(&err)
	}
	return err
}
