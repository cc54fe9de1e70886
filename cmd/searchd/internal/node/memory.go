package node

import (
	"math"
	"os"
	"runtime/debug"

	"github.com/KimMachineGun/automemlimit/memlimit"
	"golang.org/x/sys/unix"
)

// fitToMemoryCap returns the most memory that the process may have: its cgroup's limit
// or "ulimit -m", whichever is less. Unless GOMEMLIMIT is set, it has the collector
// keep Go's heap to 60% of that, which leaves the rest to plugins and PDFs, whose memory is not in it.
func fitToMemoryCap() int64 {
	most := uint64(math.MaxInt64)
	if limit, err := memlimit.FromCgroup(); err == nil {
		most = min(most, limit)
	}
	var resident unix.Rlimit
	if unix.Getrlimit(unix.RLIMIT_RSS, &resident) == nil {
		most = min(most, resident.Cur)
	}
	if os.Getenv("GOMEMLIMIT") == "" && most < math.MaxInt64 {
		debug.SetMemoryLimit(int64(most / 10 * 6))
	}
	return int64(most)
}
