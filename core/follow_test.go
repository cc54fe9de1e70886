package core

import (
	"errors"
	"fmt"
	"testing"
	"time"

	"searchd/core/internal/fakestore"
)

// followWithin is the time that docs/cache.md states.
const followWithin = 15 * time.Second

var errUnreachable = errors.New("the bucket is unreachable")

func TestAnotherProcessesCommitsArriveInTimeAndOnlyTheNewIsDownloaded(t *testing.T) {
	withRemoteStore(t, func(r *fixture, store *fakestore.Store) {
		other := newFixture(r.t, store.Client(), Options{})
		r.put(note("a", "r1"))
		other.put(note("b", "r1"))
		r.equal(len(r.revisions()), 1)
		r.equal(requestsOf(store, func() { advanceClock(followWithin) })[0], "list roots")
		r.equal(len(r.revisions()), 2)

		other.put(note("c", "r1"))
		r.equal(requestsOf(store, func() { advanceClock(followWithin) }), []string{"list roots", "list roots", "get roots", "get data"})
		r.equal(len(r.revisions()), 3)

		_, err := other.Drop(r.ctx)
		r.must(err)
		advanceClock(followWithin)
		r.equal([]int{len(r.revisions()), len(r.copyPaths())}, []int{0, 0})
	})
}

func TestFollowerKeepsUpWithABusyWriter(t *testing.T) {
	withRemoteStore(t, func(r *fixture, store *fakestore.Store) {
		log := r.reopen(store)
		other := newFixture(r.t, store.Client(), Options{})
		other.put(note("a", "r1"))
		r.searchNotes()
		slowDownloads(store)
		for i := range 60 {
			other.put(note(fmt.Sprint("n", i), "r1"))
			advanceClock(time.Second / 2)
		}
		r.equal([]any{len(r.revisions()) > 30, log.count("up to date")}, []any{true, 0})
	})
}

func TestAnotherProcessesErasureReachesTheCache(t *testing.T) {
	for name, prepare := range map[string]func(*fixture, *fakestore.Store){
		"of an open scope":  func(*fixture, *fakestore.Store) {},
		"of a closed scope": func(r *fixture, _ *fakestore.Store) { r.restart() },
		"while downloads fail": func(_ *fixture, store *fakestore.Store) {
			store.Intercept(func(call fakestore.Call, effect func() error) error {
				if isDownload(call) {
					return errUnreachable
				}
				return effect()
			})
		},
	} {
		t.Run(name, func(t *testing.T) {
			withRemoteStore(t, func(r *fixture, store *fakestore.Store) {
				r.commit(Batch{Ops: puts(note("secret", "r1"), note("kept", "r1"))})
				prepare(r, store)
				advanceClock(time.Minute)
				newFixture(r.t, store.Client(), Options{}).remove("secret")
				r.store = store.Client() // For holds, which must be able to read.
				r.equal(r.holds("secret"), true)
				advanceClock(DefaultSettings().EraseWithin + followWithin)
				r.equal(r.holds("secret"), false)
				store.Intercept(nil)
				advanceClock(followWithin)
				r.equal(r.revisions(), map[string]string{"kept": "r1"})
			})
		})
	}
}

func TestFollowerLeavesUpkeepToALiveWriterAndTakesOverFromADeadOne(t *testing.T) {
	for _, dies := range []bool{false, true} {
		withRemoteStore(t, func(r *fixture, store *fakestore.Store) {
			other := newFixture(r.t, store.Client(), Options{})
			other.commit(Batch{Ops: puts(note("secret", "r1"), note("kept", "r1"))})
			r.searchNotes()
			other.remove("secret")
			if dies {
				r.must(other.engine.Close())
			}
			wrote := false
			for _, request := range requestsOf(store, func() { advanceClock(2 * (DefaultSettings().EraseWithin + followWithin)) }) {
				wrote = wrote || request == "create roots"
			}
			r.equal([]bool{wrote, r.holds("secret"), r.engine.Busy()}, []bool{dies, false, false})
		})
	}
}

func TestFollowingDoesNotKeepAScopeOpen(t *testing.T) {
	withRemoteStore(t, func(r *fixture, store *fakestore.Store) {
		other := newFixture(r.t, store.Client(), Options{})
		other.put(note("a", "r1"))
		r.searchNotes()
		for i := range 7 {
			r.equal(r.engine.Stats().OpenScopes, 1)
			other.put(note(fmt.Sprint("n", i), "r1"))
			advanceClock(9 * time.Minute)
		}
		r.equal(r.engine.Stats().OpenScopes, 0)
	})
}

func TestOneListingFollowsManyQuietScopes(t *testing.T) {
	withRemoteStore(t, func(r *fixture, store *fakestore.Store) {
		for i := range 30 {
			scope, err := r.engine.Scope(fmt.Sprint("s", i))
			r.must(err)
			_, err = scope.Upsert(r.ctx, note("a", "r1"))
			r.must(err)
		}
		advanceClock(10 * time.Minute)
		r.equal(requestsOf(store, func() { advanceClock(followWithin) }), []string{"list roots"})
		r.restart()
		r.equal(requestsOf(store, func() { advanceClock(followWithin) }), []string{"list roots"})
	})
}

func TestThroughAnOutageHydratedScopesAnswerAndAllRecovers(t *testing.T) {
	withRemoteStore(t, func(r *fixture, store *fakestore.Store) {
		log := r.reopen(store)
		other := newFixture(r.t, store.Client(), Options{})
		r.commit(Batch{Ops: puts(note("secret", "r1"), note("a", "r1"))})
		r.remove("secret")
		cold, err := r.engine.Scope("cold")
		r.must(err)

		store.Intercept(func(fakestore.Call, func() error) error {
			time.Sleep(5 * time.Second)
			return errUnreachable
		})
		for range 4 {
			r.refuse(note("refused", "r1"), ErrStorage)
			_, err = cold.Search(r.ctx, Query{Q: "about"})
			r.refused(err, ErrStorage)
			advanceClock(30 * time.Minute)
			began := time.Now()
			r.searchNotes()
			r.equal(time.Since(began), time.Duration(0))
		}
		r.equal(log.count("storage cannot be listed"), 1)
		other.put(note("b", "r1"))

		store.Intercept(nil)
		advanceClock(followWithin + 5*time.Second)
		r.equal(r.revisions(), map[string]string{"a": "r1", "b": "r1"})
		r.put(note("c", "r1"))
		_, err = cold.Search(r.ctx, Query{Q: "about"})
		r.must(err)
		advanceClock(20 * time.Minute)
		r.equal([]bool{r.holds("secret"), r.engine.Busy()}, []bool{false, false})
	})
}
