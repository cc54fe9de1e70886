package core

import (
	"fmt"
	"io"
	"strings"
	"testing"
	"testing/synctest"

	"searchd/core/internal/catalog"
	"searchd/core/internal/fakestore"
	"searchd/core/storage"
)

// stallBackup starts a backup, which keeps its hold until the test ends.
func (r *fixture) stallBackup() {
	to, resumed, done := fakestore.New(), make(chan struct{}), make(chan struct{})
	to.Intercept(func(call fakestore.Call, effect func() error) error {
		if isUpload(call) {
			<-resumed
		}
		return effect()
	})
	go func() {
		defer close(done)
		_, _ = r.engine.Backup(r.ctx, to, Backup{})
	}()
	synctest.Wait()
	r.t.Cleanup(func() {
		close(resumed)
		<-done
	})
}

// keptOnlyByHolds returns the keys of the objects that the root reaches, and no ref needs.
func (r *fixture) keptOnlyByHolds() (keys []string) {
	root, err := catalog.Load(r.ctx, r.store, "notes")
	r.must(err)
	seen := map[catalog.ID]bool{}
	for _, id := range root.Content() {
		seen[id] = true
	}
	for id := range root.Objects() {
		if !seen[id] {
			keys, seen[id] = append(keys, id.Key("notes")), true
		}
	}
	return keys
}

func (r *fixture) check(c Check) CheckReport {
	r.t.Helper()
	report, err := r.Check(r.ctx, c)
	r.must(err)
	return report
}

func TestCheckPassesWhatOnlyABackupHolds(t *testing.T) {
	putTwo := func(r *fixture) {
		r.put(note("a", "r1"))
		r.put(note("b", "r1"))
	}
	branchOff := func(r *fixture) {
		r.put(note("a", "r1"))
		r.forkRef("draft", Branch, "").put(note("b", "r1"))
	}
	for name, c := range map[string]struct {
		before, during func(*fixture)
		held           int
	}{
		"merged segments":                 {putTwo, func(r *fixture) { r.must(r.Compact(r.ctx)) }, 2},
		"a segment with no source left":   {putTwo, func(r *fixture) { r.remove("a") }, 1},
		"the segment of a deleted branch": {branchOff, func(r *fixture) { r.deleteRef("draft") }, 1},
		"a segment that a promotion left": {
			func(r *fixture) {
				branchOff(r)
				r.put(note("c", "r1"))
			},
			func(r *fixture) {
				_, err := r.Promote(r.ctx, Promote{From: "draft", IfVersion: new(r.status().Version)})
				r.must(err)
			}, 1,
		},
		"the receipt of a deleted branch": {
			func(r *fixture) {
				r.commit(Batch{Ops: puts(note("a", "r1"), note("gone", "r1"))})
				r.forkRef("draft", Branch, "").commit(batchWithLargeReceipt())
			},
			func(r *fixture) { r.deleteRef("draft") }, 1,
		},
		"an earlier set of deletes": {
			func(r *fixture) {
				r.commit(Batch{Ops: notes(3000)})
				var everyOther Batch
				for i := 0; i < 3000; i += 2 {
					everyOther.Ops = append(everyOther.Ops, Op{Delete: &Delete{Source: fmt.Sprintf("n%04d", i)}})
				}
				r.commit(everyOther)
			},
			func(r *fixture) { r.remove("n0001") }, 1,
		},
	} {
		t.Run(name, func(t *testing.T) {
			withClock(t, func(r *fixture) {
				c.before(r)
				r.stallBackup()
				c.during(r)
				r.equal(len(r.keptOnlyByHolds()), c.held)
				r.equal(r.check(Check{}).Damage, []Damage{})
			})
		})
	}
}

func TestCheckFindsARemovedSourceThatABackupHolds(t *testing.T) {
	withClock(t, func(r *fixture) {
		r.put(note("kept", "r1"))
		r.put(note("secret", "r1"))
		r.stallBackup()
		r.remove("secret")
		found := r.check(Check{Find: "secret"}).Found
		last := found[len(found)-1] // Any copy in the cache comes first.
		r.equal(last.Object, r.keptOnlyByHolds()[0])
		r.equal(last.Sources, []string{"secret"})
		r.equal(last.Removed, 1)
	})
}

func TestCheckSaysThatNoRefNeedsADamagedObjectThatABackupHolds(t *testing.T) {
	withRemoteStore(t, func(r *fixture, store *fakestore.Store) {
		r.put(note("a", "r1"))
		r.put(note("b", "r1"))
		r.stallBackup()
		r.remove("a")
		key := r.keptOnlyByHolds()[0]
		data := store.Objects()[key]
		isMarked := func() {
			t.Helper()
			damage := r.check(Check{}).Damage
			r.equal(len(damage), 1)
			r.equal(damage[0].Object, key)
			r.equal(strings.HasSuffix(damage[0].Problem, "(no ref needs it)"), true)
		}
		r.must(store.Delete(r.ctx, key))
		isMarked()
		r.must(store.Create(r.ctx, key, func(w io.Writer) error {
			_, err := w.Write(data[:len(data)-1])
			return err
		}))
		isMarked()
	})
}

func TestAPassingNotFoundIsNoDamageToACheckOrABackup(t *testing.T) {
	withRemoteStore(t, func(r *fixture, store *fakestore.Store) {
		r.put(note("a", "r1"))
		missOnce := func() {
			store.Intercept(func(call fakestore.Call, effect func() error) error {
				if call.Op != "get" || !strings.HasPrefix(call.Key, "data/") {
					return effect()
				}
				store.Intercept(nil)
				return storage.ErrNotFound
			})
		}
		missOnce()
		r.equal(r.check(Check{}).Damage, []Damage{})
		missOnce()
		r.equal(r.backUp(fakestore.New()).Sent, 1)
	})
}
