package feed

import (
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"searchd/cmd/searchd/internal/journal"
	"searchd/core"
	"searchd/internal/limits"
)

func TestOnlyCommittedTurnsAreIndexedAndNeverPastAnOpenOne(t *testing.T) {
	withFeed(t, Options{}, func(r *fixture) {
		r.start()
		r.add(begin("i"), message("", "a"), start("1"), message("1", "b"), start("2"), message("2", "c"), commit("2"), message("", "d"))
		r.expect("a @2")
		r.expectCoverage(BarrierHeld, 2, 6, "")
		r.add(start("3"), message("3", "e"), commit("1"))
		r.expect("a c d @8")
		r.restart()
		r.start()
		r.add(abort("3"), begin("i"), commit("unknown"))
		r.expect("a b c d @14")
		r.expectCoverage(Current, 14, 0, "")
		r.add(message("unannounced", "f"))
		r.expectCoverage(BarrierHeld, 14, 1, "")
		r.add(commit("unannounced"))
		r.expect("a b c d f @16")
	})
}

func TestAMessageKeepsItsTimeAndFields(t *testing.T) {
	withFeed(t, Options{}, func(r *fixture) {
		r.index(`{"type":"message","id":"a","text":"hello","at":"2030","fields":{"n":1}}`)
		source, err := r.scope("p").Source(r.Context(), "a")
		r.must(err)
		r.equal("source", fmt.Sprint(source.At, source.Fields), "2030map[n:1]")
	})
}

// Turns may overlap for ever, with no position at which none is open.
func TestStepsEqualAPlainReplayUpToTheirWatermark(t *testing.T) {
	for seed := range uint64(300) {
		random := rand.New(rand.NewPCG(seed, 0))
		var all window
		var at state
		rows := map[string]string{}
		for position := range uint64(80) {
			e := journal.Event{Turn: fmt.Sprint(random.IntN(3))}
			e.Type = []journal.Type{journal.TurnStart, journal.Message, journal.Message, journal.TurnCommit, journal.TurnCommit, journal.TurnAbort, journal.Excise}[random.IntN(7)]
			switch {
			case e.Type == journal.Excise, e.Type == journal.Message && random.IntN(3) == 0:
				e.Turn = ""
			}
			e.ID, e.Text = fmt.Sprint(random.IntN(6)), fmt.Sprint(position)
			all.events = append(all.events, event{Event: e, cursor: cursor{Position: position + 1}})
			if random.IntN(3) > 0 {
				continue
			}
			w := all.skip(int(at.Resume.Position))
			for _, id := range w.excised(at.Scanned.Position) {
				delete(rows, id)
			}
			steps := w.plan(at)
			for _, op := range steps[0].ops {
				rows[op.Upsert.Source] = *op.Upsert.Text
			}
			at = steps[0].to
			if want, through := replay(all.events); !maps.Equal(rows, want) || at.Through.Position != through {
				t.Fatalf("seed %d: got %v through %d, want %v through %d", seed, rows, at.Through.Position, want, through)
			}
		}
	}
}

// replay is the plain reference.
func replay(events []event) (rows map[string]string, through uint64) {
	opened := map[string]int{}
	for i, e := range events {
		if _, open := opened[e.Turn]; e.Type == journal.TurnCommit || e.Type == journal.TurnAbort {
			delete(opened, e.Turn)
		} else if !open && e.Turn != "" {
			opened[e.Turn] = i
		}
	}
	limit := slices.Min(append(slices.Collect(maps.Values(opened)), len(events)))
	rows, pending := map[string]string{}, map[string][]event{}
	for i, e := range events[:limit] {
		if e.Type == journal.Message && !slices.ContainsFunc(events[i:], func(x event) bool { return x.Type == journal.Excise && x.ID == e.ID }) {
			pending[e.Turn] = append(pending[e.Turn], e)
		}
		if e.Type == journal.TurnCommit || e.Turn == "" {
			for _, m := range pending[e.Turn] {
				rows[m.ID] = m.Text
			}
		}
		if e.Type == journal.TurnCommit || e.Type == journal.TurnAbort || e.Turn == "" {
			delete(pending, e.Turn)
		}
	}
	return rows, uint64(limit)
}

func TestALongBarrierWarnsOnceAndForcesNothing(t *testing.T) {
	withFeed(t, Options{}, func(r *fixture) {
		r.index(append([]string{message("", "a"), start("t")}, messages("", "m", barrierWarning-1)...)...)
		r.equal("warnings", r.logged("an open turn"), 0)
		r.index(message("", "b"))
		r.equal("warnings", r.logged("an open turn"), 1)
		r.index(message("", "c"))
		r.equal("warnings", r.logged("an open turn"), 1)
		r.equal("passes that read only what was new", r.counted("pass", held, ""), 2)
		r.wait(time.Hour)
		r.expect("a @1")
		r.expectCoverage(BarrierHeld, 1, barrierWarning+2, "")
	})
}

func TestAFailedCommitNeitherSkipsNorRepeats(t *testing.T) {
	withFeed(t, Options{}, func(r *fixture) {
		r.index(message("", "a"))
		r.onCreate.set(func(string) error { return errors.New("down") })
		r.add(message("", "b"))
		r.equal("failure", r.feed.CatchUp(r.Context(), "c-p") != nil, true)
		r.onCreate.set(nil)
		r.restart()
		r.expectCoverage(Behind, 1, 1, "")
		var chunked []string
		r.onChunk.set(func(id string) error { chunked = append(chunked, id); return nil })
		r.index()
		r.expect("a b @2")
		r.equal("chunked", strings.Join(chunked, " "), "b")
	})
}

func TestAPassReadsOnlyTheDelta(t *testing.T) {
	withFeed(t, Options{}, func(r *fixture) {
		r.index(messages("", "m", 20)...)
		r.journal.Expire("p", 20)
		r.index(message("", "a"))
		r.expect("21 hits @21")
		r.onCreate.set(func(key string) error { r.Errorf("wrote %s with nothing new", key); return nil })
		r.index()
		r.onCreate.set(nil)
	})
}

func TestABacklogGoesInStepsAndIsUnavailableUntilTheLast(t *testing.T) {
	withFeed(t, Options{PassBytes: 500, TailBytes: 100}, func(r *fixture) {
		r.add(message("", "a"))
		r.expect("!not_indexed")
		r.equal("a partition that does not exist", r.search("q", "", 0), "")
		r.index()
		for i := range 10 {
			turn := fmt.Sprint(i)
			r.add(start(turn), message(turn, "x"+turn), message(turn, "y"+turn), commit(turn))
		}
		r.expect("!tail_too_long")
		steps := 0
		for ; r.step(); steps++ {
			r.restart()
			r.expect("!catching_up")
			r.equal("events past a turn's end", (r.marks("p").Main.Position-1)%4, uint64(0))
		}
		r.equal("steps", steps, 4)
		r.expect("21 hits @41")
	})
}

func TestATurnOfMoreMessagesThanABatchIsNeverHalfPublished(t *testing.T) {
	if testing.Short() {
		t.Skip("writes 20,000 messages")
	}
	withFeed(t, Options{}, func(r *fixture) {
		r.index(message("", "a"))
		r.onChunk.set(func(id string) error {
			if id == fmt.Sprint("m", limits.Ops) {
				return &core.Error{Code: core.ErrBusy}
			}
			return nil
		})
		r.add(append(messages("t", "m", limits.Ops+1), commit("t"))...)
		r.equal("failure", r.feed.CatchUp(r.Context(), "c-p") != nil, true)
		r.expect("!catching_up")
		r.onChunk.set(nil)
		r.index()
		r.expect("10002 hits @10003")
	})
}

func TestManyTurnsInOneReadKeepTheScopeAvailableBetweenCommits(t *testing.T) {
	withFeed(t, Options{}, func(r *fixture) {
		r.index(message("", "a"))
		r.markReconciled()
		var between string
		r.onChunk.set(func(id string) error {
			if id == "z" {
				between = r.search("p", "", 0)
			}
			return nil
		})
		r.index(append(messages("", "m", stepOps), message("", "z"), excise("a"))...)
		r.equal("between", between, "5000 hits @5001")
		r.expect("5001 hits @5003")
	})
}

func TestWhatWouldFailAgainHaltsWithItsReasonAndIsNotRetriedInALoop(t *testing.T) {
	for name, c := range map[string]struct {
		reason string
		events []string
	}{
		"a long turn":   {TurnTooLarge, append(messages("t", "m", 20), commit("t"))},
		"a long event":  {TurnTooLarge, []string{message("", strings.Repeat("m", 300))}},
		"bad JSON":      {Undecodable, []string{message("", "b"), "{zqsecret"}},
		"a bad message": {Rejected, []string{message("", "b"), `{"type":"message","id":"c","text":"","fields":{"$zqsecret":1}}`}},
	} {
		t.Run(name, func(t *testing.T) {
			withFeed(t, Options{PassBytes: 500}, func(r *fixture) {
				r.start()
				r.add(message("", "a"))
				r.add(c.events...)
				var reads atomic.Int64
				r.journal.SetFault(func(string, string) error { reads.Add(1); return nil })
				r.expect("!" + c.reason)
				r.wait(20 * time.Minute)
				r.equal("reads", reads.Load(), int64(0))
				r.equal("counted", r.counted("pass", halted, c.reason), 1)
				r.equal("text in the log", r.logged("zq"), 0)
				r.restart()
				r.expectCoverage(Unavailable, 1, uint64(len(c.events)), c.reason)
				r.equal("stored", r.stores("b") || r.stores("m0"), false)
				r.start()
				r.expect("!" + c.reason)
				r.journal.Rewrite("p", message("", "z"))
				r.wait(0)
				r.expect("z @1")
			})
		})
	}
}

func TestEventsAfterAHaltCanEndIt(t *testing.T) {
	withFeed(t, Options{PassBytes: 500}, func(r *fixture) {
		r.start()
		r.add(message("", "a"), start("t"), message("t", "x"))
		for _, event := range append(messages("", "m", 20), message("t", "y")) {
			r.add(event)
		}
		r.expect("!turn_too_large")
		r.add(abort("t"), message("t", "again"), commit("t"))
		r.expect("22 hits @27")

		r.add(`{"type":"message","id":"bad","text":"","fields":{"$":1}}`)
		r.expect("!rejected")
		r.add(excise("bad"))
		r.expect("22 hits @29")

		r.add("?")
		r.expect("!undecodable")
		r.add(begin("next"), message("", "b"))
		r.expect("b @32")
	})
}

func TestALongTurnThatCommittedIsNotDroppedWithALaterOneOfItsName(t *testing.T) {
	withFeed(t, Options{PassBytes: 500}, func(r *fixture) {
		r.start()
		r.add(append(messages("t", "m", 20), commit("t"))...)
		r.wait(reconcileEvery)
		r.add(start("t"), abort("t"))
		r.expect("!turn_too_large")
	})
}

func TestAGapIsRefusedUntilThePartitionStartsAfresh(t *testing.T) {
	withFeed(t, Options{}, func(r *fixture) {
		r.index(begin("1"), message("", "a"))
		r.add(message("", "b"), begin("1"), message("", "c"))
		for _, lost := range []uint64{3, 4} {
			r.journal.Expire("p", lost)
			r.expect("!retention_gap")
			r.index()
			r.expect("!retention_gap")
		}
		r.journal.Expire("p", 5)
		r.index(begin("2"), message("", "d"))
		r.expect("d @7")
	})
}
