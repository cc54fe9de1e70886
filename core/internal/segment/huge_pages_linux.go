package segment

import (
	"runtime/debug"
	"sync/atomic"

	"golang.org/x/sys/unix"
)

// hugeBytes is the size of all the mappings that have asked for huge pages.
var hugeBytes atomic.Int64

// preferHugePages has the system read the segment's whole files in huge pages, as it caches them when
// they are written. Otherwise every search after a restart misses the TLB at each scattered read. It stops
// at half of the memory, since a huge page that cannot stay costs far more to read again than a small one.
func (s *Segment) preferHugePages() {
	var system unix.Sysinfo_t
	if s.size < hugePage || unix.Sysinfo(&system) != nil {
		return
	}
	room := min(int64(system.Totalram)*int64(system.Unit), debug.SetMemoryLimit(-1)) / 2
	for _, p := range s.parts {
		if p.size < hugePage || p.file == nil || p.lacksBlocks() {
			continue
		}
		if hugeBytes.Add(int64(p.size)) > room || unix.Madvise(s.data[p.offset:p.end()], unix.MADV_HUGEPAGE) != nil {
			hugeBytes.Add(-int64(p.size))
			return
		}
		s.inHugePages += int64(p.size)
	}
}

func (s *Segment) releaseHugePages() { hugeBytes.Add(-s.inHugePages) }
