package node

import (
	"math"
	"os"
	"runtime/debug"

	"github.com/KimMachineGun/automemlimit/memlimit"
	"golang.org/x/sys/unix"

	"searchd/cmd/searchd/internal/config"
	"searchd/internal/budget"
	"searchd/internal/pdf"
)

// fitToMemoryCap sets the limits that belong to the whole process, and returns the shares
// of its requests.
func fitToMemoryCap(limits config.Limits) config.Shares {
	most := memoryCap()
	if os.Getenv("GOMEMLIMIT") == "" && most < math.MaxInt64 {
		debug.SetMemoryLimit(most / 10 * 6) // The memory of plugins and PDFs is not in Go's heap.
	}
	pdf.FitTo(most)
	shares := limits.Shares(most)
	budget.LimitProcess(shares.Together, shares.MostOfOne)
	return shares
}

// memoryCap returns the limit of the process's cgroup or "ulimit -m", whichever is less.
func memoryCap() int64 {
	most := uint64(math.MaxInt64)
	if limit, err := memlimit.FromCgroup(); err == nil {
		most = min(most, limit)
	}
	var resident unix.Rlimit
	if unix.Getrlimit(unix.RLIMIT_RSS, &resident) == nil {
		most = min(most, resident.Cur)
	}
	return int64(most)
}
