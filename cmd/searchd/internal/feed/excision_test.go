package feed

import (
	"errors"
	"strings"
	"testing"
	"time"

	"searchd/core"
	"searchd/internal/limits"
)

func TestASearchAppliesTheExcisionsOfTheUnreadTail(t *testing.T) {
	withFeed(t, Options{}, func(r *fixture) {
		r.index(message("", "a"), message("", "b"))
		r.restart()
		r.markReconciled()
		r.add(start("t"), message("t", "c"), excise("a"), excise("c"), excise("no\nsource"), excise(strings.Repeat("x", limits.SourceID+1)))
		r.expect("b @2")
		r.equal("stored at first", r.stores("a"), true)
		r.wait(r.settings.EraseWithin)
		r.equal("stored later", r.stores("a"), false)
		r.index(commit("t"))
		r.expect("b @9")
		r.equal("stored", r.stores("c"), false)
		r.index(message("", "a"))
		r.expect("a b @10")
	})
}

func TestASearchRefusesIfItCannotRuleOutOrApplyAnExcision(t *testing.T) {
	withFeed(t, Options{TailBytes: len(excise("a"))}, func(r *fixture) {
		r.index(message("", "a"), message("", "b"))
		r.markReconciled()
		r.journal.SetFault(func(string, string) error { return errors.New("down") })
		r.expect("!journal_unreachable")
		r.journal.SetFault(nil)
		r.add(excise("a"))
		r.onCreate.set(func(string) error { return errors.New("down") })
		r.expect("!excision_pending")
		r.onCreate.set(nil)
		r.expect("b @2")
		r.add(excise("bb"))
		r.expect("!tail_too_long")
		r.index()
		r.add(`{"type":"excise"}`)
		r.expect("!undecodable")
	})
}

func TestAPassAppliesExcisionsBehindABarrierAndPastAHalt(t *testing.T) {
	withFeed(t, Options{}, func(r *fixture) {
		r.start()
		r.add(message("", "a"), message("", "b"), start("t"))
		r.add(excise("a"))
		r.wait(r.settings.EraseWithin)
		r.equal("a stored", r.stores("a"), false)
		r.equal("b stored", r.stores("b"), true)
		r.add("?", excise("b"))
		r.wait(r.settings.EraseWithin)
		r.equal("b stored", r.stores("b"), false)
	})
}

func TestAnExcisionOvertakesThePassThatIsStoringItsMessage(t *testing.T) {
	withFeed(t, Options{}, func(r *fixture) {
		r.start()
		r.add(message("", "a"))
		r.journal.Mute(true)
		r.add(message("", "b"))
		r.onChunk.set(func(string) error { time.Sleep(3 * time.Second); return nil })
		r.expect("a @1")
		r.wait(0)
		r.add(excise("b"))
		r.expect("!excision_pending")
		hits, _, _ := strings.Cut(r.search("p", "", 0), " @")
		r.equal("hits", hits, "a")
	})
}

func TestAnExcisionReachesTagsAndBranches(t *testing.T) {
	withFeed(t, Options{}, func(r *fixture) {
		r.index(message("", "a"), message("", "b"), message("", "c"), message("", "d"))
		r.markReconciled()
		for name, kind := range map[string]core.RefKind{"tag": core.Tag, "branch": core.Branch} {
			_, err := r.scope("p").CreateRef(r.Context(), name, core.NewRef{Kind: kind})
			r.must(err)
		}
		r.add(excise("a"))
		r.equal("by a search", r.search("p", "tag", 0), "b c d")
		r.index(excise("b"), message("", "b"))
		r.equal("by a pass", r.search("p", "branch", 0), "c d")
		r.expect("b c d @7")
		r.index(excise("c"), begin("next"))
		r.equal("before a rebuild", r.search("p", "tag", 0), "d")
	})
}

func TestNoStepOfARebuildBringsAnExcisedMessageBack(t *testing.T) {
	withFeed(t, Options{PassBytes: 300}, func(r *fixture) {
		events := append(append([]string{message("", "a")}, messages("", "m", 12)...), start("t"), excise("a"))
		r.index(events...)
		r.journal.Rewrite("p", events...)
		for r.step() {
			r.expect("!rebuilding")
			if r.marks("p").Rebuild.Position > 0 {
				r.restart()
			}
		}
		r.expect("12 hits @13")
		r.wait(r.settings.EraseWithin)
		r.equal("stored", r.stores("a"), false)
	})
}

func TestASearchThatOverlapsAHaltIsRefused(t *testing.T) {
	withFeed(t, Options{PassBytes: 300}, func(r *fixture) {
		r.index(message("", "a"))
		ticket, err := r.feed.Admit(r.Context(), "c-p", 0)
		r.must(err)
		r.index(message("", "b"))
		r.must(ticket.Confirm(r.Context(), nil))
		r.index(messages("", "m", 12)...)
		r.equal("refused", errors.Is(ticket.Confirm(r.Context(), nil), core.ErrUnavailable), true)
	})
}

func TestAnExcisionOfAllRefsSparesALaterMessageWhoseCommitWasInDoubt(t *testing.T) {
	withFeed(t, Options{}, func(r *fixture) {
		r.index(message("", "a"))
		_, err := r.scope("p").CreateRef(r.Context(), "tag", core.NewRef{Kind: core.Tag})
		r.must(err)
		r.add(excise("a"), message("", "a"))
		r.onChunk.set(func(string) error {
			r.onCreate.set(func(key string) error {
				if strings.HasPrefix(key, "data/") {
					return nil
				}
				return errors.New("down")
			})
			return nil
		})
		r.equal("in doubt", errors.Is(r.feed.CatchUp(r.Context(), "c-p"), core.ErrAmbiguous), true)
		r.onChunk.set(nil)
		r.onCreate.set(nil)
		r.start()
		r.wait(time.Minute)
		r.expect("a @3")
	})
}
