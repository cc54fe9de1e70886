package core

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"searchd/core/internal/catalog"
	"searchd/core/internal/fakestore"
	"searchd/core/storage"
	"searchd/core/storage/dir"
)

func (r *fixture) newestRoot() *catalog.Root {
	r.t.Helper()
	root, err := catalog.Load(r.ctx, r.store, r.name)
	r.must(err)
	return root
}

// largestSegment returns the key of the one with the most sources.
func (r *fixture) largestSegment() string {
	return slices.MaxFunc(r.newestRoot().Segments, func(a, b catalog.Segment) int { return int(a.Sources - b.Sources) }).ID.Key(r.name)
}

// spoil replaces a stored object by what change makes of it, where nil is no object.
func (r *fixture) spoil(key string, change func([]byte) []byte) {
	r.t.Helper()
	data := change([]byte(r.objects(key)[key]))
	r.must(r.store.Delete(r.ctx, key))
	if data != nil {
		r.must(r.store.Create(r.ctx, key, func(w io.Writer) error {
			_, err := w.Write(data)
			return err
		}))
	}
}

// spoilCold is spoil while no engine runs, and with no cache left.
func (r *fixture) spoilCold(key string, change func([]byte) []byte) {
	r.t.Helper()
	r.must(r.engine.Close())
	r.spoil(key, change)
	r.restartCold()
}

// flipping flips bits of the byte that lies at some share of an object.
func flipping(share float64, bits byte) func([]byte) []byte {
	return func(data []byte) []byte {
		data[int(share*float64(len(data)))] ^= bits
		return data
	}
}

func removing([]byte) []byte { return nil }

// repaired also checks that the report was foretold, and that the scope is sound afterwards.
func (r *fixture) repaired() RepairReport {
	r.t.Helper()
	foretold, err := r.Repair(r.ctx, Repair{})
	r.must(err)
	report, err := r.Repair(r.ctx, Repair{Confirm: true})
	r.must(err)
	r.equal(report, foretold)
	checked, err := r.Check(r.ctx, Check{})
	r.must(err)
	r.equal(checked.Damage, []Damage{})
	return report
}

// bulky returns sources that fill several checked blocks with text, and with vectors if they have any.
func bulky(random *rand.Rand, n, dimensions int) []Op {
	upserts := make([]Upsert, n)
	for i := range upserts {
		chunk := Chunk{Text: someWords(random, 12)}
		for range 30 {
			chunk.Text += fmt.Sprintf(" w%x", random.Uint32())
		}
		upserts[i] = Upsert{Source: fmt.Sprintf("bulky%04d", i), Revision: "r1", Title: someWords(random, 2), Fields: Fields{"n": i, "pad": chunk.Text}}
		if dimensions > 0 {
			upserts[i].Space, chunk.Hash = &Space{Model: "m", Dimensions: dimensions}, fmt.Sprintf("%064x", i+1)
			for range dimensions {
				chunk.Vector = append(chunk.Vector, random.Float32()-0.5)
			}
		}
		upserts[i].Sections = []Section{{ID: "s", Chunks: []Chunk{chunk}}}
	}
	return puts(upserts...)
}

// contents returns a ref's sources, without the count that each has of the others.
func (r *fixture) contents() map[string]Upsert {
	all := r.export()
	for id, u := range all {
		u.Origin = nil
		all[id] = u
	}
	return all
}

func TestARepairLeavesEachRefWhatItHadLessWhatIsReportedLost(t *testing.T) {
	const seeds = 4
	for seed := range uint64(seeds) {
		if testing.Short() && seed > 0 {
			break
		}
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			withClock(t, func(r *fixture) {
				random := rand.New(rand.NewPCG(seed, 17))
				ops := bulky(random, 800, 48*int(seed%2))
				r.commit(Batch{Ops: ops})
				removeSome := func(from *fixture) {
					var batch Batch
					for _, i := range random.Perm(len(ops))[:40] {
						batch.Ops = append(batch.Ops, Op{Delete: &Delete{Source: ops[i].Upsert.Source}})
					}
					from.commit(batch)
				}
				removeSome(r)
				r.forkRef("tag", Tag, "")
				removeSome(r.forkRef("branch", Branch, ""))
				removeSome(r)
				model := map[string]map[string]Upsert{}
				for _, ref := range []string{MainRef, "tag", "branch"} {
					model[ref] = r.atRef(ref).contents()
				}
				for _, bits := range []byte{1 << random.IntN(8), 3 << random.IntN(7)} {
					damaged := r.largestSegment()
					versions := r.versions()
					r.spoilCold(damaged, flipping((float64(seed)+random.Float64())/seeds, bits))
					report := r.repaired()
					r.equal(report.DroppedSegments, 1)
					r.equal(r.objects(damaged), map[string]string{})
					lost := r.compareWithModel(model)
					r.equal(report.LostSources, len(lost))
					for _, id := range report.Sources {
						r.equal(lost[id], true)
					}
					r.equal(r.versions(), slices.DeleteFunc(versions, func(c Change) bool { return lost[c.Source] }))
					if bits&(bits-1) == 0 {
						r.equal(report.LostSources, 0)
					}
					r.t.Logf("bits %08b lost %d, of which %d are named", bits, len(lost), len(report.Sources))
				}
				r.backUp(fakestore.New())
			})
		})
	}
}

func (r *fixture) versions() []Change {
	page, err := r.Changes(r.ctx, ChangesQuery{Limit: 1000})
	r.must(err)
	return page.Sources
}

// compareWithModel takes out of the model what the refs have lost, and returns that. A source
// must be lost in every ref or in none, and the rest must be stored and ranked as before.
func (r *fixture) compareWithModel(model map[string]map[string]Upsert) map[string]bool {
	lost, now := map[string]bool{}, map[string]map[string]Upsert{}
	for ref, sources := range model {
		now[ref] = r.atRef(ref).contents()
		for id := range sources {
			if _, kept := now[ref][id]; !kept {
				lost[id] = true
			}
		}
	}
	for ref, sources := range model {
		maps.DeleteFunc(sources, func(id string, _ Upsert) bool { return lost[id] })
		r.equal(now[ref], sources)
		want, hits := naiveBM25F(sources, "kernel zebra"), r.atRef(ref).search(Query{Q: "kernel zebra", Mode: Lexical, Limit: 1000, Include: []Include{IncludeScores}})
		r.equal(len(hits), len(want))
		for _, hit := range hits {
			r.near(hit.Source, *hit.Scores.Lexical, want[[2]string{hit.Source, hit.Section}])
		}
	}
	return lost
}

func TestARepairNamesTheSourcesOfADamagedBlockAndErasesTheFile(t *testing.T) {
	withClock(t, func(r *fixture) {
		r.commit(Batch{Ops: bulky(rand.New(rand.NewPCG(1, 1)), 1500, 0)})
		r.remove("bulky0000")
		r.remove("bulky1499")
		before := r.status().Version
		r.spoilCold(r.largestSegment(), flipping(0, 3))
		advanceClock(time.Hour)
		r.equal(r.holds("bulky1499"), true)
		_, err := r.Repair(r.ctx, Repair{})
		r.must(err)
		r.equal(r.newestRoot().Version, before)

		report := r.repaired()
		r.equal(report.Sources[0], "bulky0001")
		r.equal(report.LostSources, len(report.Sources))
		r.equal(report.LostSources < 500, true)
		r.equal(r.status().Sources, 1498-report.LostSources)
		r.equal(r.status().Version, before+1)
		r.equal(r.status().Erasure.Pending, false)
		for _, id := range []string{"bulky0000", "bulky0001", "bulky1499"} {
			r.equal(r.holds(id), false)
		}
		commits, err := r.Timeline(r.ctx)
		r.must(err)
		r.equal(commits[0].Deletes, report.LostSources)
	})
}

func TestARepairShedsASegmentOfWhichNothingVerifies(t *testing.T) {
	for name, change := range map[string]func([]byte) []byte{
		"missing": removing, "empty": func(data []byte) []byte { return data[:0] },
		"truncated": func(data []byte) []byte { return data[:len(data)-1] }, "zeros": func(data []byte) []byte { return make([]byte, len(data)) },
	} {
		t.Run(name, func(t *testing.T) {
			withClock(t, func(r *fixture) {
				r.commit(Batch{Ops: notes(5)})
				r.put(note("other", "r1"))
				r.remove("n0001")
				r.spoilCold(r.largestSegment(), change)
				r.equal(strings.Contains(r.refuse(note("new", "r1"), ErrCorrupt).Message, "searchd repair"), true)
				r.equal(r.repaired(), RepairReport{DroppedSegments: 1, LostSources: 4, Sources: []string{}})
				r.put(note("new", "r1"))
				r.equal(r.revisions(), map[string]string{"other": "r1", "new": "r1"})
			})
		})
	}
}

func TestARepairOfASoundScopeCommitsNothing(t *testing.T) {
	withClock(t, func(r *fixture) {
		r.equal(r.repaired(), RepairReport{Sources: []string{}})
		r.equal(r.newestRoot().Number, uint64(0))
		r.put(note("a", "r1"))
		r.equal(r.repaired(), RepairReport{Sources: []string{}})
		r.equal(r.newestRoot().Number, uint64(1))
	})
}

func TestARepairLosesNothingWhileASoundCopyIsLeft(t *testing.T) {
	t.Run("mapped", func(t *testing.T) {
		withClock(t, func(r *fixture) {
			r.commit(Batch{Ops: notes(5)})
			r.spoil(r.largestSegment(), removing)
			r.equal(r.repaired(), RepairReport{DroppedSegments: 1, Sources: []string{}})
			r.restartCold()
			r.equal(len(r.revisions()), 5)
		})
	})
	withRemoteStore(t, func(r *fixture, _ *fakestore.Store) {
		r.commit(Batch{Ops: notes(5)})
		r.must(os.WriteFile(r.copyPaths()[0], []byte("damaged"), 0o600))
		r.equal(r.repaired(), RepairReport{Sources: []string{}})
		r.equal(len(r.revisions()), 5)

		r.spoil(r.largestSegment(), removing)
		r.restart()
		r.equal(r.repaired(), RepairReport{DroppedSegments: 1, Sources: []string{}})
		r.restartCold()
		r.equal(len(r.revisions()), 5)
	})
}

// deleteEveryOther gives main a record of deletes in an object of its own, and returns its key.
func (r *fixture) deleteEveryOther(sources int) string {
	var batch Batch
	for i := 0; i < sources; i += 2 {
		batch.Ops = append(batch.Ops, Op{Delete: &Delete{Source: fmt.Sprintf("n%04d", i)}})
	}
	r.commit(batch)
	return r.newestRoot().Ref(MainRef).Uses[0].Dead.Object.Key(r.name)
}

// recoverable has the kinds of damage after which a root or a blob can still be known.
var recoverable = map[string]func(r *fixture, key string){
	"one bit":                func(r *fixture, key string) { r.spoilCold(key, flipping(0.5, 4)) },
	"one bit of its sum":     func(r *fixture, key string) { r.spoilCold(key, flipping(0.99999, 4)) },
	"more, after it is read": func(r *fixture, key string) { r.spoil(key, flipping(0.5, 3)) },
}

func TestARecordOfDeletesThatCanBeRecoveredCostsNothing(t *testing.T) {
	for name, spoil := range recoverable {
		t.Run(name, func(t *testing.T) {
			withClock(t, func(r *fixture) {
				r.commit(Batch{Ops: notes(2400)})
				r.forkRef("tag", Tag, "")
				deletes := r.deleteEveryOther(2400)
				want := r.revisions()
				spoil(r, deletes)
				r.equal(r.repaired(), RepairReport{DroppedSegments: 1, Sources: []string{}})
				r.restartCold()
				r.equal(r.revisions(), want)
				r.equal(r.atRef("tag").status().Sources, 2400)
			})
		})
	}
}

func TestARefWhoseDeletesAreLostGetsNoneOfThemBack(t *testing.T) {
	withClock(t, func(r *fixture) {
		r.commit(Batch{Ops: notes(2400)})
		r.forkRef("tag", Tag, "")
		r.spoilCold(r.deleteEveryOther(2400), flipping(0.5, 3))
		r.equal(r.repaired(), RepairReport{DroppedSegments: 1, LostSources: 2400, Sources: []string{}})
		r.equal(len(r.revisions()), 0)
		r.equal(len(r.atRef("tag").revisions()), 2400)
		r.equal(r.status().Erasure.HeldBy, []string{"tag"})
	})
}

func TestABatchWhoseReceiptWasShedIsNotAppliedTwice(t *testing.T) {
	withClock(t, func(r *fixture) {
		r.put(note("gone", "r1"))
		r.commit(batchWithLargeReceipt())
		r.put(note("gone", "r2"))
		r.spoilCold(r.newestRoot().Ref(MainRef).Streams[0].Receipts[0].Outcomes.Object.Key(r.name), flipping(0.5, 1))
		r.equal(r.repaired(), RepairReport{Sources: []string{}})
		_ = r.refused(errorOf(r.Batch(r.ctx, batchWithLargeReceipt())), ErrInvalid)
		r.equal(r.revisions(), map[string]string{"gone": "r2"})
		r.backUp(fakestore.New())
	})
}

// rootKeys has the newest first.
func (r *fixture) rootKeys() []string { return slices.Sorted(maps.Keys(r.objects("roots/"))) }

func TestARepairShedsADamagedOldRoot(t *testing.T) {
	withClock(t, func(r *fixture) {
		r.putInSeparateSegments(2)
		r.spoilCold(r.rootKeys()[1], flipping(0.5, 3))
		r.equal(r.repaired(), RepairReport{Sources: []string{}})
	})
}

func TestANewestRootThatCanBeRecoveredCostsNothing(t *testing.T) {
	for name, spoil := range recoverable {
		t.Run(name, func(t *testing.T) {
			withClock(t, func(r *fixture) {
				r.commit(Batch{Ops: notes(3)})
				r.put(note("lost", "r1"))
				missing := r.newestRoot().Segments[1].ID.Key(r.name)
				r.remove("n0001")
				r.spoilCold(missing, removing)
				_, _ = r.Refs(r.ctx) // It reads the root, whatever it makes of the segments.
				spoil(r, r.rootKeys()[0])
				stored := r.objects("")
				_, err := r.Repair(r.ctx, Repair{})
				r.must(err)
				r.equal(r.objects(""), stored)

				r.equal(r.repaired(), RepairReport{DroppedSegments: 1, LostSources: 1, Sources: []string{}})
				r.equal(r.holds("n0001"), false)
				r.restartCold()
				r.equal(r.revisions(), map[string]string{"n0000": "r1", "n0002": "r1"})
			})
		})
	}
}

func TestARepairRefusesANewestRootThatIsLost(t *testing.T) {
	withClock(t, func(r *fixture) {
		r.putInSeparateSegments(2)
		r.spoilCold(r.rootKeys()[0], flipping(0.5, 3))
		stored := r.objects("")
		refusal := r.refused(errorOf(r.Repair(r.ctx, Repair{Confirm: true})), ErrCorrupt)
		r.equal(strings.Contains(refusal.Message, "newest root"), true)
		r.equal(r.objects(""), stored)
	})
}

func TestARepairThatRunsOutOfRoomGivesBackWhatItTook(t *testing.T) {
	withRemoteStore(t, func(r *fixture, store *fakestore.Store) {
		r.commit(Batch{Ops: bulky(rand.New(rand.NewPCG(3, 3)), 1000, 0)})
		r.options.WriteMemory = 1 << 20
		r.spoilCold(r.largestSegment(), flipping(0.9, 1))
		stored := r.objects("")
		var uploads atomic.Int64
		store.Intercept(func(call fakestore.Call, effect func() error) error {
			if call.Op == "create" && uploads.Add(1) > 1 {
				return storage.ErrFull
			}
			return effect()
		})
		_ = r.refused(errorOf(r.Repair(r.ctx, Repair{Confirm: true})), ErrFull)
		r.equal(uploads.Load(), int64(2))
		r.equal(r.objects(""), stored)
	})
}

func TestARepairStopsAtAFileThatTheSystemRefusesToOpen(t *testing.T) {
	r := newFixture(t, tempStore(t), Options{})
	r.put(note("a", "r1"))
	path := r.store.(*dir.Store).Path(r.largestSegment())
	r.must(errors.Join(r.engine.Close(), os.Remove(path), os.Symlink(path, path))) // A loop stops even the superuser.
	r.start()
	refusal := r.refused(errorOf(r.Repair(r.ctx, Repair{Confirm: true})), ErrStorage)
	r.equal(strings.Contains(refusal.Message, "make it readable"), true)
	r.must(os.Remove(path))
	r.equal(r.repaired().LostSources, 1)
}

func TestKeyedTermsAreKeptThroughARepair(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newKeyFixture(t, tempStore(t), "a")
		ops := bulky(rand.New(rand.NewPCG(2, 2)), 1500, 0)
		r.commit(Batch{Ops: ops})
		last := Query{Q: ops[1499].Upsert.Sections[0].Chunks[0].Text, Limit: 1}
		r.spoilCold(r.largestSegment(), flipping(0.9, 1))
		r.equal(r.repaired().LostSources, 0)
		r.equal(r.found(last), "bulky1499#s")

		r.spoilCold(r.largestSegment(), flipping(0, 3))
		report := r.repaired()
		r.equal(report.Sources[0], "bulky0000")
		r.equal(r.found(last), "bulky1499#s")

		left := len(r.revisions())
		r.equal(left, 1500-report.LostSources)
		r.spoilCold(r.largestSegment(), flipping(0.9, 3))
		r.equal(len(r.repaired().Sources), left)
	})
}

func TestARefThatLosesSourcesIsMarkedIncomplete(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newKeyFixture(t, tempStore(t), "a")
		r.commit(movingMark(0, 7, notes(3)...))
		r.spoilCold(r.largestSegment(), flipping(0.1, 1))
		r.repaired()
		r.equal(r.marks().Main, markAt(7))

		r.spoilCold(r.largestSegment(), removing)
		r.useKey("b")
		r.equal(IsOtherKey(errorOf(r.Repair(r.ctx, Repair{Confirm: true}))), true)
		r.useKey("a")
		r.repaired()
		r.equal(r.marks().Main, Mark{Position: 7, State: MarkIncomplete + markAt(7).State})
	})
}

func TestABranchThatLosesWhatMainKeepsIsNotPromotedUnasked(t *testing.T) {
	withClock(t, func(r *fixture) {
		r.put(note("n0000", "r0"))
		r.forkRef("branch", Branch, "").commit(Batch{Ops: notes(5)})
		r.spoilCold(r.largestSegment(), removing)
		r.equal(r.repaired().LostSources, 5)
		_ = r.refused(errorOf(r.Promote(r.ctx, Promote{From: "branch"})), ErrConflict)
	})
}

func TestAReindexGoesOnAfterARepair(t *testing.T) {
	withMemos(t, "two", func(r *fixture, _ *twoEmbedders) {
		r.put(memo(1000, "first"))
		r.reindex(Reindex{Embedder: "three"})
		advanceClock(2500 * time.Millisecond)
		r.equal(r.status().Reindex.State, ReindexRunning)
		r.spoilCold(r.largestSegment(), removing)
		r.equal(r.repaired().LostSources, 1000)
		advanceClock(time.Hour)
		r.equal(r.status().Space.Dimensions, 3)
		r.equal(r.revisions(), map[string]string{"m1000": "first"})
	})
}

func TestWhatIsDeletedDuringARepairStaysDeleted(t *testing.T) {
	withRemoteStore(t, func(r *fixture, store *fakestore.Store) {
		r.commit(Batch{Ops: notes(5)})
		r.spoil(r.largestSegment(), flipping(0.1, 3)) // The cache's copy lets writes go on.
		resume, done := stallNextUpload(store), make(chan error)
		go func() { done <- errorOf(r.Repair(r.ctx, Repair{Confirm: true})) }()
		synctest.Wait()
		r.remove("n0001")
		r.put(note("n0002", "r2"))
		resume()
		r.must(<-done)
		advanceClock(DefaultSettings().EraseWithin)
		r.equal(r.revisions(), map[string]string{"n0000": "r1", "n0002": "r2", "n0003": "r1", "n0004": "r1"})
		r.equal(r.holds("n0001"), false)
	})
}

func TestARepairThatDiesAtAnyRequestLeavesTheOldStateOrTheNew(t *testing.T) {
	for allowed, finished := int64(0), false; !finished; allowed++ {
		withRemoteStore(t, func(r *fixture, store *fakestore.Store) {
			r.commit(Batch{Ops: notes(5)})
			salvageable := r.largestSegment()
			r.commit(Batch{Ops: puts(note("lost", strings.Repeat("r", 100)))})
			r.spoil(r.newestRoot().Segments[1].ID.Key(r.name), removing)
			r.spoilCold(salvageable, flipping(0.1, 1))
			var changes atomic.Int64
			store.Intercept(func(call fakestore.Call, effect func() error) error {
				if call.Op != "get" && call.Op != "list" && changes.Add(1) > allowed {
					return errOutage
				}
				return effect()
			})
			_, _ = r.Repair(r.ctx, Repair{Confirm: true}) // Whatever it answers, the stored state must be whole.
			finished = changes.Load() <= allowed
			r.must(r.engine.Close())
			store.Intercept(nil)
			r.restartCold()

			want := RepairReport{Sources: []string{}}
			if r.newestRoot().Version == 2 {
				want.DroppedSegments, want.LostSources = 2, 1
				r.equal(r.repaired(), want)
			}
			advanceClock(DefaultSettings().EraseWithin)
			r.equal(len(r.revisions()), 5)
			r.equal(len(r.objects("data/")), 1)
		})
		finished = finished || t.Failed()
	}
}

func TestARepairStaysWithinWriteMemory(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newFixture(t, tempStore(t), Options{})
		r.commit(Batch{Ops: bulky(rand.New(rand.NewPCG(3, 3)), 1000, 0)})
		r.forkRef("tag", Tag, "")
		r.remove("bulky0999")
		model := map[string]map[string]Upsert{MainRef: r.contents(), "tag": r.atRef("tag").contents()}
		r.options.WriteMemory = 1 << 20
		r.spoilCold(r.largestSegment(), flipping(0.9, 1))
		r.equal(r.repaired().LostSources, 0)
		r.equal(r.status().Segments > 1, true)
		r.equal(r.compareWithModel(model), map[string]bool{})
	})
}
