package core

import (
	"fmt"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"searchd/core/internal/fakestore"
)

// forkRef makes a ref, and returns a fixture at it.
func (r *fixture) forkRef(name string, kind RefKind, from string) *fixture {
	r.t.Helper()
	_, err := r.CreateRef(r.ctx, name, NewRef{Kind: kind, From: from})
	r.must(err)
	return r.atRef(name)
}

func (r *fixture) atRef(name string) *fixture {
	other := *r
	other.Scope = r.At(name)
	return &other
}

func (r *fixture) deleteRef(name string) {
	r.t.Helper()
	_, err := r.DeleteRef(r.ctx, name)
	r.must(err)
}

func (r *fixture) removeEverywhere(d Delete) DeleteResult {
	r.t.Helper()
	d.Everywhere = true
	result, err := r.Delete(r.ctx, d)
	r.must(err)
	return result
}

func TestRefHoldsRemovedBytesUntilItGoes(t *testing.T) {
	for name, neighbours := range map[string]int{"alone in its segment": 0, "among others": 3} {
		t.Run(name, func(t *testing.T) {
			withClock(t, func(r *fixture) {
				r.commit(Batch{Ops: append(notes(neighbours), puts(note("secret", "r1"))...)})
				tag := r.forkRef("v1", Tag, "")
				r.forkRef("exp", Branch, "").remove("secret")
				r.equal([]any{r.status().Erasure.HeldBy, r.atRef("exp").status().Erasure.HeldBy}, []any{[]string{}, []string{"main", "v1"}})
				r.remove("secret")
				r.equal(r.engine.Busy(), false)
				r.must(r.Compact(r.ctx))
				advanceClock(time.Hour)
				r.equal(tag.revisions()["secret"], "r1")
				r.restart()
				r.equal([]any{r.status().Erasure, r.holds("secret")}, []any{Erasure{HeldBy: []string{"v1"}}, true})

				r.deleteRef("v1")
				erasure := r.status().Erasure
				r.equal([]any{erasure.Pending, erasure.HeldBy, r.engine.Busy()}, []any{true, []string{}, true})
				advanceClock(3 * time.Minute)
				r.equal([]any{r.holds("secret"), r.engine.Busy(), len(r.revisions())}, []any{false, false, neighbours})
			})
		})
	}
}

func TestRewriteKeepsWhatEachRefHasAndHolds(t *testing.T) {
	withClock(t, func(r *fixture) {
		r.commit(Batch{Ops: notes(4)})
		exp := r.forkRef("exp", Branch, "")
		r.remove("n0000")
		exp.remove("n0000")
		r.remove("n0001")
		exp.remove("n0003")
		advanceClock(3 * time.Minute)
		r.equal([]any{r.holds("n0000"), r.engine.Busy(), r.status().Erasure.HeldBy}, []any{false, false, []string{"exp"}})
		r.equal(r.revisions(), map[string]string{"n0002": "r1", "n0003": "r1"})
		r.equal(exp.revisions(), map[string]string{"n0001": "r1", "n0002": "r1"})
	})
}

func TestDeletedBranchTakesItsOwnWritesAlong(t *testing.T) {
	withClock(t, func(r *fixture) {
		r.put(note("kept", "r1"))
		r.forkRef("exp", Branch, "").put(note("secret", "r1"))
		r.deleteRef("exp")
		r.equal(r.engine.Busy(), true)
		advanceClock(3 * time.Minute)
		r.equal([]any{r.holds("secret"), r.engine.Busy(), len(r.objects("data/"))}, []any{false, false, 1})
	})
}

func TestEverywhereTakesEveryRevisionFromEveryRefInOneCommit(t *testing.T) {
	withClock(t, func(r *fixture) {
		r.commit(Batch{Ops: puts(note("secret", "r1"), note("kept", "r1"))})
		r.forkRef("v1", Tag, "")
		r.put(note("secret", "r2"))
		r.forkRef("v2", Tag, "")
		r.forkRef("exp", Branch, "").put(note("secret", "r3"))
		r.remove("secret")
		before := r.status().Version

		r.equal(r.removeEverywhere(Delete{Source: "secret"}), DeleteResult{Source: "secret", Deleted: true})
		r.equal(r.removeEverywhere(Delete{Source: "secret"}).Deleted, false)
		r.restart()
		for _, name := range []string{"v1", "v2", "exp"} {
			at := r.atRef(name)
			r.equal([]any{at.revisions(), at.status().Version}, []any{map[string]string{"kept": "r1"}, before + 1})
		}
		advanceClock(3 * time.Minute)
		r.equal([]any{r.holds("secret"), r.engine.Busy(), r.status().Erasure}, []any{false, false, Erasure{HeldBy: []string{}}})
	})
}

func TestEverywhereTakesTheSourcesThatPassAFilterInAnyRef(t *testing.T) {
	withClock(t, func(r *fixture) {
		owned := func(source string) Upsert {
			u := note(source, "owned")
			u.Fields = Fields{"owner": "ada"}
			return u
		}
		r.commit(Batch{Ops: puts(owned("secret-1"), note("secret-2", "r1"), note("kept", "r1"))})
		tag := r.forkRef("v1", Tag, "")
		r.commit(Batch{Ops: puts(note("secret-1", "r2"), owned("secret-2"))})
		r.equal(r.removeEverywhere(Delete{Filter: Filter{"owner": "ada"}}), DeleteResult{Deleted: true, Count: new(2)})
		advanceClock(3 * time.Minute)
		want := map[string]string{"kept": "r1"}
		r.equal([]any{r.revisions(), tag.revisions(), r.holds("secret-")}, []any{want, want, false})
	})
}

func TestEverywhereIsRefusedWhereItHasNoClearMeaning(t *testing.T) {
	withClock(t, func(r *fixture) {
		r.equal(r.removeEverywhere(Delete{Source: "a"}).Deleted, false)
		r.equal(r.status().Exists, false)
		r.put(note("a", "r1"))
		tag := r.forkRef("v1", Tag, "")
		_, err := r.Delete(r.ctx, Delete{Source: "a", Replaces: new("r0"), Everywhere: true})
		r.refused(err, ErrConflict)
		_, err = r.Delete(r.ctx, Delete{Filter: Filter{}, Everywhere: true})
		r.refused(err, ErrInvalid)
		_, err = r.Batch(r.ctx, Batch{Ops: []Op{{Delete: &Delete{Source: "a", Everywhere: true}}}})
		r.refused(err, ErrInvalid)
		_, err = r.At("absent").Delete(r.ctx, Delete{Source: "a", Everywhere: true})
		r.refused(err, ErrNotFound)
		r.equal([]any{len(r.revisions()), len(tag.revisions())}, []any{1, 1})
	})
}

func TestEverywhereDoesNotStandInTheWayOfAPromote(t *testing.T) {
	withClock(t, func(r *fixture) {
		r.commit(Batch{Ops: notes(2)})
		r.forkRef("exp", Branch, "").put(note("new", "r1"))
		r.removeEverywhere(Delete{Source: "n0000"})
		_, err := r.Promote(r.ctx, Promote{From: "exp"})
		r.must(err)
		r.equal(r.revisions(), map[string]string{"n0001": "r1", "new": "r1"})
	})
}

func TestPromoteOwesTheErasureOfWhatMainAloneHad(t *testing.T) {
	withClock(t, func(r *fixture) {
		r.put(note("kept", "r1"))
		r.forkRef("exp", Branch, "")
		r.put(note("secret-held", "r1"))
		r.forkRef("v1", Tag, "")
		r.put(note("secret-own", "r1"))
		_, err := r.Promote(r.ctx, Promote{From: "exp", IfVersion: new(r.status().Version)})
		r.must(err)
		r.equal(r.engine.Busy(), true)
		advanceClock(3 * time.Minute)
		r.equal([]any{r.holds("secret-own"), r.holds("secret-held"), r.status().Erasure.HeldBy}, []any{false, true, []string{"v1"}})
	})
}

func TestRefsMadeAndDeletedDuringARewriteComeOutRight(t *testing.T) {
	withRemoteStore(t, func(r *fixture, store *fakestore.Store) {
		r.commit(Batch{Ops: notes(4)})
		r.put(note("whole", "r1"))
		r.remove("n0000")
		r.forkRef("old", Tag, "")
		r.remove("n0001")
		resume := stallNextUpload(store)
		var compaction sync.WaitGroup
		compaction.Go(func() { _ = r.Compact(r.ctx) })
		synctest.Wait()
		r.deleteRef("old")
		tag := r.forkRef("new", Tag, "")
		r.remove("whole")
		r.remove("n0002")
		resume()
		compaction.Wait()
		advanceClock(3 * time.Minute)
		r.equal(tag.revisions(), map[string]string{"n0002": "r1", "n0003": "r1", "whole": "r1"})
		r.equal([]any{r.revisions(), r.status().Erasure.HeldBy}, []any{map[string]string{"n0003": "r1"}, []string{"new"}})
		r.equal([]any{r.holds("n0000"), r.holds("n0001"), len(r.objects("data/"))}, []any{false, false, 1})
	})
}

func TestManyTagsSlowNoWriterAndTheirSegmentsMergeOnceTheyGo(t *testing.T) {
	withRemoteStore(t, func(r *fixture, _ *fakestore.Store) {
		const tags = 40
		began := time.Now()
		for i := range tags {
			r.put(note(fmt.Sprint("n", i), "r1"))
			r.put(note(fmt.Sprint("m", i), "r1"))
			r.forkRef(fmt.Sprint("v", i), Tag, "")
		}
		r.equal([]any{time.Since(began), r.status().Segments}, []any{time.Duration(0), 2 * tags})
		for i := range tags {
			r.deleteRef(fmt.Sprint("v", i))
		}
		advanceClock(time.Hour)
		if n := len(r.objects("data/")); n >= 16 || len(r.revisions()) != 2*tags {
			t.Fatalf("%d objects hold %d sources", n, len(r.revisions()))
		}
	})
}
