package feed

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"searchd/core"
	"searchd/internal/testkit/check"
)

func TestANewIncarnationOrARewriteIsRebuiltAndSwappedInWhole(t *testing.T) {
	for name, change := range map[string]func(*fixture){
		"incarnation": func(r *fixture) { r.add(append([]string{begin("2")}, messages("", "m", 12)...)...) },
		"rewritten": func(r *fixture) {
			r.journal.Rewrite("p", append([]string{begin("1"), start("t"), abort("t"), begin("1")}, messages("", "m", 12)...)...)
		},
	} {
		t.Run(name, func(t *testing.T) {
			withFeed(t, Options{PassBytes: 300}, func(r *fixture) {
				r.index(begin("1"), message("", "a"), start("open"))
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
	withFeed(t, Options{}, func(r *fixture) {
		r.index(start("1"), message("1", "b"), message("", "a"), start("2"), commit("1"))
		r.expect("a @3")
		r.journal.Rewrite("p", message("", "z"))
		r.index()
		r.expect("z @1")
	})
}

func (r *fixture) damageSegments() {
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
	for name, notice := range map[string]func(*fixture){
		"by a search": func(r *fixture) { r.expect("!corrupt"); r.add(excise("b")) },
		"by a pass":   func(r *fixture) { r.add(excise("b")) },
	} {
		t.Run(name, func(t *testing.T) {
			withFeed(t, Options{}, func(r *fixture) {
				r.index(message("", "a"), message("", "b"))
				r.damageSegments()
				notice(r)
				r.start()
				r.expect("a @3")
				r.equal("rebuilds", r.counted("rebuild", "started", Corrupt), 1)
			})
		})
	}
}

func (r *fixture) repair() core.RepairReport {
	report, err := r.scope("p").Repair(r.Context(), core.Repair{Confirm: true})
	r.must(err)
	return report
}

func TestWhatARepairLeavesIsNeverSearchedAndIsRebuilt(t *testing.T) {
	for name, c := range map[string]struct{ keyed, duringRebuild bool }{
		"plain": {}, "with keyed terms": {keyed: true}, "during a rebuild": {duringRebuild: true},
	} {
		t.Run(name, func(t *testing.T) {
			withFeed(t, Options{PassBytes: 100}, func(r *fixture) {
				if c.keyed {
					r.settings.Key = check.Must(core.NewKey([]byte(strings.Repeat("k", core.MinKeyBytes))))
					r.restart()
				}
				r.index(message("", "a"), message("", "b"), message("", "c"), excise("b"))
				r.damageSegments()
				if c.duringRebuild {
					r.expect("!corrupt")
					for rebuild := r.marks("p").Rebuild; rebuild == nil || rebuild.Position == 0; rebuild = r.marks("p").Rebuild {
						r.step()
					}
					r.damageSegments()
				}
				r.equal("whether sources are lost", r.repair().LostSources > 0, true)
				r.expect("!rebuilding")
				r.restart()
				r.expect("!rebuilding")
				r.start()
				r.expect("a c @4")
				r.equal("the excised message is stored", r.stores("b"), false)
			})
		})
	}
}

func TestAnAbsentPartitionIsRefusedAndNeverDeleted(t *testing.T) {
	withFeed(t, Options{}, func(r *fixture) {
		r.start()
		r.add(message("", "a"))
		r.journal.Delete("p")
		r.wait(2 * reconcileEvery)
		r.expect("!absent")
		r.expectCoverage(Unavailable, 1, 0, Absent)
		r.equal("stored", r.stores("a"), true)
	})
}

func TestARemovedPartitionIsDroppedAndMayComeBack(t *testing.T) {
	withFeed(t, Options{PassBytes: 300}, func(r *fixture) {
		r.index(messages("", "m", 12)...)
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
		r.expectCoverage(Current, 14, 0, "")
		r.onChunk.set(nil)
		r.add(message("", "a"))
		r.expect("a @15")
	})
}

func TestADestroyedPartitionEndsItsScopeForEver(t *testing.T) {
	withFeed(t, Options{}, func(r *fixture) {
		r.start()
		r.add(message("", "a"), start("open"))
		r.add(destroyEvent, begin("2"), message("", "b"))
		r.journal.Rewrite("p", message("", "c"))
		r.wait(r.settings.EraseWithin)
		r.expect("")
		r.equal("ended", r.marks("p").Ended, true)
		r.equal("stored", r.stores("a"), false)
	})
}

func TestAScopeThatTheFeedDidNotWriteIsLeftAlone(t *testing.T) {
	withFeed(t, Options{}, func(r *fixture) {
		_, err := r.scope("p").Upsert(r.Context(), core.Upsert{Source: "own", Text: new("zqown")})
		r.must(err)
		r.index(message("", "a"), removeEvent)
		r.expect("!foreign_scope")
		r.equal("stored", r.stores("own"), true)
	})
}

func TestARebuildThatRetentionForbidsSaysSoAndWaitsForANewIncarnation(t *testing.T) {
	withFeed(t, Options{}, func(r *fixture) {
		r.index(begin("1"), message("", "a"), message("", "b"))
		r.journal.Expire("p", 2)
		r.damageSegments()
		r.start()
		r.expect("!corrupt")
		r.wait(2 * reconcileEvery)
		r.expect("!retention_gap")
		r.add(begin("2"), message("", "c"))
		r.expect("c @5")
	})
}

func TestUnderAnotherKeyAScopeIsRefusedAndRebuilt(t *testing.T) {
	withFeed(t, Options{}, func(r *fixture) {
		r.index(message("", "a"), message("", "b"), excise("b"))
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
			r.equal("rebuilds by reconciling", r.counted("rebuild", "started", core.ReasonOtherKey), 1)
			r.expect("a @3")
		}
	})
}

func TestTermsOfAnEarlierReleaseAreRebuilt(t *testing.T) {
	withFeed(t, Options{}, func(r *fixture) {
		r.start()
		r.add(message("", "a"))
		ticket, err := r.feed.Admit(r.Context(), "c-p", 0)
		r.must(err)
		r.equal("reason", reasonOf(ticket.Confirm(r.Context(), &core.Error{Code: core.ErrUnavailable, Reason: staleAnalysis})), staleAnalysis)
		r.wait(0)
		r.equal("rebuilds", r.counted("pass", rebuilt, ""), 1)
		r.expect("a @1")
	})
}
