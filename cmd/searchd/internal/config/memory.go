package config

import (
	"searchd/core"
	"searchd/internal/limits"
)

const defaultWriteMemory = core.DefaultWriteMemory + limits.DefaultBodyMemory

// roomyCap has room for all of the default shares at once, and for unpacking files beside them.
const roomyCap = 3 << 30

// Shares are the bytes that requests may take. Bodies have a share of their own, so that
// requests which wait for the engine can never keep it from finishing one.
type Shares struct {
	Bodies, Engine, Reads int64
	// Together, unless it is zero, bounds their sum. A request then counts for at most
	// MostOfOne in each.
	Together, MostOfOne int64
}

// Shares divides WriteMemory. While that has its default, no share is more than suits a
// process that is killed past memoryCap bytes.
func (l Limits) Shares(memoryCap int64) Shares {
	s := Shares{Bodies: l.WriteMemory / 4, Engine: l.WriteMemory - l.WriteMemory/4, Reads: l.WriteMemory / 4}
	percent := memoryCap / 100
	if l.WriteMemory != defaultWriteMemory || memoryCap >= roomyCap {
		return s
	}
	// The largest write fits beside its body. It counts for less than the engine allows it,
	// since most of what a large body counts for is garbage by then.
	return Shares{
		Bodies: min(s.Bodies, 25*percent), Engine: min(s.Engine, 50*percent), Reads: min(s.Reads, 25*percent),
		Together: 65 * percent, MostOfOne: 40 * percent,
	}
}
