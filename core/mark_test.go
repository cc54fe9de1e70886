package core

import (
	"os"
	"strings"
	"testing"
	"time"

	"searchd/core/internal/fakestore"
	"searchd/core/storage"
)

func markAt(position uint64) Mark {
	if position == 0 {
		return Mark{}
	}
	return Mark{position, "\x00\xffcursor"}
}

func movingMark(from, to uint64, ops ...Op) Batch {
	return Batch{Ops: ops, Mark: &MarkMove{markAt(from), markAt(to)}}
}

func (r *fixture) marks() Marks {
	r.t.Helper()
	marks, err := r.Marks(r.ctx)
	r.must(err)
	return marks
}

func TestMarkIsCommittedWithTheRowsOrNotAtAll(t *testing.T) {
	onBothStores(t, func(t *testing.T, r *fixture) {
		r.commit(movingMark(0, 3, puts(note("a", "r1"))...))
		_, err := r.Batch(r.ctx, movingMark(0, 5, puts(note("b", "r1"))...))
		r.refused(err, ErrConflict)
		_, err = r.Batch(r.ctx, movingMark(3, 5, puts(replacing(note("a", "r2"), "r0"))...))
		r.refused(err, ErrConflict)
		r.restart()
		r.equal(r.revisions(), map[string]string{"a": "r1"})
		answer, err := r.Search(r.ctx, Query{Q: "about", MinPosition: 3})
		r.must(err)
		r.equal([]any{answer.Mark, *answer.IndexedThrough}, []any{markAt(3), uint64(3)})
		_, err = r.Search(r.ctx, Query{Q: "about", MinPosition: 4})
		r.equal(r.refused(err, ErrUnavailable).Reason, "behind")
	})
}

func TestMarkAloneMakesAnEmptyScopeAndLeavesTheVersion(t *testing.T) {
	onBothStores(t, func(t *testing.T, r *fixture) {
		r.equal(r.commit(movingMark(0, 1)).Outcome, Committed)
		r.restart()
		r.equal(r.marks(), Marks{Exists: true, Main: markAt(1)})
		version := r.commit(movingMark(1, 2, notes(1)...)).Version
		r.equal(r.commit(movingMark(2, 3)).Version, version)
		r.equal(r.commit(movingMark(3, 3)).Outcome, NoChange)

		_, err := r.Drop(r.ctx)
		r.must(err)
		r.equal(r.marks(), Marks{})
		r.equal(r.commit(movingMark(0, 9)).Version > version, true)

		_, err = r.End(r.ctx)
		r.must(err)
		_, err = r.Batch(r.ctx, movingMark(0, 1))
		r.refused(err, ErrEnded)
		r.equal(r.marks(), Marks{Ended: true})
	})
}

func TestMarkStateIsBounded(t *testing.T) {
	r := newFixture(t, fakestore.New(), Options{})
	state := strings.Repeat("x", MaxMarkState)
	_, err := r.Batch(r.ctx, Batch{Mark: &MarkMove{To: Mark{1, state + "x"}}})
	r.refused(err, ErrInvalid)
	r.commit(Batch{Mark: &MarkMove{To: Mark{1, state}}})
}

func TestMainKeepsItsMarkThroughPromoteReindexAndBackup(t *testing.T) {
	withClock(t, func(r *fixture) {
		r.commit(movingMark(0, 7, notes(3)...))
		r.newRef("exp", Branch, "")
		r.on("exp").commit(movingMark(0, 2, puts(note("x", "r1"))...))
		_, err := r.Promote(r.ctx, Promote{From: "exp"})
		r.must(err)
		_, err = r.Reindex(r.ctx, Reindex{Language: "german"})
		r.must(err)
		advanceClock(time.Minute)
		reindex, err := r.ReindexStatus(r.ctx)
		r.must(err)
		r.equal(reindex.State, ReindexPromoted)
		r.equal(r.marks().Main, markAt(7))

		to := fakestore.New()
		_, err = r.engine.Backup(r.ctx, to, Backup{})
		r.must(err)
		r.commit(movingMark(7, 8)) // The version is the same, yet the copy is out of date.
		_, err = r.engine.Backup(r.ctx, to, Backup{})
		r.must(err)
		r.equal(newFixture(r.t, to, Options{}).marks().Main, markAt(8))
	})
}

func TestRebuildIsSwappedInWithItsMarkAndErasesTheOldRows(t *testing.T) {
	withClock(t, func(r *fixture) {
		r.refused(r.StartRebuild(r.ctx), ErrNotFound)
		r.commit(movingMark(0, 9, puts(note("old", "r1"))...))
		old := r.objects("data/")
		for _, source := range []string{"abandoned", "new"} {
			r.must(r.StartRebuild(r.ctx))
			r.on(RebuildRef).commit(movingMark(0, 2, puts(note(source, "r1"))...))
		}
		r.equal(r.marks(), Marks{Exists: true, Main: markAt(9), Rebuild: new(markAt(2))})
		r.refused(r.FinishRebuild(r.ctx, MarkMove{markAt(8), markAt(2)}), ErrConflict)
		r.refused(r.FinishRebuild(r.ctx, MarkMove{markAt(9), markAt(1)}), ErrConflict)
		r.equal(r.revisions(), map[string]string{"old": "r1"})

		r.must(r.FinishRebuild(r.ctx, MarkMove{markAt(9), markAt(2)}))
		r.equal(r.revisions(), map[string]string{"new": "r1"})
		r.equal(r.marks(), Marks{Exists: true, Main: markAt(2)})
		advanceClock(time.Hour)
		for key := range r.objects("data/") {
			r.equal(old[key], "")
		}
	})
}

func TestRebuildReplacesADamagedMain(t *testing.T) {
	withDamagedRef(t, MainRef, func(r *fixture, _ func()) {
		for _, ref := range []string{"v1", "exp"} {
			_, err := r.DeleteRef(r.ctx, ref)
			r.must(err)
		}
		r.restart()
		_, err := r.Mark(r.ctx)
		r.refused(err, ErrCorrupt)
		r.must(r.StartRebuild(r.ctx))
		r.on(RebuildRef).commit(movingMark(0, 1, puts(note("a", "r2"))...))
		r.on(RebuildRef).commit(movingMark(1, 2, puts(note("b", "r2"))...))
		r.must(r.FinishRebuild(r.ctx, MarkMove{To: markAt(2)}))
		r.equal(r.revisions(), map[string]string{"a": "r2", "b": "r2"})
	})
}

func TestRebuildTakesDeletesBesideDamageThatShowsOnlyWhenRead(t *testing.T) {
	r := newFixture(t, tempStore(t), Options{})
	r.commit(movingMark(0, 1, puts(note("a", "r1"))...))
	r.restart()
	for key, data := range r.objects("data/") {
		damaged := []byte(data)
		damaged[len(damaged)/4] ^= 0xff
		r.must(os.WriteFile(r.store.(storage.Local).Path(key), damaged, 0o600))
	}
	r.must(r.StartRebuild(r.ctx))
	r.on(RebuildRef).commit(movingMark(0, 1, puts(note("a", "r2"), note("b", "r2"))...))
	r.on(RebuildRef).commit(movingMark(1, 2, Op{Delete: &Delete{Source: "a"}}))
	r.must(r.FinishRebuild(r.ctx, MarkMove{From: markAt(1), To: markAt(2)}))
	r.equal(r.revisions(), map[string]string{"b": "r2"})
}

func TestUnmarkedHandleNeitherReadsNorWritesAMarkedScope(t *testing.T) {
	r := newFixture(t, fakestore.New(), Options{})
	s := r.Unmarked()
	_, err := s.Upsert(r.ctx, note("a", "r1"))
	r.must(err)
	r.newRef("exp", Branch, "")
	r.commit(movingMark(0, 1))

	for _, err := range []error{
		errorOf(s.Search(r.ctx, Query{Q: "about"})), errorOf(s.Source(r.ctx, "a")), errorOf(s.At("exp").Sources(r.ctx, SourcesQuery{})),
	} {
		r.equal(r.refused(err, ErrUnavailable).Reason, ReasonNoFeed)
	}
	for _, err := range []error{
		errorOf(s.Upsert(r.ctx, note("b", "r1"))), errorOf(s.Delete(r.ctx, Delete{Source: "a", Everywhere: true})),
		errorOf(s.CreateRef(r.ctx, "v1", NewRef{})), errorOf(s.Promote(r.ctx, Promote{From: "exp"})),
	} {
		r.refused(err, ErrReadOnly)
	}
	r.must(errorOf(s.Drop(r.ctx)))
	r.must(errorOf(s.Upsert(r.ctx, note("a", "r1"))))
}

func errorOf[T any](_ T, err error) error { return err }
