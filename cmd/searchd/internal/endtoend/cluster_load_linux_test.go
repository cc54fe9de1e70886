package endtoend

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/anishathalye/porcupine"

	"searchd/core"
	"searchd/internal/testkit/check"
)

// A load writes and searches several scopes through every node in rotation.
type load struct {
	t       testing.TB
	cluster *testCluster
	scopes  []*loadedScope
	cancel  context.CancelFunc
	running sync.WaitGroup

	mu       sync.Mutex
	failures []failure
	answers  int
}

type loadedScope struct {
	*recorder
	name string
	// version is the highest in any answer. The recorder's lock guards it.
	version uint64
}

type failure struct {
	sent time.Time
	err  error
}

func (f *testCluster) startLoad(scopes []string) *load {
	ctx, cancel := context.WithCancel(f.t.Context())
	l := &load{t: f.t, cluster: f, cancel: cancel}
	f.t.Cleanup(l.stop)
	for i, name := range scopes {
		s := &loadedScope{recorder: newRecorder(), name: name}
		l.scopes = append(l.scopes, s)
		for client := range uint64(3) {
			l.running.Go(func() {
				for r := rand.New(rand.NewPCG(uint64(i), client)); ctx.Err() == nil; {
					f.throughAny(r, func(n *node) { l.send(n, s, s.choose(r)) })
					time.Sleep(time.Duration(r.Int64N(int64(200 * time.Millisecond))))
				}
			})
		}
	}
	return l
}

// stop lets the requests under way finish.
func (l *load) stop() {
	l.cancel()
	l.running.Wait()
}

func (l *load) send(n *node, s *loadedScope, in request) {
	ctx, cancel := context.WithTimeout(l.t.Context(), check.HangTimeout)
	defer cancel()
	sent, call := time.Now(), s.clock.Add(1)
	out, version, err := s.perform(ctx, n, in)
	if conflict, ok := conflictIn(err); ok {
		out, err = conflict, nil
	}
	s.mu.Lock()
	s.version = max(s.version, version)
	s.mu.Unlock()
	is := func(code core.Code) bool { return errors.Is(err, code) }
	switch {
	case err == nil:
		s.record(call, in, out)
	case is(core.ErrAmbiguous) && !in.read:
		s.record(call, in, reply{outcome: unknownOutcome})
	case slices.ContainsFunc([]core.Code{core.ErrStorage, core.ErrFenced, core.ErrUnavailable}, is):
		// These promise that nothing was written, so no history explains their value.
	case l.t.Context().Err() == nil:
		l.t.Errorf("%+v in %s through %s: %v", in, s.name, n.name, err)
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if err == nil {
		l.answers++
	} else {
		l.failures = append(l.failures, failure{sent, fmt.Errorf("%+v in %s through %s: %w", in, s.name, n.name, err)})
	}
}

func (s *loadedScope) perform(ctx context.Context, n *node, in request) (_ reply, version uint64, _ error) {
	wrote := map[bool]reply{true: {outcome: changed}, false: {outcome: unchanged}}
	switch ops := in.ops(); {
	case in.read:
		s.mu.Lock()
		q := core.Query{Q: in.register, MinVersion: s.version}
		s.mu.Unlock()
		answer, err := n.client.Search(ctx, s.name, q)
		return reply{answered, valueOf(revisionsIn(n.t, answer, in.register), len(ops))}, answer.Version, err
	case len(ops) == 1 && in.value != "":
		result, err := n.client.Upsert(ctx, s.name, *ops[0].Upsert)
		return wrote[result.Written], result.Version, err
	default: // A lone delete's answer has no version.
		result, err := n.client.Batch(ctx, s.name, core.Batch{Ops: ops})
		return wrote[result.Outcome == core.Committed], result.Version, err
	}
}

// wantNoFailures wants every request that is sent while do runs to be answered.
func (l *load) wantNoFailures(what string, do func()) {
	began := time.Now()
	before := l.answered()
	do()
	l.cluster.awaitRequests()
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, f := range l.failures {
		if f.sent.After(began) {
			l.t.Errorf("%s failed a request after %v: %v", what, f.sent.Sub(began), f.err)
		}
	}
	if l.answers == before {
		l.t.Errorf("no request was answered during %s", what)
	}
	l.t.Logf("%s: %d requests answered in %.1f s", what, l.answers-before, time.Since(began).Seconds())
}

func (l *load) answered() int {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.answers
}

// check judges the histories, with what reader finds in the bucket as their end.
func (l *load) check(reader *Server) {
	for _, s := range l.scopes {
		// An ambiguous write may count at any later time.
		for i := range s.history {
			if op := &s.history[i]; op.Output.(reply).outcome == unknownOutcome {
				op.Return = s.clock.Add(1)
			}
		}
		searched := len(s.history)
		s.readAll(reader, s.name)
		if wrong := notLinearizable(append(without(s.history[:searched], answered), s.history[searched:]...)); len(wrong) > 0 {
			l.t.Errorf("%s: the writes to %q are not linearizable, or were lost", s.name, wrong)
		}
		// A conflict shows a revision without its version, so a later search need not see it.
		if wrong := notLinearizable(without(s.history, conflicted)); len(wrong) > 0 {
			l.t.Errorf("%s: searches for %q with min_version missed a write", s.name, wrong)
		}
		l.t.Logf("%s: %d changes, %d conflicts, %d ambiguous, %d reads", s.name, s.counts[changed], s.counts[conflicted], s.counts[unknownOutcome], s.counts[answered])
		if s.counts[changed] == 0 || s.counts[conflicted] == 0 {
			l.t.Errorf("%s: the load did not bring about changes and conflicts", s.name)
		}
	}
}

func without(history []porcupine.Operation, o outcome) []porcupine.Operation {
	return slices.DeleteFunc(slices.Clone(history), func(op porcupine.Operation) bool { return op.Output.(reply).outcome == o })
}

// runFor returns once so many more requests have been answered.
func (l *load) runFor(answers int) {
	l.t.Helper()
	want := l.answered() + answers
	check.Eventually(l.t, func() error {
		if lacking := want - l.answered(); lacking > 0 {
			return fmt.Errorf("the load has stalled, %d answers short", lacking)
		}
		return nil
	})
}
