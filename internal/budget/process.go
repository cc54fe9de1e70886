package budget

import "sync/atomic"

// process counts the leases of every Pool. Each pool has room for its largest request, so in
// a small container they add up to more than there is.
var process processTotal

type processTotal struct {
	counted atomic.Int64
	// limit is zero for none.
	limit, mostForOne atomic.Int64
}

// LimitProcess keeps the leases of all Pools together within limit bytes. One lease counts
// for at most mostForOne, so that the leases of a request that is alone can always fit.
func LimitProcess(limit, mostForOne int64) {
	process.mostForOne.Store(mostForOne)
	process.limit.Store(limit)
}

// set changes what a lease counts for, and reports whether there was room.
func (p *processTotal) set(counted *int64, total int64) bool {
	limit := p.limit.Load()
	if limit == 0 {
		total = 0
	}
	more := min(total, p.mostForOne.Load()) - *counted
	for more != 0 {
		was := p.counted.Load()
		if more > 0 && was+more > limit {
			return false
		}
		if p.counted.CompareAndSwap(was, was+more) {
			*counted += more
			break
		}
	}
	return true
}
