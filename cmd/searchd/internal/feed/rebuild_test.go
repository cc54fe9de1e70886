package feed

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"searchd/core"
)

func TestANewIncarnationOrARewriteIsRebuiltAndSwappedInWhole(t *testing.T) {
	for name, change := range map[string]func(*rig){
		"incarnation": func(r *rig) { r.add(append([]string{begin("2")}, chatter("", "m", 12)...)...) },
		"rewritten": func(r *rig) {
			r.journal.Rewrite("p", append([]string{begin("1"), start("t"), abort("t"), begin("1")}, chatter("", "m", 12)...)...)
		},
	} {
		t.Run(name, func(t *testing.T) {
			bubble(t, Options{PassBytes: 300}, func(r *rig) {
				r.index(begin("1"), say("", "a"), start("open"))
				change(r)
				r.expect("!rebuilding")
				for r.step() {
					r.expect("!rebuilding")
					status, err := r.scope("p").Status(r.Context())
					r.must(err)
					r.equal("sources of main", status.Sources, 1)
				}
				r.expect("12 hits @16")
				r.equal("rebuilds", r.counted("rebuild", "started", name), 1)
				r.equal("branch gone", r.marks("p").Rebuild == nil, true)
			})
		})
	}
}

func TestAJournalThatShrankBehindABarrierIsRebuilt(t *testing.T) {
	bubble(t, Options{}, func(r *rig) {
		r.index(start("1"), say("1", "b"), say("", "a"), start("2"), commit("1"))
		r.expect("a @3")
		r.journal.Rewrite("p", say("", "z"))
		r.index()
		r.expect("z @1")
	})
}

func (r *rig) damageSegments() {
	r.close()
	damaged := 0
	r.must(filepath.WalkDir(r.path, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() || filepath.Base(filepath.Dir(path)) != "c-p" || !strings.Contains(path, "data") {
			return err
		}
		damaged++
		r.must(os.Remove(path))
		return os.WriteFile(path, []byte("damaged"), 0o600)
	}))
	r.open()
	r.equal("found segments", damaged > 0, true)
}

func TestACorruptSegmentIsRebuilt(t *testing.T) {
	for name, notice := range map[string]func(*rig){
		"by a search": func(r *rig) { r.expect("!corrupt"); r.add(excise("b")) },
		"by a pass":   func(r *rig) { r.add(excise("b")) },
	} {
		t.Run(name, func(t *testing.T) {
			bubble(t, Options{}, func(r *rig) {
				r.index(say("", "a"), say("", "b"))
				r.damageSegments()
				notice(r)
				r.start()
				r.expect("a @3")
				r.equal("rebuilds", r.counted("rebuild", "started", Corrupt), 1)
			})
		})
	}
}

func TestAnAbsentPartitionIsRefusedAndNeverDeleted(t *testing.T) {
	bubble(t, Options{}, func(r *rig) {
		r.start()
		r.add(say("", "a"))
		r.journal.Delete("p")
		r.wait(2 * sweepEvery)
		r.expect("!absent")
		r.covered(Unavailable, 1, 0, Absent)
		r.equal("stored", r.stores("a"), true)
	})
}

func TestARemovedPartitionIsDroppedAndMayComeBack(t *testing.T) {
	bubble(t, Options{PassBytes: 300}, func(r *rig) {
		r.index(chatter("", "m", 12)...)
		r.add(start("open"), removeEvent)
		r.expect("!removing")
		r.index()
		r.equal("exists", r.marks("p").Exists, false)
		r.expect("@14")

		r.restart()
		r.onChunk.set(func(id string) error { r.Errorf("indexed %s again", id); return nil })
		r.expect("!not_indexed")
		r.start()
		r.expect("@14")
		r.covered(Current, 14, 0, "")
		r.onChunk.set(nil)
		r.add(say("", "a"))
		r.expect("a @15")
	})
}

func TestADestroyedPartitionEndsItsScopeForEver(t *testing.T) {
	bubble(t, Options{}, func(r *rig) {
		r.start()
		r.add(say("", "a"), start("open"))
		r.add(destroyEvent, begin("2"), say("", "b"))
		r.journal.Rewrite("p", say("", "c"))
		r.wait(r.settings.EraseWithin)
		r.expect("")
		r.equal("ended", r.marks("p").Ended, true)
		r.equal("stored", r.stores("a"), false)
	})
}

func TestAScopeThatTheFeedDidNotWriteIsLeftAlone(t *testing.T) {
	bubble(t, Options{}, func(r *rig) {
		_, err := r.scope("p").Upsert(r.Context(), core.Upsert{Source: "own", Text: new("zqown")})
		r.must(err)
		r.index(say("", "a"), removeEvent)
		r.expect("!foreign_scope")
		r.equal("stored", r.stores("own"), true)
	})
}

func TestARebuildThatRetentionForbidsSaysSoAndWaitsForANewIncarnation(t *testing.T) {
	bubble(t, Options{}, func(r *rig) {
		r.index(begin("1"), say("", "a"), say("", "b"))
		r.journal.Expire("p", 2)
		r.damageSegments()
		r.start()
		r.expect("!corrupt")
		r.wait(2 * sweepEvery)
		r.expect("!retention_gap")
		r.add(begin("2"), say("", "c"))
		r.expect("c @5")
	})
}

func TestUnderAnotherKeyAScopeIsRefusedAndRebuilt(t *testing.T) {
	bubble(t, Options{}, func(r *rig) {
		r.index(say("", "a"), say("", "b"), excise("b"))
		for _, secret := range []string{"1", "2", ""} {
			r.settings.Key = nil
			if secret != "" {
				var err error
				r.settings.Key, err = core.NewKey([]byte(strings.Repeat(secret, core.MinKeyBytes)))
				r.must(err)
			}
			r.restart()
			r.expect("!other_key")
			r.restart()
			r.start()
			r.equal("rebuilds by the sweep", r.counted("rebuild", "started", core.ReasonOtherKey), 1)
			r.expect("a @3")
		}
	})
}

func TestTermsOfAnEarlierReleaseAreRebuilt(t *testing.T) {
	bubble(t, Options{}, func(r *rig) {
		r.start()
		r.add(say("", "a"))
		ticket, err := r.feed.Admit(r.Context(), "c-p", 0)
		r.must(err)
		r.equal("reason", reasonOf(ticket.Confirm(r.Context(), &core.Error{Code: core.ErrUnavailable, Reason: staleAnalysis})), staleAnalysis)
		r.wait(0)
		r.equal("rebuilds", r.counted("pass", rebuilt, ""), 1)
		r.expect("a @1")
	})
}
