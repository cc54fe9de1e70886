package core

import (
	"context"
	"io"
	"os"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"searchd/core/internal/fakestore"
	"searchd/core/internal/packed"
	"searchd/core/storage"
)

// A hookedStore asks its hook before each create with its key, each get with
// "get " and its key, and each delete with "delete".
type hookedStore struct {
	storage.Store
	hook atomic.Pointer[func(ctx context.Context, key string) error]
}

type hookedDirectory struct{ *hookedStore }

func (s hookedDirectory) Path(key string) string { return s.Store.(storage.Local).Path(key) }

func (s *hookedStore) ask(ctx context.Context, key string) error {
	if hook := s.hook.Load(); hook != nil {
		return (*hook)(ctx, key)
	}
	return nil
}

func (s *hookedStore) Create(ctx context.Context, key string, write func(io.Writer) error) error {
	if err := s.ask(ctx, key); err != nil {
		return err
	}
	return s.Store.Create(ctx, key, write)
}

func (s *hookedStore) Get(ctx context.Context, key string, offset, length int64) (io.ReadCloser, error) {
	if err := s.ask(ctx, "get "+key); err != nil {
		return nil, err
	}
	return s.Store.Get(ctx, key, offset, length)
}

func (s *hookedStore) Delete(ctx context.Context, keys ...string) error {
	if err := s.ask(ctx, "delete"); err != nil {
		return err
	}
	return s.Store.Delete(ctx, keys...)
}

// hold stalls the next call under a prefix until resume, or the engine's end.
func (s *hookedStore) hold(prefix string) (resume func()) {
	resumed := make(chan struct{})
	s.hook.Store(new(func(ctx context.Context, key string) error {
		if !strings.HasPrefix(key, prefix) {
			return nil
		}
		s.hook.Store(nil)
		select {
		case <-resumed:
		case <-ctx.Done():
		}
		return ctx.Err()
	}))
	return func() { close(resumed) }
}

// failDuring fails the calls under a prefix while f runs.
func (s *hookedStore) failDuring(prefix string, f func()) {
	s.hook.Store(new(func(_ context.Context, key string) error {
		if strings.HasPrefix(key, prefix) {
			return storage.ErrRefused
		}
		return nil
	}))
	f()
	s.hook.Store(nil)
}

// traces reports each kind of trace of the secret source that is still stored.
func (r *fixture) traces() (left []string) {
	for _, word := range []string{"secretid", "secretrevision", "secretvalue", "zebras", hashOf('e')} {
		report, err := r.Check(r.ctx, Check{Find: word})
		r.equal([]any{report.OK, err}, []any{true, nil})
		if len(report.Found) > 0 {
			left = append(left, word)
		}
	}
	for _, raw := range []string{strings.Repeat("\xee", 32), string(packed.Bytes([]float32{0, -1, 0}))} {
		if r.holds(raw) {
			left = append(left, raw)
		}
	}
	return left
}

func TestEveryTraceOfARemovedSourceLeavesStorage(t *testing.T) {
	for name, remove := range map[string]func(*fixture, *hookedStore){
		"one of a thousand": func(r *fixture, _ *hookedStore) { r.remove("secretid") },
		"replaced by an empty revision, then deleted": func(r *fixture, _ *hookedStore) {
			r.put(Upsert{Source: "secretid", Revision: "r2", Space: r.status().Space, Sections: []Section{}})
			advanceClock(3 * time.Minute)
			r.equal(r.traces(), []string{"secretid"})
			r.remove("secretid")
		},
		"delete during a pass": func(r *fixture, s *hookedStore) {
			r.remove("n0001")
			resume := s.hold("data/")
			advanceClock(time.Minute)
			r.remove("secretid")
			resume()
		},
		"restart in mid-pass": func(r *fixture, s *hookedStore) {
			r.remove("secretid")
			s.hold("data/")
			advanceClock(time.Minute)
			r.restart()
		},
		"failed pass": func(r *fixture, s *hookedStore) {
			r.remove("secretid")
			s.failDuring("data/", func() { advanceClock(time.Minute) })
			r.equal([]bool{r.status().Erasure.Pending, r.engine.Busy()}, []bool{true, true})
		},
		"failed collection, then a replay": func(r *fixture, s *hookedStore) {
			batch := Batch{Stream: "s", Sequence: new(uint64(1)), Ops: []Op{{Delete: &Delete{Source: "secretid"}}}}
			s.failDuring("delete", func() {
				r.commit(batch)
				advanceClock(2 * time.Minute)
				r.restart()
				r.equal([]any{r.commit(batch).Results[0].Delete.Deleted, r.status().Erasure.Pending, len(r.traces())}, []any{true, true, 7})
			})
		},
		"end, then a failing drop and a restart": func(r *fixture, s *hookedStore) {
			_, err := r.End(r.ctx)
			r.must(err)
			s.failDuring("delete", func() {
				r.restart()
				r.refuse(note("late", "r1"), ErrEnded)
				r.equal(len(r.traces()), 7)
				r.restart()
			})
		},
		"scope that will not open for an hour": func(r *fixture, s *hookedStore) {
			other, err := r.engine.Scope("other")
			r.must(err)
			_, err = other.Batch(r.ctx, Batch{Ops: notes(2)})
			r.must(err)
			_, err = other.Delete(r.ctx, Delete{Source: "n0001"})
			r.must(err)
			r.remove("secretid")
			s.failDuring("get roots/notes", func() {
				r.restart()
				advanceClock(time.Hour)
				other, err = r.engine.Scope("other")
				r.must(err)
				report, err := other.Check(r.ctx, Check{Find: "n0001"})
				r.equal([]any{report.Found, err, r.engine.Busy()}, []any{[]Sighting{}, nil, true})
			})
			advanceClock(15 * time.Minute)
		},
	} {
		run := func(t *testing.T, store storage.Store, hooked *hookedStore) {
			r := newFixture(t, store, Options{})
			ops := notes(1000)
			for _, op := range ops {
				*op.Upsert = withVector(op.Upsert.Source, "r1", 'a', Vector{1, 0, 0})
			}
			secret := ops[500].Upsert
			*secret = withVector("secretid", "secretrevision", 'e', Vector{0, -1, 0})
			secret.Fields, secret.Sections[0].Chunks[0].Text = Fields{"owner": "secretvalue"}, "a zebra"
			r.commit(Batch{Ops: ops})
			synctest.Wait()
			r.equal(len(r.traces()), 7)
			remove(r, hooked)
			advanceClock(3 * time.Minute)
			r.equal([]any{r.traces(), r.engine.Busy()}, []any{[]string(nil), false})
		}
		t.Run(name+"/directory", func(t *testing.T) {
			hooked := &hookedStore{Store: tempStore(t)}
			synctest.Test(t, func(t *testing.T) { run(t, hookedDirectory{hooked}, hooked) })
		})
		t.Run(name+"/remote", func(t *testing.T) {
			hooked := &hookedStore{Store: fakestore.New()}
			synctest.Test(t, func(t *testing.T) { run(t, hooked, hooked) })
		})
	}
}

func TestCheckFindsAWordInAnUnfinishedUpload(t *testing.T) {
	r := newFixture(t, tempStore(t), Options{})
	r.commit(Batch{Ops: notes(1000)})
	for _, data := range r.objects("data/") {
		r.must(r.store.Create(r.ctx, "data/notes/upload", func(w io.Writer) error {
			_, err := io.WriteString(w, data[:len(data)/2])
			r.must(err)
			report, err := r.Check(r.ctx, Check{Find: "about n0007"})
			r.equal([]any{report.OK, len(report.Found), report.Found[0].State}, []any{true, 2, "unfinished"})
			return err
		}))
	}
}

func TestInterruptedFirstWriteLeavesAUsableScope(t *testing.T) {
	store := &hookedStore{Store: fakestore.New()}
	synctest.Test(t, func(t *testing.T) {
		r := newFixture(t, store, Options{})
		store.failDuring("roots/", func() {
			r.refuse(note("lost", "r1"), ErrStorage)
			r.restart()
		})
		report, err := r.Check(r.ctx, Check{Find: "lost"})
		r.equal([]any{r.status().Exists, report.Found[0].State, err}, []any{false, "orphan", nil})
		r.put(note("a", "r1"))
		advanceClock(3 * time.Minute)
		r.equal([]any{r.revisions(), r.holds("lost")}, []any{map[string]string{"a": "r1"}, false})
	})
}

func TestCheckNamesEachDamagedObjectAndStillFinds(t *testing.T) {
	r := newFixture(t, tempStore(t), Options{})
	r.put(note("a", "r1"))
	r.put(note("b", "r1"))
	r.restart()
	for key, data := range r.objects("") {
		path := r.store.(storage.Local).Path(key)
		r.must(os.WriteFile(path, []byte(data[:len(data)-1]), 0o600))
		report, err := r.Check(r.ctx, Check{Find: "about"})
		r.equal([]any{report.OK, len(report.Damage), len(report.Found), err}, []any{false, 1, 2, nil})
		r.equal(report.Damage[0].Object, key)
		r.must(os.WriteFile(path, []byte(data), 0o600))
	}
}
