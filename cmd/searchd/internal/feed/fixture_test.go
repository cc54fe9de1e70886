package feed

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"searchd/cmd/searchd/internal/journal/fakejournal"
	"searchd/cmd/searchd/internal/wire"
	"searchd/core"
	"searchd/core/storage/dir"
)

const (
	destroyEvent = `{"type":"destroy"}`
	removeEvent  = `{"type":"remove"}`
)

func begin(name string) string  { return fmt.Sprintf(`{"type":"begin","incarnation":%q}`, name) }
func start(turn string) string  { return fmt.Sprintf(`{"type":"turn_start","turn":%q}`, turn) }
func commit(turn string) string { return fmt.Sprintf(`{"type":"turn_commit","turn":%q}`, turn) }
func abort(turn string) string  { return fmt.Sprintf(`{"type":"turn_abort","turn":%q}`, turn) }
func excise(id string) string   { return fmt.Sprintf(`{"type":"excise","id":%q}`, id) }

// message returns an event whose text is "hello" and its id with "zq" before it.
func message(turn, id string) string {
	return fmt.Sprintf(`{"type":"message","turn":%q,"id":%q,"text":%q}`, turn, id, "hello zq"+id)
}

// messages returns n message events of about 60 bytes, with ids from prefix0.
func messages(turn, prefix string, n int) (events []string) {
	for i := range n {
		events = append(events, message(turn, fmt.Sprint(prefix, i)))
	}
	return events
}

// A hook is a function that a test swaps while others call it.
type hook struct {
	f atomic.Pointer[func(string) error]
}

func (h *hook) set(f func(string) error) { h.f.Store(&f) }

func (h *hook) call(s string) error {
	if f := h.f.Load(); f != nil && *f != nil {
		return (*f)(s)
	}
	return nil
}

// A fixture is a feed with the prefix "c-", in simulated time. Most tests use partition "p".
type fixture struct {
	*testing.T
	journal  *fakejournal.Journal
	options  Options
	path     string
	settings core.Settings
	// onChunk gets each message's id, and onCreate each new object's key.
	onChunk, onCreate hook

	store  *dir.Store
	engine *core.Engine
	feed   *Feed

	mu  sync.Mutex
	log bytes.Buffer
}

func withFeed(t *testing.T, o Options, test func(*fixture)) {
	synctest.Test(t, func(t *testing.T) {
		r := &fixture{T: t, journal: fakejournal.New(), options: o, path: t.TempDir(), settings: core.DefaultSettings()}
		r.options.Prefix, r.options.Logger = "c-", slog.New(slog.NewTextHandler(r, nil))
		r.open()
		defer r.close()
		test(r)
	})
}

type hookedStore struct {
	*dir.Store
	onCreate *hook
}

func (s hookedStore) Create(ctx context.Context, key string, write func(io.Writer) error) error {
	if err := s.onCreate.call(key); err != nil {
		return err
	}
	return s.Store.Create(ctx, key, write)
}

func (r *fixture) open() {
	var err error
	r.store, err = dir.Open(r.path)
	r.must(err)
	settings := r.settings
	r.engine, err = core.Open(r.Context(), hookedStore{r.store, &r.onCreate}, core.Options{Plugins: r, Settings: func(string) core.Settings { return settings }})
	r.must(err)
	r.feed = New(r.engine, r.journal, r.options)
}

func (r *fixture) close() {
	r.feed.Stop()
	r.must(errors.Join(r.engine.Close(), r.store.Close()))
}

// restart leaves the new feed unstarted.
func (r *fixture) restart() {
	r.close()
	r.open()
}

func (r *fixture) Chunker(string, string) (core.Chunker, error) { return r, nil }
func (r *fixture) Embedder(string) (core.Embedder, error)       { return nil, core.ErrInvalid }
func (r *fixture) Identity() string                             { return "whole" }

func (r *fixture) Chunk(_ context.Context, d core.Document) (core.Chunked, error) {
	return core.Chunked{Sections: []core.Section{{ID: "s", Chunks: []core.Chunk{{Text: d.Text}}}}}, r.onChunk.call(d.Source)
}

func (r *fixture) Write(line []byte) (int, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.log.Write(line)
}

func (r *fixture) logged(text string) int {
	r.mu.Lock()
	defer r.mu.Unlock()
	return strings.Count(r.log.String(), text)
}

func (r *fixture) must(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

func (r *fixture) equal(what string, got, want any) {
	r.Helper()
	if got != want {
		r.Fatalf("%s: got %+v, want %+v", what, got, want)
	}
}

func (r *fixture) wait(d time.Duration) {
	time.Sleep(d)
	synctest.Wait()
}

// start starts the feed and lets its first reconciliation end.
func (r *fixture) start() {
	r.feed.Start()
	r.wait(reconcilePause)
}

// add appends to "p", and lets a started feed do what it can at once.
func (r *fixture) add(events ...string) {
	r.journal.Append("p", events...)
	synctest.Wait()
}

// step runs one pass over "p", and says whether another is due.
func (r *fixture) step() bool {
	r.Helper()
	p, err := r.feed.acquireByScope(r.Context(), "c-p")
	r.must(err)
	defer r.feed.withLock(func() { r.feed.release(p) })
	more, _, err := r.feed.runPass(r.Context(), p)
	r.must(err)
	return more
}

// index appends to "p" and catches up, without the workers.
func (r *fixture) index(events ...string) {
	r.Helper()
	r.add(events...)
	r.must(r.feed.CatchUp(r.Context(), "c-p"))
}

// markReconciled makes an unstarted feed act as one whose reconciliation has ended.
func (r *fixture) markReconciled() { r.feed.withLock(func() { r.feed.degraded = false }) }

func (r *fixture) scope(partition string) *core.Scope {
	s, err := r.engine.Scope("c-" + partition)
	r.must(err)
	return s
}

func (r *fixture) marks(partition string) core.Marks {
	marks, err := r.scope(partition).Marks(r.Context())
	r.must(err)
	return marks
}

// search describes a search as "a b @7", for its hits and watermark, or as "!reason".
func (r *fixture) search(partition, ref string, minPosition uint64) string {
	a, err := r.feed.Search(r.Context(), "c-"+partition, minPosition, func() (core.Answer, error) {
		return r.scope(partition).At(ref).Search(r.Context(), core.Query{Q: "hello", Limit: 1000, Count: true})
	})
	if e, ok := errors.AsType[*core.Error](err); ok && e.Code == core.ErrUnavailable && explanations[e.Reason] != "" {
		return "!" + e.Reason
	} else if err != nil {
		return err.Error()
	}
	var words []string
	for _, hit := range a.Results {
		words = append(words, hit.Source)
	}
	slices.Sort(words)
	if len(words) > 8 {
		words = []string{fmt.Sprint(*a.Total, " hits")}
	}
	if a.IndexedThrough != nil {
		words = append(words, fmt.Sprint("@", *a.IndexedThrough))
	}
	return strings.Join(words, " ")
}

func (r *fixture) expect(want string) {
	r.Helper()
	r.equal("search", r.search("p", "", 0), want)
}

func (r *fixture) expectCoverage(state string, through, lag uint64, reason string) {
	r.Helper()
	got, err := r.feed.Coverage(r.Context(), "c-p")
	r.must(err)
	got.Degraded = false
	r.equal("coverage's reason", *cmp.Or(got.Reason, new("")), reason)
	r.equal("coverage", got, wire.Coverage{State: state, IndexedThrough: through, Lag: lag, Reason: got.Reason})
}

// stores reports whether any object of "p" holds a message's text.
func (r *fixture) stores(id string) bool {
	report, err := r.scope("p").Check(r.Context(), core.Check{Find: "zq" + id})
	r.must(err)
	return len(report.Found) > 0
}

func (r *fixture) counted(kind, outcome, reason string) int {
	return int(r.feed.Stats().Counts[Counter{kind, outcome, reason}])
}
