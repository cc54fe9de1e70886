package endtoend

import (
	"flag"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"searchd/core"
	"searchd/internal/testkit/check"
	"searchd/internal/testkit/testbucket"
)

var scopeCount = flag.Int("scopes", 10_000, "how many scopes BenchmarkManyScopes makes")

func TestOpenScopesHoldNoDescriptors(t *testing.T) {
	t.Parallel()
	const scopes = 300
	s := New(t, Options{Config: wordsOnly, Ulimit: "-n 256"})
	s.Start()
	s.inScopes(scopes, s.putName)
	s.Kill()
	s.Start()
	s.inScopes(scopes, s.findName)
}

func BenchmarkManyScopes(b *testing.B) {
	b.Run("directory", func(b *testing.B) { manyScopes(b, Options{}) })
	b.Run("bucket", func(b *testing.B) {
		bucket := testbucket.New(b)
		manyScopes(b, Options{Storage: bucket.Options().URL, Env: bucket.Env()})
	})
}

// manyScopes reports the time from starting to the first answer, and the memory
// above an empty server's, both after the scan at start and after searching every scope.
func manyScopes(b *testing.B, opts Options) {
	opts.Config, opts.Ulimit = wordsOnly, "-n 256"
	s := New(b, opts)
	s.Start()
	empty := s.idleMegabytes()
	s.inScopes(*scopeCount, s.putName)
	for b.Loop() {
		s.Kill()
		s.must(os.RemoveAll(s.cache()))
		began := time.Now()
		s.Start()
		s.must(s.findName(tenant(*scopeCount - 1)))
		b.ReportMetric(1000*time.Since(began).Seconds(), "first-answer-ms")
		s.awaitIdleWithin(10 * check.HangTimeout)
		b.ReportMetric(time.Since(began).Seconds(), "sweep-s")
		b.ReportMetric(s.idleMegabytes()-empty, "more-MB-swept")
		began = time.Now()
		s.inScopes(*scopeCount, s.findName)
		b.ReportMetric(time.Since(began).Seconds(), "search-all-s")
		b.ReportMetric(s.idleMegabytes()-empty, "more-MB-searched")
	}
	b.ReportMetric(empty, "empty-MB")
	if strings.Contains(s.Log(), "too many open files") {
		b.Error("the server ran out of descriptors")
	}
}

func tenant(i int) string { return fmt.Sprintf("tenant-%06d", i) }

// putName gives a scope one source, named after it.
func (s *Server) putName(scope string) error {
	_, err := s.Upsert(s.t.Context(), scope, note(scope, "r1", "tea"))
	return err
}

func (s *Server) findName(scope string) error {
	answer, err := s.Search(s.t.Context(), scope, core.Query{Q: "tea"})
	if err == nil && (len(answer.Results) != 1 || answer.Results[0].Source != scope) {
		err = fmt.Errorf("scope %s gave %+v", scope, answer.Results)
	}
	return err
}

func (s *Server) inScopes(count int, f func(name string) error) {
	s.t.Helper()
	group, ctx := errgroup.WithContext(s.t.Context())
	group.SetLimit(16)
	for i := 0; i < count && ctx.Err() == nil; i++ {
		group.Go(func() error { return f(tenant(i)) })
	}
	s.must(group.Wait())
}

// idleMegabytes returns the resident memory, mapped files included, after two
// seconds with nothing to do.
func (s *Server) idleMegabytes() float64 {
	s.t.Helper()
	s.AwaitIdle()
	time.Sleep(2 * time.Second)
	statm, err := os.ReadFile(fmt.Sprintf("/proc/%d/statm", s.process.Process.Pid))
	s.must(err)
	var size, resident int
	_, err = fmt.Sscan(string(statm), &size, &resident)
	s.must(err)
	return float64(resident*os.Getpagesize()) / 1e6
}
