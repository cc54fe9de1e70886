package runtime

import (
	cryptorand "crypto/rand"
	"math/rand/v2"
	"time"

	"github.com/tetratelabs/wazero"
)

// fixedTime is what a guest's wall clock always reads: 2000-01-01T00:00:00Z.
const fixedTime = 946684800

// A wasiEnvironment is all that WASI shows a guest: no files, sockets or variables,
// a clock that stands still, and the same random bytes in every call. A kind that is
// Nondeterministic has the real clocks and random bytes instead.
type wasiEnvironment struct {
	inst   *instance
	random rand.PCG
	// slept moves the monotonic clock, without which a sleep would never end.
	slept int64
}

func (s *wasiEnvironment) configure(config wazero.ModuleConfig) wazero.ModuleConfig {
	if s.inst.plugin.Kind.Nondeterministic {
		return config.WithStdout(s).WithStderr(s).WithRandSource(s).WithSysWalltime().WithSysNanotime().WithNanosleep(s.sleep)
	}
	return config.
		WithStdout(s).WithStderr(s).WithRandSource(s).
		WithWalltime(func() (int64, int32) { return fixedTime, 0 }, 1).
		// Go's runtime refuses a monotonic clock that reads zero.
		WithNanotime(func() int64 { return int64(time.Second) + s.slept }, 1).
		WithNanosleep(s.sleep)
}

// reseed gives the next call the same random bytes as every other.
func (s *wasiEnvironment) reseed() { s.random.Seed(1, 1) }

// Read supplies the random bytes.
func (s *wasiEnvironment) Read(p []byte) (int, error) {
	s.inst.unwindIfStopped()
	if s.inst.plugin.Kind.Nondeterministic {
		return cryptorand.Read(p)
	}
	for i := range p {
		p[i] = byte(s.random.Uint64())
	}
	return len(p), nil
}

// Write keeps the start of what a call prints, where a crash explains itself.
func (s *wasiEnvironment) Write(p []byte) (int, error) {
	s.inst.unwindIfStopped()
	if c := s.inst.call; c != nil {
		c.printed = append(c.printed, p[:min(len(p), maxPrinted-len(c.printed))]...)
	}
	return len(p), nil
}

func (s *wasiEnvironment) sleep(ns int64) {
	s.inst.timeout.wait(func() { sleep(time.Duration(ns), s.inst.stopped) })
	s.slept += ns
}

// sleep is a guest's own sleep. It unwinds the call if the guest is stopped meanwhile.
func sleep(d time.Duration, stopped <-chan struct{}) {
	select {
	case <-time.After(d):
	case <-stopped:
		panic(ErrStopped)
	}
}
