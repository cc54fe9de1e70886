package core

import (
	"errors"
	"fmt"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"searchd/core/internal/catalog"
	"searchd/core/internal/fakestore"
	"searchd/internal/limits"
)

// on returns the fixture at a ref, until the next restart.
func (r *fixture) on(ref string) *fixture {
	at := *r
	at.Scope = r.At(ref)
	return &at
}

func (r *fixture) newRef(name string, kind RefKind, from string) *fixture {
	r.t.Helper()
	_, err := r.CreateRef(r.ctx, name, NewRef{Kind: kind, From: from})
	r.must(err)
	return r.on(name)
}

func (r *fixture) mustDeleteRef(name string) {
	r.t.Helper()
	deleted, err := r.DeleteRef(r.ctx, name)
	r.equal([]any{deleted, err}, []any{true, nil})
}

func (r *fixture) listRefs() []Ref {
	r.t.Helper()
	refs, err := r.Refs(r.ctx)
	r.must(err)
	return refs
}

// inOneCommit has the writer take the steps as one group, in their order.
func (r *fixture) inOneCommit(store *fakestore.Store, steps ...func()) {
	resume := stallNextUpload(store)
	var group sync.WaitGroup
	group.Go(func() { r.put(note("first", "r1")) })
	for _, step := range steps {
		synctest.Wait()
		group.Go(step)
	}
	synctest.Wait()
	resume()
	group.Wait()
}

func TestBranchIsWrittenApartAndATagNotAtAll(t *testing.T) {
	onBothStores(t, func(t *testing.T, r *fixture) {
		r.commit(Batch{Ops: puts(note("a", "r1"), note("b", "r1"))})
		exp, tag := r.newRef("exp", Branch, ""), r.newRef("v1", Tag, "")
		exp.put(note("a", "r2"))
		r.remove("b")
		tag.refuse(note("c", "r1"), ErrReadOnly)
		tag.refuse(note("a", "r1"), ErrReadOnly)
		_, err := tag.Delete(r.ctx, Delete{Source: "a"})
		r.refused(err, ErrReadOnly)
		r.newRef("from-tag", Branch, "v1").put(note("c", "r1"))
		r.newRef("of-exp", Tag, "exp")

		for range 2 {
			for ref, want := range map[string]map[string]string{
				"main": {"a": "r1"}, "exp": {"a": "r2", "b": "r1"}, "of-exp": {"a": "r2", "b": "r1"},
				"v1": {"a": "r1", "b": "r1"}, "from-tag": {"a": "r1", "b": "r1", "c": "r1"},
			} {
				answer, err := r.At(ref).Search(r.ctx, Query{Q: "about"})
				r.equal([]any{r.on(ref).revisions(), len(answer.Results), err}, []any{want, len(want), nil})
			}
			r.must(r.Compact(r.ctx))
			r.restart()
		}
	})
}

func TestMakingARefWritesOneRootAndNoSegment(t *testing.T) {
	withRemoteStore(t, func(r *fixture, store *fakestore.Store) {
		r.commit(Batch{Ops: notes(3)})
		for _, kind := range []RefKind{Branch, Tag} {
			r.equal(requestsOf(store, func() { r.newRef(string(kind), kind, "") }), []string{"create roots", "list roots"})
		}
		r.options.CacheDir = t.TempDir()
		r.restart()
		r.equal(requestsOf(store, r.on("tag").searchNotes), []string{"list roots", "get roots", "get data"})
	})
}

func TestEachRefReportsItsOwnLastChangeAndListingAgreesWithARead(t *testing.T) {
	r := newFixture(t, fakestore.New(), Options{})
	r.equal(r.listRefs(), []Ref{})
	r.put(note("a", "r1"))
	exp := r.newRef("exp", Branch, "")
	r.newRef("a-tag", Tag, "")
	r.put(note("b", "r1"))
	r.equal(exp.put(note("c", "r1")).Version, uint64(3))
	r.equal([]uint64{r.status().Version, r.put(note("b", "r1")).Version, exp.status().Version}, []uint64{2, 2, 3})

	language := DefaultSettings().Language
	r.equal(r.listRefs(), []Ref{
		{Name: "main", Kind: Branch, Version: 2, Sources: 2, Chunks: 2, Language: language},
		{Name: "a-tag", Kind: Tag, From: "main", Version: 1, Sources: 1, Chunks: 1, Language: language, Behind: true},
		{Name: "exp", Kind: Branch, From: "main", Version: 3, Sources: 2, Chunks: 2, Language: language, Behind: true},
	})
	for _, listed := range r.listRefs() {
		read, err := r.Ref(r.ctx, listed.Name)
		r.equal([]any{read, err}, []any{listed, nil})
	}
}

func TestEachRefHasItsOwnReceipts(t *testing.T) {
	r := newFixture(t, fakestore.New(), Options{})
	request := Batch{Ops: puts(note("a", "r1")), Stream: "s", Sequence: new(uint64(1))}
	r.commit(request)
	exp := r.newRef("exp", Branch, "")
	other := Batch{Ops: puts(note("b", "r1")), Stream: "s", Sequence: new(uint64(1))}
	r.equal([]Outcome{exp.commit(other).Outcome, exp.commit(other).Outcome, r.commit(request).Outcome}, []Outcome{Committed, Reconciled, Reconciled})
}

func TestRefRequestsAreRefusedByName(t *testing.T) {
	r := newFixture(t, fakestore.New(), Options{})
	create := func(name string, ref NewRef) error {
		_, err := r.CreateRef(r.ctx, name, ref)
		return err
	}
	r.refused(create("exp", NewRef{}), ErrNotFound)
	r.on("exp").refuse(note("a", "r1"), ErrNotFound)
	r.equal(len(r.objects("")), 0)

	r.put(note("a", "r1"))
	r.must(create(strings.Repeat("x", limits.RefName), NewRef{}))
	for _, name := range []string{"", "a\n", "\xff", ".", "..", strings.Repeat("x", limits.RefName+1)} {
		r.refused(create(name, NewRef{}), ErrInvalid)
	}
	r.refused(create("exp", NewRef{Kind: "twig"}), ErrInvalid)
	r.refused(create("exp", NewRef{From: "none"}), ErrNotFound)
	r.refused(create("main", NewRef{}), ErrRefExists)
	_, err := r.At("none").Search(r.ctx, Query{Q: "about"})
	r.refused(err, ErrNotFound)
	_, err = r.At("none").Delete(r.ctx, Delete{Source: "a"})
	r.refused(err, ErrNotFound)
	_, err = r.At("a\n").Status(r.ctx)
	r.refused(err, ErrInvalid)
	_, err = r.DeleteRef(r.ctx, "main")
	r.refused(err, ErrInvalid)
	deleted, err := r.DeleteRef(r.ctx, "none")
	r.equal([]any{deleted, err}, []any{false, nil})

	for i := 2; i < catalog.MaxRefs; i++ {
		r.must(create(fmt.Sprint(i), NewRef{}))
	}
	r.refused(create("more", NewRef{}), ErrFull)
	r.mustDeleteRef("2")
	r.must(create("more", NewRef{}))
	_, err = r.At("more").End(r.ctx)
	r.must(err)
	r.equal(r.listRefs(), []Ref{})
	r.refused(create("exp", NewRef{}), ErrEnded)
}

func TestOddRefNamesAreOrdinaryAndNeverAPath(t *testing.T) {
	onBothStores(t, func(t *testing.T, r *fixture) {
		r.put(note("a", "r1"))
		names := []string{"x/y", "x", "main2", "Main", "../../up", "0000000000000002", "é ?#%"}
		for _, name := range names {
			r.newRef(name, Branch, "").put(note("a", name))
		}
		r.restart()
		for _, name := range names {
			r.equal(r.on(name).revisions(), map[string]string{"a": name})
		}
		for key := range r.objects("data/") {
			_, ok := catalog.ParseID(strings.TrimPrefix(key, "data/notes/"))
			r.equal(ok, true)
		}
	})
}

func TestRefMadeAgainSharesNothingWithTheOldOne(t *testing.T) {
	onBothStores(t, func(t *testing.T, r *fixture) {
		r.put(note("a", "r1"))
		request := Batch{Ops: puts(note("old", "r1")), Stream: "s", Sequence: new(uint64(1))}
		r.newRef("exp", Branch, "").commit(request)
		r.mustDeleteRef("exp")
		exp := r.newRef("exp", Branch, "")
		commits, err := exp.Timeline(r.ctx)
		r.equal([]any{exp.revisions(), commits, err}, []any{map[string]string{"a": "r1"}, []Commit{}, nil})
		r.equal(exp.commit(request).Outcome, Committed)
	})
}

func TestWriteOnItsWayToADeletedBranchIsRefused(t *testing.T) {
	withRemoteStore(t, func(r *fixture, store *fakestore.Store) {
		r.put(note("a", "r1"))
		exp := r.newRef("exp", Branch, "")
		var upserted, deleted error
		r.inOneCommit(store,
			func() { r.mustDeleteRef("exp") },
			func() { r.newRef("exp", Branch, "") },
			func() { _, upserted = exp.Upsert(r.ctx, note("late", "r1")) },
			func() { _, deleted = exp.Delete(r.ctx, Delete{Source: "a"}) })
		r.refused(upserted, ErrNotFound)
		r.refused(deleted, ErrNotFound)
		r.equal(exp.revisions(), map[string]string{"a": "r1", "first": "r1"})
	})
}

// remakeElsewhere has another process delete a branch and make it again.
func (r *fixture) remakeElsewhere(name string) {
	other := newFixture(r.t, r.store, Options{})
	other.mustDeleteRef(name)
	other.newRef(name, Branch, "")
}

func TestWriteReachesTheBranchThatAnotherProcessMadeAgainBeforeIt(t *testing.T) {
	withRemoteStore(t, func(r *fixture, _ *fakestore.Store) {
		r.put(note("a", "r1"))
		exp := r.newRef("exp", Branch, "")
		exp.put(note("old", "r1"))
		r.remakeElsewhere("exp")
		exp.put(note("new", "r1"))
		r.remakeElsewhere("exp")
		exp.remove("a")
		exp.put(note("newer", "r1"))
		r.equal(exp.revisions(), map[string]string{"newer": "r1"})
	})
}

func TestWriteOnItsWayToABranchThatAnotherProcessMakesAgainIsRefused(t *testing.T) {
	withRemoteStore(t, func(r *fixture, store *fakestore.Store) {
		r.put(note("a", "r1"))
		exp := r.newRef("exp", Branch, "")
		resume := stallNextUpload(store)
		var write sync.WaitGroup
		write.Go(func() { exp.refuse(note("late", "r1"), ErrNotFound) })
		synctest.Wait()
		r.remakeElsewhere("exp")
		resume()
		write.Wait()
		r.equal(exp.revisions(), map[string]string{"a": "r1"})
	})
}

func TestADeletedRefIsGoneForReadsThoughAnotherProcessesWriteCouldNotBeDownloaded(t *testing.T) {
	withRemoteStore(t, func(r *fixture, store *fakestore.Store) {
		r.put(note("a", "r1"))
		exp := r.newRef("exp", Branch, "")
		newFixture(r.t, store, Options{}).put(note("b", "r1"))
		store.Intercept(func(call fakestore.Call, effect func() error) error {
			if isDownload(call) {
				return errors.New("the connection was reset")
			}
			return effect()
		})
		r.mustDeleteRef("exp")
		store.Intercept(nil)
		r.refused(errorOf(exp.Search(r.ctx, Query{Q: "about"})), ErrNotFound)
		r.equal(r.revisions(), map[string]string{"a": "r1", "b": "r1"})
	})
}

func TestRefMadeBetweenTheWritesOfOneCommitHasJustTheEarlier(t *testing.T) {
	withRemoteStore(t, func(r *fixture, store *fakestore.Store) {
		r.commit(Batch{Ops: puts(note("a", "r1"), note("b", "r1"))})
		var made Ref
		r.inOneCommit(store,
			func() { r.put(note("a", "r2")) },
			func() { made, _ = r.CreateRef(r.ctx, "v1", NewRef{Kind: Tag}) },
			func() { r.remove("b") })
		r.equal([]int64{made.Sources, made.Chunks}, []int64{3, 3})
		r.equal(len(r.objects("data/")), 3)
		r.restart()
		r.equal(r.on("v1").revisions(), map[string]string{"a": "r2", "b": "r1", "first": "r1"})
		r.equal(r.revisions(), map[string]string{"a": "r2", "first": "r1"})
		_, err := r.Promote(r.ctx, Promote{From: "v1"})
		r.refused(err, ErrConflict)
	})
}

func TestParentGoesBeforeItsBranchesButAfterItsTags(t *testing.T) {
	r := newFixture(t, tempStore(t), Options{})
	r.put(note("a", "r1"))
	r.newRef("exp", Branch, "").put(note("b", "r1"))
	r.newRef("child", Branch, "exp")
	r.newRef("v2", Tag, "exp")
	r.newRef("v1", Tag, "exp")
	r.newRef("copy", Tag, "v1")
	_, err := r.DeleteRef(r.ctx, "exp")
	r.equal(strings.HasSuffix(r.refused(err, ErrRefInUse).Message, `"v1", "v2"`), true)
	for _, name := range []string{"v1", "v2", "exp"} {
		r.mustDeleteRef(name)
	}
	r.newRef("v1", Branch, "") // The tag "copy" was not made from this one.
	r.mustDeleteRef("v1")
	r.must(r.Compact(r.ctx))
	r.restart()
	r.equal(r.on("child").revisions(), map[string]string{"a": "r1", "b": "r1"})
}

func TestReaderSurvivesMergesAndTheDeletionOfItsRef(t *testing.T) {
	onBothStores(t, func(t *testing.T, r *fixture) {
		r.options.Settings = func(string) Settings {
			s := DefaultSettings()
			s.EraseWithin = 30 * time.Millisecond
			return s
		}
		r.restart()
		r.put(note("a", "r1"))
		exp := r.newRef("exp", Branch, "")
		exp.put(note("own-b", "r1"))
		exp.put(note("own-c", "r1"))
		var read []string
		for u, err := range exp.Export(r.ctx) {
			r.must(err)
			if read == nil {
				r.must(r.Compact(r.ctx))
				r.mustDeleteRef("exp")
				r.must(r.Compact(r.ctx))
				r.equal(r.holds("own-b"), false)
			}
			read = append(read, u.Sections[0].Chunks[0].Text)
		}
		r.equal(read, []string{"about a", "about own-b", "about own-c"})
	})
}

func TestManyRefChangesLeaveAsLittleAsAFew(t *testing.T) {
	after := func(changes int) (objects int, requests []string) {
		withRemoteStore(t, func(r *fixture, store *fakestore.Store) {
			r.commit(Batch{Ops: notes(3)})
			for i := range changes / 2 {
				r.newRef(fmt.Sprint("exp", i), Branch, "").put(note("own", "r1"))
				r.mustDeleteRef(fmt.Sprint("exp", i))
			}
			r.newRef("last", Tag, "")
			advanceClock(10 * time.Minute)
			r.options.CacheDir = t.TempDir()
			r.restart()
			objects, requests = len(r.objects("")), requestsOf(store, r.on("last").searchNotes)
		})
		return objects, requests
	}
	many := 1000
	if testing.Short() {
		many = 100
	}
	if few, lots := fmt.Sprint(after(10)), fmt.Sprint(after(many)); few != lots || few != "3 [list roots get roots get data]" {
		t.Errorf("ten changes leave %s, and %d leave %s", few, many, lots)
	}
}
