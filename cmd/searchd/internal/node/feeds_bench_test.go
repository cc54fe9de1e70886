package node

import (
	"errors"
	"flag"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"runtime/metrics"
	"strings"
	"syscall"
	"testing"
	"time"

	"searchd/cmd/searchd/internal/config"
	"searchd/cmd/searchd/internal/ops"
	"searchd/core"
	"searchd/internal/testkit/check"
)

var historyStep = flag.Int("history-step", 100, "turns in each commit of the history before the timed turns")

// A chat is a server's backend that follows a folder, by words only.
type chat struct {
	*Backend
	b      *testing.B
	folder string
	words  *rand.Zipf
	turns  int
}

const eventsPerTurn = 4

func newChat(b *testing.B) *chat {
	return &chat{b: b, folder: b.TempDir(), words: rand.NewZipf(rand.New(rand.NewPCG(1, 2)), 1.1, 2, 50_000)}
}

func (c *chat) start() {
	file := filepath.Join(c.b.TempDir(), "searchd.toml")
	settings := fmt.Sprintf("storage.url = 'data'\ndefaults.embedder = 'none'\nfeeds = [{url = %q, scope_prefix = 'chat-'}]", c.folder)
	check.NoError(c.b, os.WriteFile(file, []byte(settings), 0o600))
	cfg, err := config.Load(config.Flags{File: file}, func(string) (string, bool) { return "", false })
	check.NoError(c.b, err)
	c.Backend, err = Hold(c.b.Context(), Options{Config: cfg, Logger: slog.New(slog.DiscardHandler)})
	check.NoError(c.b, err)
}

// say appends turns of two messages, each of 40 words.
func (c *chat) say(partition string, turns int) {
	var events strings.Builder
	for range turns {
		c.turns++
		fmt.Fprintf(&events, `{"type":"turn_start","turn":"t%d"}`+"\n", c.turns)
		for _, role := range []string{"q", "a"} {
			fmt.Fprintf(&events, `{"type":"message","turn":"t%d","id":"%s%[1]d","text":"`, c.turns, role)
			for range 40 {
				fmt.Fprintf(&events, "w%d ", c.words.Uint64())
			}
			events.WriteString("\"}\n")
		}
		fmt.Fprintf(&events, `{"type":"turn_commit","turn":"t%d"}`+"\n", c.turns)
	}
	f, err := os.OpenFile(filepath.Join(c.folder, partition+".jsonl"), os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	check.NoError(c.b, err)
	_, err = f.WriteString(events.String())
	check.NoError(c.b, errors.Join(err, f.Close()))
}

// converse appends turns, and after each step of them searches at their position.
func (c *chat) converse(turns, step int) {
	for ; turns > 0; turns -= step {
		c.say("long", min(step, turns))
		for deadline := time.Now().Add(time.Minute); ; {
			_, err := ops.Search.Call(c.b.Context(), c, "chat-long", core.Query{Q: "absent", MinPosition: uint64(c.turns * eventsPerTurn)})
			if !errors.Is(err, core.ErrUnavailable) || time.Now().After(deadline) {
				check.NoError(c.b, err)
				break
			}
		}
	}
}

// restingCPU waits for merges to end, and returns the process's processor time.
func restingCPU(b *testing.B) time.Duration {
	const look = 500 * time.Millisecond
	for before := -time.Hour; ; time.Sleep(look) {
		var usage syscall.Rusage
		check.NoError(b, syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
		now := time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
		if now-before < look/50 {
			return now
		}
		before = now
	}
}

// BenchmarkTurnAfterALongHistory times 1,000 turns, each a commit of its own.
func BenchmarkTurnAfterALongHistory(b *testing.B) {
	const timed = 1000
	cost := func(history int) (cpu, wall float64) {
		c := newChat(b)
		c.start()
		defer func() { check.NoError(b, c.Close()) }()
		c.converse(history, *historyStep)
		before, start := restingCPU(b), time.Now()
		c.converse(timed, 1)
		wall = time.Since(start).Seconds() * 1000 / timed
		return (restingCPU(b) - before).Seconds() * 1000 / timed, wall
	}
	for b.Loop() {
		earlyCPU, earlyWall := cost(1000)
		lateCPU, lateWall := cost(100_000)
		b.ReportMetric(earlyCPU, "early-cpu-ms")
		b.ReportMetric(lateCPU, "late-cpu-ms")
		b.ReportMetric(lateCPU/earlyCPU, "cpu-ratio")
		b.ReportMetric(earlyWall, "early-wall-ms")
		b.ReportMetric(lateWall/earlyWall, "wall-ratio")
	}
}

// BenchmarkCatchUpOfManyPartitions compares the peak of live heap and stacks while
// a reconciliation indexes 5,000 partitions with that for 1,250.
func BenchmarkCatchUpOfManyPartitions(b *testing.B) {
	const turns = 5
	peak := func(partitions int) (mib, seconds float64) {
		c := newChat(b)
		for i := range partitions {
			c.say(fmt.Sprintf("p%05d", i), turns)
		}
		runtime.GC()
		start := time.Now()
		c.start()
		defer func() { check.NoError(b, c.Close()) }()
		samples := []metrics.Sample{{Name: "/gc/heap/live:bytes"}, {Name: "/memory/classes/heap/stacks:bytes"}}
		for done := 0; done < partitions; {
			metrics.Read(samples)
			mib = max(mib, float64(samples[0].Value.Uint64()+samples[1].Value.Uint64())/(1<<20))
			// The root alone is read, since a request would prompt the feed.
			scope, err := c.engine.Scope(fmt.Sprintf("chat-p%05d", done))
			check.NoError(b, err)
			marks, err := scope.Marks(b.Context())
			check.NoError(b, err)
			if marks.Main.Position == turns*eventsPerTurn {
				done++
			} else {
				time.Sleep(10 * time.Millisecond)
			}
		}
		return mib, time.Since(start).Seconds()
	}
	for b.Loop() {
		few, _ := peak(1250)
		many, seconds := peak(5000)
		b.ReportMetric(few, "few-MiB")
		b.ReportMetric(many, "many-MiB")
		b.ReportMetric(many/few, "memory-ratio")
		b.ReportMetric(seconds, "many-s")
	}
}
