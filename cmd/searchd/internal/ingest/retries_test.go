package ingest

import (
	"context"
	"os"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"searchd/cmd/searchd/internal/ops"
	"searchd/core"
	"searchd/internal/testkit/check"
)

// A failing service answers every write with its error, while it has one.
type failing struct {
	ops.Service
	err atomic.Pointer[core.Error]
}

func (s *failing) Do(ctx context.Context, call ops.Call) error {
	// The check of the settings has a source of its own, and must pass.
	if u, ok := call.In.(*core.Upsert); ok && u.Source != "/" && s.err.Load() != nil {
		return s.err.Load()
	}
	return s.Service.Do(ctx, call)
}

func (f *fixture) failWith(code core.Code) *failing {
	s := &failing{Service: f.Service}
	s.err.Store(&core.Error{Code: code, Message: "not now"})
	f.Service = s
	return s
}

// A timedSyncer makes the passes of a watch, by a clock of its own.
type timedSyncer struct {
	*syncer
	f     *fixture
	clock time.Time
}

func (f *fixture) timedSyncer() *timedSyncer {
	s := &timedSyncer{syncer: check.Must(newSyncer(f.Context(), f.Options, check.Must(Folders([]string{f.docs}, "")))), f: f}
	s.now = func() time.Time { return s.clock }
	return s
}

func (s *timedSyncer) passAfter(pause time.Duration) Summary {
	s.clock = s.clock.Add(pause)
	return check.Must(s.pass(s.f.Context()))
}

func TestAFileIsTriedAgainUntouchedAfterAPluginFailed(t *testing.T) {
	f := newFixture(t, "a", "one")
	service := f.failWith(core.ErrPluginFailed)
	s := f.timedSyncer()
	check.Equal(t, s.passAfter(0), Summary{Skipped: 1})
	check.Equal(t, s.retries.untilNext(s.clock, rescanEvery), retryAfter)
	check.Equal(t, s.passAfter(retryAfter-1), Summary{})
	check.Equal(t, s.passAfter(1), Summary{Skipped: 1})

	service.err.Store(nil)
	check.Equal(t, s.passAfter(retryAfter), Summary{})
	check.Equal(t, s.passAfter(retryAfter), Summary{Written: 1, Chunks: 1})
	check.Equal(t, s.passAfter(time.Hour), Summary{})
}

func TestAFileThatIsAtFaultIsNotTriedForEver(t *testing.T) {
	for file, want := range map[[2]string]int{{"a.docx", "torn"}: 1, {"a", "refuse"}: maxPluginTries} {
		s, tries := newFixture(t, file[:]...).timedSyncer(), 0
		for range 2 * maxPluginTries {
			tries += s.passAfter(time.Hour).Skipped
		}
		check.Equal(t, tries, want)
	}
}

func TestAFileThatIsGoneIsNotWaitedFor(t *testing.T) {
	f := newFixture(t, "a", "refuse", "b", "two")
	s := f.timedSyncer()
	s.passAfter(0)
	f.must(os.Remove(f.path("a")))
	s.passAfter(time.Hour)
	check.Equal(t, s.retries.untilNext(s.clock, rescanEvery), rescanEvery)
}

func TestAFileThatCannotBeOpenedOrReadIsTriedWithoutEnd(t *testing.T) {
	f := newFixture(t, "a", "one")
	info := check.Must(os.Stat(f.path("a")))
	// A folder can be opened, but not read.
	for path, want := range map[string]error{f.path("a/b"): syscall.ENOTDIR, f.docs: syscall.EISDIR} {
		w := newWriter(t.Context(), f.Options, f.progress)
		read := check.Must(w.read(file{path: path, name: "a", id: "docs/a", info: info}, f.newTracker(), true))
		check.Equal(t, withoutPath(read.passing), want)

		r, now := retries{}, time.Now()
		for range 2 * maxPluginTries {
			r.record(path, read.passing, now)
		}
		check.Equal(t, r.untilNext(now, time.Hour), fileBackoff.Max)
	}
}

func TestAnInterruptedFileIsNotCalledSkipped(t *testing.T) {
	f := newFixture(t, "a", "one")
	ctx, cancel := context.WithCancel(t.Context())
	w := newWriter(ctx, f.Options, f.progress)
	cancel()
	_, err := w.read(file{path: f.path("a"), name: "a", id: "docs/a", info: check.Must(os.Stat(f.path("a")))}, f.newTracker(), true)
	check.Equal(t, err, context.Canceled)
	check.Equal(t, f.skipped, nil)
}
