package feed_test

import (
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"log/slog"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"searchd/cmd/searchd/internal/feed"
	"searchd/cmd/searchd/internal/journal"
	"searchd/cmd/searchd/internal/journal/journaltest"
	"searchd/core"
	"searchd/core/storage/dir"
)

var (
	replaySeed  = flag.Int("seed", 1, "the first seed of the replay test")
	replaySeeds = flag.Int("seeds", 2, "how many seeds it runs on each journal")
)

// A seed fixes the events and the odds of faults, but not the order of goroutines.
func TestEveryAnswerIsAReplayOfTheCommittedJournalOrARefusal(t *testing.T) {
	seeds := *replaySeeds
	if testing.Short() {
		seeds = 1
	}
	journaltest.Each(t, func(t *testing.T, fresh func(*testing.T) journaltest.Writable) {
		counts := map[string]int{}
		for seed := *replaySeed; seed < *replaySeed+seeds; seed++ {
			t.Run(fmt.Sprint(seed), func(t *testing.T) {
				w := &faults{random: rand.New(rand.NewPCG(uint64(seed), 1))}
				r := &replayRun{
					faults: w, journal: newFaultyJournal(t, fresh(t), w), data: t.TempDir(),
					random: rand.New(rand.NewPCG(uint64(seed), 2)), rewrites: seed%2 == 0, counts: counts,
				}
				synctest.Test(t, r.run)
			})
		}
		t.Log(counts)
		if counts["answers with hits"] < 10*seeds {
			t.Error("too few searches were answered to show anything")
		}
	})
}

type replayRun struct {
	t       *testing.T
	random  *rand.Rand
	faults  *faults
	journal *faultyJournal
	data    string
	// rewrites has every partition start with a begin, which JetStream needs once
	// anything has been purged.
	rewrites bool
	serial   int
	counts   map[string]int

	store  *dir.Store
	engine *core.Engine
	feed   *feed.Feed
}

func (r *replayRun) run(t *testing.T) {
	r.t = t
	all := []*conversation{{name: "a"}, {name: "B.2"}, {name: "c"}}
	r.start()
	defer r.stop()
	for step := range 250 {
		c := all[r.random.IntN(len(all))]
		switch n := r.random.IntN(100); {
		case step == 230 && r.random.IntN(2) == 0:
			r.append(c, written{Type: "destroy"})
		case n < 45:
			r.appendRandom(c, 1+r.random.IntN(4))
		case n < 47:
			r.appendRandom(c, 80) // more than a pass reads
		case n < 48 && r.rewrites && !c.replay(c.end()).destroyed:
			r.journal.outside(func() { r.journal.real.Delete(c.name) })
			c.events = nil
			r.appendRandom(c, 1+r.random.IntN(20))
			r.counts["rewrites"]++
		case n < 51:
			callsToLive := 1 + r.random.IntN(30)
			r.faults.withLock(func() { r.faults.callsToLive = callsToLive })
		case n < 65:
			time.Sleep(time.Duration(r.random.IntN(1500)) * time.Millisecond)
		case n < 70:
			_ = r.search(c, c.end())
		default:
			_ = r.search(c, 0)
		}
		var dead bool
		r.faults.withLock(func() { dead = r.faults.dead })
		if dead {
			r.crash()
		}
	}
	r.faults.withLock(func() { r.faults.over = true })
	if r.random.IntN(2) == 0 {
		r.crash()
	}
	r.faults.withLock(func() { r.faults.callsToLive = 0 })
	for _, c := range all {
		r.requireCaughtUp(c)
	}
}

// requireCaughtUp requires a conversation to be covered to its end once the faults are over.
func (r *replayRun) requireCaughtUp(c *conversation) {
	for _, turn := range slices.Sorted(maps.Keys(c.replay(c.end()).open)) {
		r.append(c, written{Type: "turn_commit", Turn: turn})
	}
	for deadline := time.Now().Add(5 * time.Minute); ; time.Sleep(5 * time.Second) {
		err := r.search(c, c.end())
		if err == nil {
			return
		} else if time.Now().After(deadline) {
			r.t.Fatalf("%s never caught up: %v\n%v", c.name, err, c.events)
		}
	}
}

func (r *replayRun) check(err error) {
	r.t.Helper()
	if err != nil {
		r.t.Fatal(err)
	}
}

func (r *replayRun) start() {
	var err error
	logger := slog.New(slog.NewTextHandler(r.t.Output(), nil))
	r.store, err = dir.Open(r.data)
	r.check(err)
	r.engine, err = core.Open(r.t.Context(), faultyStore{r.store, r.faults}, core.Options{Plugins: oneChunk{}, Logger: logger})
	r.check(err)
	r.feed = feed.New(r.engine, r.journal, feed.Options{Prefix: "chat-", Logger: logger, PassBytes: 4000, TailBytes: 1500, MaxDirty: 2, ReconcilePage: 2})
	r.feed.Start()
}

func (r *replayRun) stop() {
	r.feed.Stop()
	_ = r.engine.Close() // which fails if storage is dead
	r.check(r.store.Close())
}

// crash lets nothing more reach storage, may damage a segment, and starts again.
func (r *replayRun) crash() {
	r.faults.withLock(func() { r.faults.dead = true })
	r.stop()
	r.faults.withLock(func() { r.faults.dead, r.faults.callsToLive = false, 0 })
	r.counts["crashes"]++
	var segments []string
	r.check(filepath.WalkDir(r.data, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() && strings.HasPrefix(path, filepath.Join(r.data, "data")) {
			segments = append(segments, path)
		}
		return err
	}))
	if n := r.random.Int(); n%4 == 0 && len(segments) > 0 {
		path := segments[n/4%len(segments)]
		data, err := os.ReadFile(path)
		r.check(err)
		data[n/4%len(data)] ^= 0xff
		r.check(errors.Join(os.Remove(path), os.WriteFile(path, data, 0o600)))
		r.counts["damaged segments"]++
	}
	r.start()
}

func (r *replayRun) appendRandom(c *conversation, events int) {
	for range events {
		r.serial++
		if r.rewrites && len(c.events) == 0 {
			r.append(c, written{Type: "begin", Incarnation: fmt.Sprint("first", r.serial)})
		}
		r.append(c, c.randomEvent(r.random, r.serial))
	}
}

func (r *replayRun) append(c *conversation, e written) {
	if c.replay(c.end()).destroyed {
		return
	}
	line, err := json.Marshal(e)
	r.check(err)
	r.journal.outside(func() { e.position = r.journal.real.Append(c.name, string(line)) })
	c.events = append(c.events, e)
}

// search returns a refusal, or holds the answer to the model.
func (r *replayRun) search(c *conversation, minPosition uint64) error {
	name, word := journal.ScopeName("chat-", c.name), append([]string{"said", "said"}, replayWords...)[r.random.IntN(5)]
	scope, err := r.engine.Scope(name)
	r.check(err)
	answer, err := r.feed.Search(r.t.Context(), name, minPosition, func() (core.Answer, error) {
		return scope.Search(r.t.Context(), core.Query{Q: word, Limit: 1000})
	})
	if refusal, ok := errors.AsType[*core.Error](err); ok && (errors.Is(err, core.ErrUnavailable) || errors.Is(err, core.ErrStorage)) {
		r.counts["refused: "+string(refusal.Code)+" "+refusal.Reason]++
		return err
	}
	r.check(err)
	fail := func(format string, args ...any) {
		r.t.Fatalf("%s: %s\n%v", c.name, fmt.Sprintf(format, args...), c.events)
	}
	now, through := c.replay(c.end()), uint64(0)
	if answer.IndexedThrough != nil {
		through = *answer.IndexedThrough
	} else if now.destroyed {
		through = c.end()
	} else if len(c.events) > 0 {
		fail("the answer states no watermark")
	}
	if through < minPosition || through > c.end() {
		fail("the watermark is %d, outside %d to %d", through, minPosition, c.end())
	}
	for turn, start := range now.open {
		if through >= start {
			fail("the watermark %d is past the start of the open turn %s", through, turn)
		}
	}
	got, want := map[string]string{}, c.replay(through).texts
	maps.DeleteFunc(want, func(_, text string) bool { return !strings.Contains(text, word) })
	for _, hit := range answer.Results {
		got[hit.Source] = hit.Snippet
	}
	if !maps.Equal(got, want) || len(got) != len(answer.Results) {
		fail("%q through %d gave\n%v, want\n%v", word, through, got, want)
	}
	if len(got) > 0 {
		r.counts["answers with hits"]++
	}
	return nil
}

// oneChunk is a chunker, and the plugins that have only it.
type oneChunk struct{}

func (oneChunk) Chunker(string, string) (core.Chunker, error) { return oneChunk{}, nil }
func (oneChunk) Embedder(string) (core.Embedder, error)       { return nil, core.ErrInvalid }
func (oneChunk) Identity() string                             { return "one chunk" }

func (oneChunk) Chunk(_ context.Context, doc core.Document) (core.Chunked, error) {
	return core.Chunked{Sections: []core.Section{{ID: "0", Chunks: []core.Chunk{{Text: doc.Text}}}}}, nil
}
