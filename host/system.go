package host

import (
	cryptorand "crypto/rand"
	"math/rand/v2"
	"time"

	"github.com/tetratelabs/wazero"
)

// fixedTime is what a guest's wall clock always reads: 2000-01-01T00:00:00Z.
const fixedTime = 946684800

// A system is all that WASI shows a guest: no files, sockets or environment, a
// clock that stands still, and the same random bytes in every call. A kind with
// realWorld has the real clocks and random bytes instead.
type system struct {
	inst   *instance
	random rand.PCG
	// slept moves the monotonic clock, without which a sleep would never end.
	slept int64
}

func (s *system) configure(config wazero.ModuleConfig) wazero.ModuleConfig {
	if s.inst.plugin.kind.realWorld {
		return config.WithStdout(s).WithStderr(s).WithRandSource(s).WithSysWalltime().WithSysNanotime().WithNanosleep(s.sleep)
	}
	return config.
		WithStdout(s).WithStderr(s).WithRandSource(s).
		WithWalltime(func() (int64, int32) { return fixedTime, 0 }, 1).
		// Go's runtime refuses a monotonic clock that reads zero.
		WithNanotime(func() int64 { return int64(time.Second) + s.slept }, 1).
		WithNanosleep(s.sleep)
}

// rewind starts a call.
func (s *system) rewind() { s.random.Seed(1, 1) }

// Read supplies the random bytes.
func (s *system) Read(p []byte) (int, error) {
	s.inst.unwindIfStopped()
	if s.inst.plugin.kind.realWorld {
		return cryptorand.Read(p)
	}
	for i := range p {
		p[i] = byte(s.random.Uint64())
	}
	return len(p), nil
}

// Write keeps the start of what a call prints, where a crash explains itself.
func (s *system) Write(p []byte) (int, error) {
	s.inst.unwindIfStopped()
	if c := s.inst.call; c != nil {
		c.printed = append(c.printed, p[:min(len(p), maxMessage-len(c.printed))]...)
	}
	return len(p), nil
}

func (s *system) sleep(ns int64) {
	timer := time.NewTimer(time.Duration(ns))
	defer timer.Stop()
	select {
	case <-timer.C:
		s.slept += ns
	case <-s.inst.stopped:
		panic(errStopped)
	}
}
