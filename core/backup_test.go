package core

import (
	"context"
	"errors"
	"io"
	"maps"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"searchd/core/internal/fakestore"
	"searchd/core/storage"
)

func (r *fixture) tryBackup(to storage.Store, b Backup) BackupReport {
	r.t.Helper()
	report, err := r.engine.Backup(r.ctx, to, b)
	r.must(err)
	return report
}

func (r *fixture) backUp(to storage.Store) ScopeCopy {
	r.t.Helper()
	report := r.tryBackup(to, Backup{})
	r.equal(report.Failed, []BackupFailure{})
	return report.Scopes[0]
}

// backupRefused also checks that the destination was left as it was.
func (r *fixture) backupRefused(to *fakestore.Store, code Code, words string) {
	r.t.Helper()
	synctest.Wait()
	before := to.Objects()
	report := r.tryBackup(to, Backup{})
	if len(report.Failed) != 1 || report.Failed[0].Code != code || !strings.Contains(report.Failed[0].Message, words) {
		r.t.Fatalf("got %+v, want the error %s with %q", report, code, words)
	}
	r.equal(to.Objects(), before)
}

// withEngineOn runs an engine on a store for the length of use.
func (r *fixture) withEngineOn(store storage.Store, use func(*fixture)) {
	other := newFixture(r.t, store, Options{})
	use(other)
	r.must(other.engine.Close())
}

func (r *fixture) revisionsIn(store storage.Store) (revisions map[string]string) {
	r.t.Helper()
	r.withEngineOn(store, func(served *fixture) {
		report, err := served.Check(r.ctx, Check{})
		r.must(err)
		r.equal(report.Damage, []Damage{})
		revisions = served.revisions()
	})
	return revisions
}

func storeHolds(store *fakestore.Store, word string) bool {
	return slices.ContainsFunc(slices.Collect(maps.Values(store.Objects())), func(data []byte) bool { return strings.Contains(string(data), word) })
}

// flipSegment changes one byte of a store's only segment.
func (r *fixture) flipSegment(store storage.Store) {
	listed, err := store.List(r.ctx, "data/", "", 1)
	r.must(err)
	key := listed[0].Key
	data := []byte((&fixture{t: r.t, ctx: r.ctx, store: store}).objects(key)[key])
	data[0] ^= 1
	r.must(store.Delete(r.ctx, key))
	r.must(store.Create(r.ctx, key, func(w io.Writer) error {
		_, err := w.Write(data)
		return err
	}))
}

func TestBackupCopiesEveryRefAndSendsOnlyWhatIsMissing(t *testing.T) {
	withClock(t, func(r *fixture) {
		to := fakestore.New()
		r.put(note("a", "r1"))
		_, err := r.CreateRef(r.ctx, "v1", NewRef{Kind: Tag})
		r.must(err)
		r.equal(r.backUp(to).Sent, 1)
		r.put(note("a", "r2"))
		second := r.backUp(to)
		r.equal([]any{second.Objects, second.Sent, second.Version}, []any{2, 1, r.status().Version})

		before := to.Objects()
		r.equal(r.backUp(to).Sent, 0)
		r.equal(to.Objects(), before)
		r.withEngineOn(to, func(served *fixture) {
			r.equal([]any{served.revisions(), served.status().Erasure.HeldBy}, []any{r.revisions(), r.status().Erasure.HeldBy})
			served.Scope = served.At("v1")
			r.equal(served.revisions(), map[string]string{"a": "r1"})
		})
	})
}

func TestBackupPinsItsSnapshotForAsLongAsItRuns(t *testing.T) {
	withClock(t, func(r *fixture) {
		to := fakestore.New()
		for _, id := range []string{"a", "b", "c", "d", "e", "secret"} { // More than are sent at once.
			r.put(note(id, "r1"))
		}
		want, resumed, done := r.revisions(), make(chan struct{}), make(chan BackupReport)
		to.Intercept(func(call fakestore.Call, effect func() error) error {
			if isUpload(call) {
				<-resumed
			}
			return effect()
		})
		go func() {
			report, _ := r.engine.Backup(r.ctx, to, Backup{})
			done <- report
		}()
		synctest.Wait()
		r.remove("secret")
		r.must(r.Compact(r.ctx))
		advanceClock(time.Hour)
		r.equal([]any{r.status().Erasure.HeldBy, r.holds("secret"), r.engine.Busy()}, []any{[]string{HeldByBackup}, true, false})

		close(resumed)
		r.equal(len((<-done).Scopes), 1)
		r.equal([]any{r.revisionsIn(to), r.status().Erasure.HeldBy}, []any{want, []string{}})
		advanceClock(DefaultSettings().EraseWithin)
		r.equal([]any{r.holds("secret"), storeHolds(to, "secret")}, []any{false, true})
		r.backUp(to)
		r.equal(storeHolds(to, "secret"), false)
	})
}

func TestThePinOfADeadProcessLapses(t *testing.T) {
	withRemoteStore(t, func(r *fixture, store *fakestore.Store) {
		r.put(note("secret", "r1"))
		r.put(note("kept", "r1"))
		to := fakestore.New()
		down := func(fakestore.Call, func() error) error { return storage.ErrRefused }
		to.Intercept(func(call fakestore.Call, effect func() error) error {
			if isUpload(call) {
				store.Intercept(down)
				return storage.ErrRefused
			}
			return effect()
		})
		r.equal(len(r.tryBackup(to, Backup{}).Failed), 1)
		r.must(r.engine.Close())
		store.Intercept(nil)
		r.start()
		r.equal(r.status().Erasure.HeldBy, []string{HeldByBackup})
		r.remove("secret")
		r.restart()
		advanceClock(2*time.Minute + DefaultSettings().EraseWithin)
		r.equal([]any{r.holds("secret"), r.status().Erasure.HeldBy}, []any{false, []string{}})
	})
}

func TestADropEndsThePinAndFailsTheBackup(t *testing.T) {
	withClock(t, func(r *fixture) {
		for _, id := range []string{"a", "b", "c", "d", "e", "secret"} {
			r.put(note(id, "r1"))
		}
		to, resumed, done := fakestore.New(), make(chan struct{}), make(chan BackupReport)
		to.Intercept(func(call fakestore.Call, effect func() error) error {
			if isUpload(call) {
				<-resumed
			}
			return effect()
		})
		go func() {
			report, _ := r.engine.Backup(r.ctx, to, Backup{})
			done <- report
		}()
		synctest.Wait()
		_, err := r.Drop(r.ctx)
		r.must(err)
		advanceClock(DefaultSettings().EraseWithin)
		r.equal(r.holds("secret"), false)
		close(resumed)
		r.equal((<-done).Failed[0].Code, ErrBusy)
		r.equal([]any{r.backUp(to).State, storeHolds(to, "about")}, []any{"dropped", false})
	})
}

func TestABackupInterruptedAtAnyRequestLeavesAWholeCopy(t *testing.T) {
	withRemoteStore(t, func(r *fixture, _ *fakestore.Store) {
		for allowed, finished := int64(0), false; !finished; allowed++ {
			for _, lands := range []bool{false, true} {
				to := fakestore.New()
				r.put(note("secret", "r1"))
				r.backUp(to)
				old := r.revisions()
				r.remove("secret")
				r.put(note("new", "r1"))
				r.must(r.Compact(r.ctx))

				var calls atomic.Int64
				to.Intercept(func(_ fakestore.Call, effect func() error) error {
					n := calls.Add(1)
					if n <= allowed {
						return effect()
					}
					if lands && n == allowed+1 {
						_ = effect()
					}
					return errors.New("cut off")
				})
				report, err := r.engine.Backup(r.ctx, to, Backup{})
				finished = err == nil && len(report.Failed) == 0
				to.Intercept(nil)
				if got := r.revisionsIn(to); finished || !maps.Equal(got, old) {
					r.equal(got, r.revisions())
				}
				r.backUp(to)
				r.equal([]any{r.revisionsIn(to), storeHolds(to, "secret")}, []any{r.revisions(), false})
			}
		}
	})
}

func TestBackupReplacesOnlyItsOwnUnchangedCopy(t *testing.T) {
	withRemoteStore(t, func(r *fixture, store *fakestore.Store) {
		r.put(note("a", "r1"))
		r.put(note("b", "r1"))
		r.backupRefused(store.Client(), ErrInvalid, "the storage itself")

		to := fakestore.New()
		r.withEngineOn(to, func(other *fixture) { other.put(note("theirs", "r1")) })
		r.backupRefused(to, ErrConflict, "another scope")
		r.withEngineOn(to, func(other *fixture) {
			_, err := other.Drop(r.ctx)
			r.must(err)
		})
		r.backUp(to)

		r.withEngineOn(to, func(served *fixture) {
			served.backupRefused(to.Client(), ErrInvalid, "the storage itself")
			r.must(served.Compact(r.ctx)) // Upkeep is no write.
		})
		r.backUp(to)
		r.withEngineOn(to, func(served *fixture) { served.put(note("theirs", "r1")) })
		r.backupRefused(to, ErrConflict, "written to since")

		to = fakestore.New()
		r.backUp(to)
		r.withEngineOn(to, func(served *fixture) {
			_, err := served.CreateRef(r.ctx, "v1", NewRef{Kind: Tag})
			r.must(err)
		})
		r.backupRefused(to, ErrConflict, "written to since")
	})
}

func TestARestoredScopeGoesOnBackingUpUnlessItLacksChanges(t *testing.T) {
	withRemoteStore(t, func(r *fixture, _ *fakestore.Store) {
		to, restored, stale := fakestore.New(), fakestore.New(), fakestore.New()
		r.put(note("a", "r1"))
		r.backUp(stale)
		r.put(note("b", "r1"))
		r.backUp(to)
		r.withEngineOn(stale, func(served *fixture) { served.backupRefused(to, ErrConflict, "changes that this scope lacks") })

		r.withEngineOn(to, func(served *fixture) { served.backUp(restored) })
		r.withEngineOn(restored, func(served *fixture) {
			for _, id := range []string{"c", "d"} {
				served.put(note(id, "r1"))
				r.equal(served.backUp(to).Sent, 1)
			}
		})
		r.backupRefused(to, ErrConflict, "another scope")
	})
}

func TestDroppedAndEndedScopesLeaveTheCopy(t *testing.T) {
	for state, remove := range map[string]func(*Scope, context.Context) (bool, error){"dropped": (*Scope).Drop, "ended": (*Scope).End} {
		withClock(t, func(r *fixture) {
			to := fakestore.New()
			r.put(note("secret", "r1"))
			r.backUp(to)
			_, err := remove(r.Scope, r.ctx)
			r.must(err)
			copied := r.backUp(to)
			r.equal([]any{copied.State, copied.Pruned, storeHolds(to, "secret")}, []any{state, 1, false})
			r.withEngineOn(to, func(served *fixture) {
				_, err := served.Upsert(r.ctx, note("a", "r1"))
				r.equal(errors.Is(err, ErrEnded), state == "ended")
			})
		})
	}
}

func TestBackupCopiesNoDamageAndVerifyReplacesADamagedCopy(t *testing.T) {
	withRemoteStore(t, func(r *fixture, store *fakestore.Store) {
		to := fakestore.New()
		r.put(note("a", "r1"))
		r.backUp(to)
		r.flipSegment(to)
		r.equal(r.tryBackup(to, Backup{Verify: true}).Scopes[0].Sent, 1)
		r.equal(r.revisionsIn(to), r.revisions())
		r.equal(r.tryBackup(to, Backup{Verify: true}).Scopes[0].Sent, 0)

		r.flipSegment(store)
		r.backupRefused(fakestore.New(), ErrCorrupt, "damaged")
		r.equal(r.tryBackup(to, Backup{Scopes: []string{"missing"}}).Failed[0].Code, ErrNotFound)
	})
}
