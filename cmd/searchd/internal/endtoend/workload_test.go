package endtoend

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/anishathalye/porcupine"

	"searchd/core"
)

func TestMain(m *testing.M) { Main(m) }

const (
	scope   = "notes"
	clients = 6
	// Erasures and collections fall due within a fraction of a second.
	fastErasure = "[defaults]\nembedder = 'none'\nerase_within = '1s'\n"
)

// The clients compete for these registers. All others are written once.
var contended = []string{"one0", "one1", "one2", "many0", "many1"}

func sizeOf(register string) int {
	if strings.HasPrefix(register, "one") {
		return 1
	}
	return 3
}

// valueOf turns the revisions found for a register into its value. A torn batch
// gets one that nobody wrote.
func valueOf(revisions []string, size int) string {
	switch {
	case len(revisions) == 0:
		return ""
	case slices.Equal(revisions, slices.Repeat(revisions[:1], size)):
		return revisions[0]
	}
	return fmt.Sprint("torn: ", revisions)
}

func note(source, revision, text string) core.Upsert {
	return core.Upsert{Source: source, Revision: revision, Sections: []core.Section{{ID: "s", Chunks: []core.Chunk{{Text: text}}}}}
}

// A recorder chooses the requests to one scope, and keeps their history.
type recorder struct {
	clock atomic.Int64

	mu      sync.Mutex
	history []porcupine.Operation
	seen    map[string]string
	counts  map[outcome]int
}

func newRecorder() *recorder { return &recorder{seen: map[string]string{}, counts: map[outcome]int{}} }

// A workload sends requests to one server.
type workload struct {
	*recorder
	t      *testing.T
	server *Server
	dying  atomic.Bool
}

func newWorkload(t *testing.T) *workload {
	return &workload{recorder: newRecorder(), t: t, server: New(t, Options{Config: fastErasure})}
}

// round starts the server, and kills it under load once life has passed since its first answer.
func (w *workload) round(seed uint64, life time.Duration, beforeKill func()) {
	w.server.Start()
	w.dying.Store(false)
	first := len(w.history)
	var running sync.WaitGroup
	serving := make(chan struct{}, clients)
	for client := range uint64(clients) {
		running.Go(func() {
			r := rand.New(rand.NewPCG(seed, client))
			alive := w.send(r, w.choose(r))
			serving <- struct{}{}
			for alive {
				alive = w.send(r, w.choose(r))
			}
		})
	}
	<-serving
	time.Sleep(life)
	beforeKill()
	w.dying.Store(true)
	w.server.Kill()
	running.Wait()
	// A request that was cut off may take effect until its process is gone.
	for i := first; i < len(w.history); i++ {
		if op := &w.history[i]; op.Output.(reply).outcome == unknownOutcome {
			op.Return = w.clock.Add(1)
		}
	}
}

func (l *recorder) choose(r *rand.Rand) request {
	in := request{register: contended[r.IntN(len(contended))], value: fmt.Sprint("r", l.clock.Add(1))}
	switch r.IntN(10) {
	case 0, 1:
		return request{register: "kept" + in.value, value: in.value}
	case 2, 3, 4:
		return request{register: in.register, read: true}
	case 5:
		in.value = ""
	}
	if r.IntN(4) > 0 {
		l.mu.Lock()
		defer l.mu.Unlock()
		in.replaces = new(l.seen[in.register])
	}
	return in
}

// send records a request, and reports whether it was answered.
func (w *workload) send(r *rand.Rand, in request) bool {
	call := w.clock.Add(1)
	out, err := w.perform(r, in)
	if conflict, ok := conflictIn(err); ok {
		out = conflict
	} else if err != nil {
		out = reply{outcome: unknownOutcome}
		if !w.dying.Load() || !errors.Is(err, core.ErrAmbiguous) && !errors.Is(err, core.ErrUnavailable) {
			w.t.Errorf("%+v failed on a live server: %v", in, err)
		}
	}
	w.record(call, in, out)
	return out.outcome != unknownOutcome
}

func conflictIn(err error) (reply, bool) {
	e, ok := errors.AsType[*core.Error](err)
	if !ok || e.Code != core.ErrConflict {
		return reply{}, false
	}
	if e.Revision == nil {
		return reply{outcome: conflicted}, true
	}
	return reply{conflicted, *e.Revision}, true
}

func (l *recorder) record(call int64, in request, out reply) {
	op := porcupine.Operation{Call: call, Return: l.clock.Add(1), Input: in, Output: out}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.history = append(l.history, op)
	l.counts[out.outcome]++
	l.seen[in.register] = out.value
	if out.outcome == changed {
		l.seen[in.register] = in.value
	}
}

func (w *workload) perform(r *rand.Rand, in request) (reply, error) {
	if !in.read {
		wrote, err := w.write(in)
		if wrote {
			return reply{outcome: changed}, err
		}
		return reply{outcome: unchanged}, err
	}
	find := w.search
	if r.IntN(2) == 0 {
		find = w.list
	}
	revisions, err := find(in.register)
	return reply{answered, valueOf(revisions, sizeOf(in.register))}, err
}

func (in request) ops() []core.Op {
	ops := make([]core.Op, sizeOf(in.register))
	for i := range ops {
		source := fmt.Sprintf("%s/%d", in.register, i)
		if in.value == "" {
			ops[i].Delete = &core.Delete{Source: source, Replaces: in.replaces}
			continue
		}
		ops[i].Upsert = new(note(source, in.value, in.register+" "+in.value))
		ops[i].Upsert.Replaces = in.replaces
	}
	return ops
}

func (w *workload) write(in request) (bool, error) {
	switch ctx, ops := w.t.Context(), in.ops(); {
	case len(ops) > 1:
		result, err := w.server.Batch(ctx, scope, core.Batch{Ops: ops})
		return result.Outcome == core.Committed, err
	case in.value == "":
		result, err := w.server.Delete(ctx, scope, *ops[0].Delete)
		return result.Deleted, err
	default:
		result, err := w.server.Upsert(ctx, scope, *ops[0].Upsert)
		return result.Written, err
	}
}

func (w *workload) search(register string) (revisions []string, err error) {
	answer, err := w.server.Search(w.t.Context(), scope, core.Query{Q: register})
	return revisionsIn(w.t, answer, register), err
}

func revisionsIn(t testing.TB, answer core.Answer, register string) (revisions []string) {
	for _, hit := range answer.Results {
		if hit.Snippet != register+" "+hit.Revision {
			t.Errorf("revision %s of %s has the text %q", hit.Revision, hit.Source, hit.Snippet)
		}
		revisions = append(revisions, hit.Revision)
	}
	return revisions
}

func (w *workload) list(register string) (revisions []string, err error) {
	page, err := w.server.Sources(w.t.Context(), scope, core.SourcesQuery{After: register + "/", Limit: sizeOf(register) + 1})
	for _, info := range page.Sources {
		if strings.HasPrefix(info.Source, register+"/") {
			revisions = append(revisions, info.Revision)
		}
	}
	return revisions, err
}

// readAll adds a read of every register that was ever used or is now stored.
func (l *recorder) readAll(s *Server, scope string) {
	call, found := l.clock.Add(1), map[string][]string{}
	for register := range l.seen {
		found[register] = nil
	}
	for after := new(""); after != nil; {
		page, err := s.Sources(s.t.Context(), scope, core.SourcesQuery{After: *after})
		s.must(err)
		for _, info := range page.Sources {
			register, _, _ := strings.Cut(info.Source, "/")
			found[register] = append(found[register], info.Revision)
		}
		after = page.Next
	}
	for register, revisions := range found {
		l.record(call, request{register: register, read: true}, reply{answered, valueOf(revisions, sizeOf(register))})
	}
}
