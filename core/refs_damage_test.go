package core

import (
	"io"
	"testing"
	"testing/synctest"
	"time"

	"searchd/core/internal/fakestore"
	"searchd/core/storage"
)

// withDamagedRef runs a test on a scope with main, the branch "exp" and the tag
// "v1", where a segment that one of the branches alone has is lost or cut short.
func withDamagedRef(t *testing.T, victim string, test func(r *fixture, restore func())) {
	for _, how := range []string{"directory lost", "directory cut", "remote lost", "remote cut"} {
		t.Run(how, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				var store storage.Store = fakestore.New()
				if how[0] == 'd' {
					store = tempStore(t)
				}
				r := newFixture(t, store, Options{})
				r.commit(Batch{Ops: puts(note("a", "r1"), note("shared-secret", "r1"))})
				r.newRef("v1", Tag, "")
				r.newRef("exp", Branch, "")
				before := r.objects("data/")
				r.on(victim).put(note("own", "r1"))
				r.must(r.engine.Close())
				var key, data string
				for k, d := range r.objects("data/") {
					if before[k] == "" {
						key, data = k, d
					}
				}
				replace := func(data string) {
					r.must(store.Delete(r.ctx, key))
					if data != "" {
						r.must(store.Create(r.ctx, key, func(w io.Writer) error {
							_, err := io.WriteString(w, data)
							return err
						}))
					}
				}
				if how[len(how)-3:] == "cut" {
					replace(data[:len(data)/2])
				} else {
					replace("")
				}
				r.options.CacheDir = t.TempDir()
				r.start()
				test(r, func() { replace(data) })
			})
		})
	}
}

func TestDamagedBranchLeavesTheOtherRefsServing(t *testing.T) {
	withDamagedRef(t, "exp", func(r *fixture, restore func()) {
		exp := r.on("exp")
		_, searched := exp.Search(r.ctx, Query{Q: "about"})
		_, written := exp.Upsert(r.ctx, note("b", "r1"))
		_, forked := exp.CreateRef(r.ctx, "child", NewRef{})
		_, promoted := r.Promote(r.ctx, Promote{From: "exp"})
		for _, err := range []error{searched, written, forked, promoted} {
			r.refused(err, ErrCorrupt)
		}
		refs := r.listRefs()
		r.equal([]bool{refs[0].Damaged, refs[1].Damaged, refs[2].Damaged}, []bool{false, true, false})

		r.on("v1").searchNotes()
		r.commit(Batch{Ops: notes(3)})
		r.remove("shared-secret")
		r.remove("n0001")
		r.equal(r.status().Sources, 3)
		advanceClock(DefaultSettings().EraseWithin)
		r.equal(r.holds("n0001"), false)

		restore()
		r.equal(exp.revisions(), map[string]string{"a": "r1", "own": "r1", "shared-secret": "r1"})
	})
}

func TestDamagedBranchKeepsItsRowsWhenASharedSegmentIsRewritten(t *testing.T) {
	withDamagedRef(t, "exp", func(r *fixture, restore func()) {
		r.mustDeleteRef("v1")
		r.remove("shared-secret")
		r.newRef("brief", Branch, "").remove("a")
		r.mustDeleteRef("brief")
		advanceClock(10 * time.Minute)
		_ = r.Compact(r.ctx) // It may meet the damage or not.
		restore()
		r.equal(r.on("exp").revisions(), map[string]string{"a": "r1", "own": "r1", "shared-secret": "r1"})
		r.equal(r.revisions(), map[string]string{"a": "r1"})
	})
}

func TestDamagedBranchCanBeDeleted(t *testing.T) {
	withDamagedRef(t, "exp", func(r *fixture, _ func()) {
		r.searchNotes()
		r.mustDeleteRef("exp")
		r.newRef("exp", Branch, "").searchNotes()
		r.must(r.Compact(r.ctx))
	})
}

func TestPromotingAnIntactTagReplacesADamagedMain(t *testing.T) {
	withDamagedRef(t, "main", func(r *fixture, _ func()) {
		_, err := r.Status(r.ctx)
		r.refused(err, ErrCorrupt)
		r.on("exp").put(note("b", "r1"))
		r.promoted(Promote{From: "v1", IfVersion: &r.listRefs()[0].Version})
		r.equal(r.revisions(), map[string]string{"a": "r1", "shared-secret": "r1"})
	})
}
