package core

import (
	"fmt"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"searchd/core/internal/fakestore"
)

// requestsOf returns what work asks of the store, as "get roots" and the like.
func requestsOf(store *fakestore.Store, work func()) (made []string) {
	var mu sync.Mutex
	synctest.Wait()
	store.Intercept(func(call fakestore.Call, effect func() error) error {
		mu.Lock()
		defer mu.Unlock()
		folder, _, _ := strings.Cut(call.Key, "/")
		made = append(made, call.Op+" "+folder)
		return effect()
	})
	defer store.Intercept(nil)
	work()
	synctest.Wait()
	return made
}

func (r *fixture) searchNotes() {
	r.t.Helper()
	answer, err := r.Search(r.ctx, Query{Q: "about"})
	r.must(err)
	r.equal(len(answer.Results) > 0, true)
}

func TestWarmSearchMakesNoRequestAndASmallCommitThree(t *testing.T) {
	withRemoteStore(t, func(r *fixture, store *fakestore.Store) {
		r.commit(Batch{Ops: notes(3)})
		all := []string{"create data", "create roots", "list roots"}
		r.equal(requestsOf(store, func() { r.put(note("a", "r1")) }), all)
		r.equal(requestsOf(store, func() { r.put(note("a", "r2")) }), all)
		r.equal(requestsOf(store, func() { r.remove("n0001") }), all[1:])
		r.equal(requestsOf(store, func() { r.put(note("a", "r2")) }), all[2:])
		r.equal(len(requestsOf(store, r.searchNotes)), 0)
	})
}

func TestOpeningMakesTwoRequestsAndTheDownloadsHoweverLongTheHistory(t *testing.T) {
	histories := []int{3, 3000}
	if testing.Short() {
		histories[1] = 100
	}
	for _, commits := range histories {
		withRemoteStore(t, func(r *fixture, store *fakestore.Store) {
			for i := range commits {
				r.put(note(fmt.Sprint("n", i), "r1"))
				advanceClock(20 * time.Millisecond)
			}
			want := []string{"list roots", "get roots"}
			snap, err := r.snapshot(r.ctx)
			r.must(err)
			for range snap.Views {
				want = append(want, "get data")
			}
			snap.Release()
			r.options.CacheDir = t.TempDir()
			r.restart()
			r.equal(requestsOf(store, r.searchNotes), want)
			r.restart()
			r.equal(requestsOf(store, r.searchNotes), want[:2])
		})
	}
}

// In simulated time only round trips count, so this holds on any machine.
func TestClientsOfASlowStoreShareCommits(t *testing.T) {
	const span = 10 * time.Second
	upserts := func(clients int) (done int) {
		withRemoteStore(t, func(r *fixture, store *fakestore.Store) {
			store.Intercept(func(_ fakestore.Call, effect func() error) error {
				time.Sleep(50 * time.Millisecond)
				return effect()
			})
			done = r.upsertFor(span, clients)
		})
		return done
	}
	if one, many := upserts(1), upserts(64); many < 25*one {
		t.Errorf("64 clients made %d upserts, and one made %d", many, one)
	} else {
		t.Logf("%d against %d", many, one)
	}
}

// upsertFor has each client send one new source after another for a time, and
// counts them.
func (r *fixture) upsertFor(span time.Duration, clients int) (done int) {
	counts, end := make([]int, clients), time.Now().Add(span)
	var group sync.WaitGroup
	for c := range counts {
		group.Go(func() {
			for ; time.Now().Before(end); counts[c]++ {
				if _, err := r.Upsert(r.ctx, note(fmt.Sprint(end.UnixNano(), "-", c, "-", counts[c]), "r1")); err != nil {
					r.t.Error(err)
					return
				}
			}
		})
	}
	group.Wait()
	for _, n := range counts {
		done += n
	}
	return done
}
