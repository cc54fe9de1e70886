package core

import (
	"context"
	"fmt"
	"maps"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"searchd/core/internal/catalog"
	"searchd/core/internal/fakestore"
	"searchd/core/internal/writer"
)

func (r *fixture) promoted(p Promote) PromoteResult {
	r.t.Helper()
	result, err := r.Promote(r.ctx, p)
	r.must(err)
	return result
}

// changedSince follows the cursor in small pages, and returns the next poll's After.
func (r *fixture) changedSince(after uint64) (changes []Change, version uint64) {
	r.t.Helper()
	for q := (ChangesQuery{After: after, Limit: 2}); ; {
		page, err := r.Changes(r.ctx, q)
		r.must(err)
		changes = append(changes, page.Sources...)
		if page.Next == nil {
			return changes, page.Version
		}
		q.Cursor = *page.Next
	}
}

func TestPromoteGivesMainTheContentAndLeavesItsReceipts(t *testing.T) {
	onBothStores(t, func(t *testing.T, r *fixture) {
		request := Batch{Ops: puts(note("a", "r1"), note("b", "r1"), note("same", "r1")), Stream: "s", Sequence: new(uint64(1))}
		r.commit(request)
		exp := r.newRef("exp", Branch, "")
		r.equal(r.promoted(Promote{From: "exp"}), PromoteResult{Version: 1})
		own := Batch{Ops: puts(note("a", "r2")), Stream: "t", Sequence: new(uint64(1))}
		exp.commit(own)
		exp.remove("b")
		p := Promote{From: "exp", IfVersion: new(uint64(1))}
		r.equal([]PromoteResult{r.promoted(p), r.promoted(p)}, []PromoteResult{{true, 4}, {false, 4}})

		r.restart()
		r.equal([]Outcome{r.commit(request).Outcome, r.commit(own).Outcome}, []Outcome{Reconciled, NoChange})
		r.equal(r.revisions(), map[string]string{"a": "r2", "same": "r1"})
		changes, version := r.changedSince(1)
		r.equal([]any{len(changes), changes[0].Source, version}, []any{1, "a", uint64(4)})

		r.on("exp").put(note("c", "r1"))
		r.equal([]any{r.status().Sources, r.promoted(Promote{From: "exp"})}, []any{2, PromoteResult{true, 6}})
		timeline := func(ref string) (lines []string) {
			commits, err := r.At(ref).Timeline(r.ctx)
			r.must(err)
			for _, c := range commits {
				lines = append(lines, fmt.Sprint(c.Version, c.Upserts, c.Deletes, c.Promoted))
			}
			return lines
		}
		r.equal(timeline("main"), []string{"6 0 0 true", "4 0 0 true", "1 3 0 false"})
		r.equal(timeline("exp"), []string{"5 1 0 false", "3 0 1 false", "2 1 0 false"})
	})
}

func TestPromoteDiscardsAWriteOnlyWhenToldTo(t *testing.T) {
	withRemoteStore(t, func(r *fixture, _ *fakestore.Store) {
		r.put(note("a", "r1"))
		r.newRef("exp", Branch, "").put(note("b", "r1"))
		r.put(note("main-alone", "r1"))
		r.newRef("child", Branch, "exp")
		r.restart()
		for _, refusal := range []struct {
			Promote
			code Code
		}{
			{Promote{From: "exp"}, ErrConflict}, {Promote{From: "child"}, ErrConflict},
			{Promote{From: "exp", IfVersion: new(uint64(2))}, ErrConflict}, {Promote{From: "exp", IfVersion: new(uint64(4))}, ErrConflict},
			{Promote{From: "none"}, ErrNotFound}, {Promote{From: "main"}, ErrInvalid}, {Promote{}, ErrInvalid},
		} {
			_, err := r.Promote(r.ctx, refusal.Promote)
			r.refused(err, refusal.code)
		}
		r.equal(r.promoted(Promote{From: "exp", IfVersion: new(uint64(3))}), PromoteResult{true, 4})
		r.equal([]any{r.revisions(), r.status().Erasure.Pending}, []any{map[string]string{"a": "r1", "b": "r1"}, true})
		advanceClock(DefaultSettings().EraseWithin)
		r.equal([]bool{r.holds("main-alone"), r.status().Erasure.Pending}, []bool{false, false})
	})
}

func TestUpkeepAndOtherBranchesDoNotStandInAPromotionsWay(t *testing.T) {
	r := newFixture(t, tempStore(t), Options{})
	r.put(note("a", "r1"))
	r.put(note("b", "r1"))
	r.newRef("exp", Branch, "").put(note("c", "r1"))
	r.newRef("rival", Branch, "").put(note("d", "r1"))
	r.put(note("a", "r1"))
	r.must(r.Compact(r.ctx))
	r.equal(r.promoted(Promote{From: "exp"}).Promoted, true)
	_, err := r.Promote(r.ctx, Promote{From: "rival"})
	r.refused(err, ErrConflict)
}

func TestWritePreparedForMainsOldPinsIsNotCommittedUnderTheNew(t *testing.T) {
	withRemoteStore(t, func(r *fixture, store *fakestore.Store) {
		r.put(note("a", "r1"))
		r.must(r.handle().Edit(r.ctx, writer.Edit{Apply: func(_ context.Context, d *writer.Draft) error {
			pins := d.Main().Pins
			pins.Space = &catalog.Space{Model: "m", Dimensions: 3}
			d.ForkEmpty("vectors", pins)
			return nil
		}}))
		r.on("vectors").put(withVector("v", "r1", 'a', Vector{1, 0, 0}))
		words := note("late", "r1")
		words.WordsOnly = true
		r.on("vectors").refuse(words, ErrSpaceChanged)
		var late error
		r.inOneCommit(store,
			func() { r.promoted(Promote{From: "vectors", IfVersion: new(uint64(3))}) },
			func() { _, late = r.Upsert(r.ctx, words) })
		r.refused(late, ErrSpaceChanged)
		r.equal([]any{r.revisions(), r.status().Space.Model}, []any{map[string]string{"v": "r1"}, "m"})
	})
}

func TestWriteThatAPromotionOvertakesIsAnalysedInTheNewLanguage(t *testing.T) {
	withRemoteStore(t, func(r *fixture, store *fakestore.Store) {
		r.put(note("a", "r1"))
		r.must(r.handle().Edit(r.ctx, writer.Edit{Apply: func(_ context.Context, d *writer.Draft) error {
			pins := d.Main().Pins
			pins.Language = "german"
			d.ForkEmpty("german", pins)
			return nil
		}}))
		r.inOneCommit(store,
			func() { r.promoted(Promote{From: "german", IfVersion: new(uint64(2))}) },
			func() { r.put(note("Zeitungen", "r1")) })
		answer, err := r.Search(r.ctx, Query{Q: "Zeitung"})
		r.equal([]any{len(answer.Results), err}, []any{1, nil})
	})
}

func TestFollowerOfChangesMissesNothingAcrossPromotions(t *testing.T) {
	for seed := range uint64(4) {
		withRemoteStore(t, func(r *fixture, _ *fakestore.Store) {
			random := rand.New(rand.NewPCG(seed, 8))
			r.put(note("s0", "r"))
			model, behind := map[string]map[string]string{"main": {"s0": "r"}}, map[string]bool{}
			pick := func() string { return []string{"main", "x", "y", "z"}[random.IntN(4)] }
			mainChanged := func() {
				for name := range model {
					behind[name] = name != "main"
				}
			}
			seen, after := map[string]string{}, uint64(0)
			for step := range 150 {
				ref, source := pick(), fmt.Sprint("s", random.IntN(6))
				switch action := random.IntN(10); {
				case model[ref] == nil:
					if from := pick(); model[from] != nil {
						r.newRef(ref, Branch, from)
						model[ref], behind[ref] = maps.Clone(model[from]), behind[from]
					}
				case action < 6 || ref == "main":
					changed := true
					if action%3 == 0 {
						changed = r.on(ref).remove(source)
						delete(model[ref], source)
					} else {
						model[ref][source] = r.on(ref).put(note(source, fmt.Sprint(step))).Revision
					}
					if changed && ref == "main" {
						mainChanged()
					}
				case action == 6:
					r.mustDeleteRef(ref)
					delete(model, ref)
				default:
					result, err := r.Promote(r.ctx, Promote{From: ref})
					r.equal(err != nil, behind[ref])
					if err != nil {
						result = r.promoted(Promote{From: ref, IfVersion: &after})
					}
					if result.Promoted {
						mainChanged()
						model["main"], behind[ref] = maps.Clone(model[ref]), false
					}
				}
				advanceClock(time.Duration(random.IntN(3)) * time.Second)

				changes, version := r.changedSince(after)
				for i, c := range changes {
					ordered := i == 0 || c.Version > changes[i-1].Version || c.Version == changes[i-1].Version && strings.Compare(c.Source, changes[i-1].Source) > 0
					r.equal(ordered && c.Version > after && c.Version <= version, true)
					seen[c.Source] = c.Revision
				}
				maps.DeleteFunc(seen, func(source, _ string) bool { return model["main"][source] == "" })
				r.equal([]any{seen, version >= after}, []any{model["main"], true})
				after = version
				for name, want := range model {
					r.equal(r.on(name).revisions(), want)
				}
			}
		})
	}
}
