package sparse

import (
	"cmp"
	"errors"
	"math"
	"os"
	"slices"
)

const (
	// A copy that has users is evicted by spans, and any other whole.
	spanSize = 1 << 20
	// One in evictableShare of the cap is never given to kept copies.
	evictableShare = 4
	// An eviction frees one in spareShare of the cap beyond its need, so that evictions are few.
	spareShare = 16
)

// Spare returns the room that evictable copies share.
func (f *File) Spare() int {
	if f.disk == nil || f.disk.max == 0 {
		return math.MaxInt
	}
	return int(f.disk.max / evictableShare)
}

// Adopt counts against the cap a whole copy that an earlier process made. The one adopted first
// is evicted first.
func (d *Disk) Adopt(name string, size int) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.addClosed(name, size)
	d.makeRoom(0)
}

func (d *Disk) addClosed(name string, size int) {
	if d.max > 0 {
		f := &File{disk: d, name: name, path: name, size: size, blocks: blocksIn(size), since: d.clock.Add(1)}
		d.register(f)
		f.recharge()
	}
}

// recharge brings the disk's totals up to date with the file. A kept one is charged in advance.
func (f *File) recharge() {
	d, charge := f.disk, roomOfBlocks(f.blocks)
	switch {
	case f.users == 0 && f.path == "":
		charge = 0
	case f.users > 0 && f.Kept():
		charge = roomFor(f.size)
	}
	reserved := int64(0)
	if f.users > 0 && f.Kept() {
		reserved = charge
	}
	d.used, d.reserved = d.used+charge-f.charged, d.reserved+reserved-f.reserved
	f.charged, f.reserved = charge, reserved
}

func (f *File) touch(r Range) {
	if f.Kept() {
		return
	}
	now := f.disk.clock.Load()
	for span := r.From / spanSize; span*spanSize < r.To; span++ {
		if f.usedAt[span].Load() != now { // Reading first spares most searches a write to a shared word.
			f.usedAt[span].Store(now)
		}
	}
}

func (d *Disk) mayKeep(room int64) bool { return d.reserved+room <= d.max-d.max/evictableShare }

// reserve sets room apart for a copy that is yet to be written.
func (d *Disk) reserve(room int64) bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	if !d.mayKeep(room) || !d.makeRoom(room) {
		return false
	}
	d.used, d.reserved = d.used+room, d.reserved+room
	return true
}

// A victim is a span of a copy, or the whole of one that has no user.
type victim struct {
	file   *File
	span   int
	usedAt int64
}

// makeRoom evicts what was used least recently, and reports whether more bytes now fit.
func (d *Disk) makeRoom(more int64) bool {
	if d.max == 0 || d.used+more <= d.max {
		return true
	}
	if d.reserved+more > d.max {
		return false
	}
	for _, v := range d.victims() {
		if d.used+more <= d.max-d.max/spareShare {
			break
		}
		if v.file.users == 0 {
			_ = d.remove(v.file) // A file that stays is pruned with its object.
		} else if v.file.path != "" && v.file.evictSpan(v.span) != nil {
			v.file.discard()
		}
	}
	return d.used+more <= d.max
}

func (d *Disk) victims() (victims []victim) {
	for _, folder := range d.files {
		for _, f := range folder {
			if f.users == 0 {
				victims = append(victims, victim{f, 0, f.since})
				continue
			}
			for span := range f.usedAt {
				if at := f.usedAt[span].Load(); at > 0 {
					victims = append(victims, victim{f, span, at})
				}
			}
		}
	}
	slices.SortFunc(victims, func(a, b victim) int {
		return cmp.Or(cmp.Compare(a.usedAt, b.usedAt), cmp.Compare(a.file.since, b.file.since), a.span-b.span)
	})
	return victims
}

func (f *File) evictSpan(span int) error {
	if f.path == f.name {
		if err := f.moveTo(f.disk.asidePath(partialFolder)); err != nil {
			return err
		}
	}
	file, err := os.OpenFile(f.path, os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	from := span * spanSize
	f.noteAbsent(Range{from, min(from+spanSize, f.size)})
	f.usedAt[span].Store(0)
	return errors.Join(punch(file, int64(from), spanSize), file.Close())
}

func (f *File) noteAbsent(r Range) {
	for block := r.From / diskBlock; block < blocksIn(r.To); block++ {
		if f.present.Remove(block) {
			f.blocks--
		}
	}
	f.recharge()
}

// Evict drops the spans of an evictable copy that a range lies in, since it read wrong.
func (f *File) Evict(r Range) {
	f.disk.mu.Lock()
	defer f.disk.mu.Unlock()
	for span := r.From / spanSize; span*spanSize < r.To && f.path != ""; span++ {
		if f.evictSpan(span) != nil {
			f.discard()
		}
	}
}

// checkPunching finds out whether the file system of a folder can punch holes.
func checkPunching(dir string) error {
	file, err := os.CreateTemp(dir, ".scratch-")
	if err != nil {
		return err
	}
	return errors.Join(os.Remove(file.Name()), file.Truncate(spanSize), punch(file, 0, spanSize), file.Close())
}
