package config

import (
	"searchd/core"
	"searchd/internal/limits"
)

const defaultWriteMemory = core.DefaultWriteMemory + limits.DefaultBodyMemory

// Shares are the bytes that requests may take. Bodies have a share of their own, so that
// requests which wait for the engine can never keep it from finishing one.
type Shares struct{ Bodies, Engine, Reads int64 }

// Shares divides WriteMemory. While that has its default, no share is more than suits a
// process that is killed past memoryCap bytes.
func (l Limits) Shares(memoryCap int64) Shares {
	s := Shares{Bodies: l.WriteMemory / 4, Engine: l.WriteMemory - l.WriteMemory/4, Reads: l.WriteMemory / 4}
	if l.WriteMemory != defaultWriteMemory {
		return s
	}
	// Most of what a body is counted for is garbage by the time that the engine takes its share.
	return Shares{Bodies: min(s.Bodies, memoryCap/4), Engine: min(s.Engine, memoryCap/20*11), Reads: min(s.Reads, memoryCap/8)}
}
