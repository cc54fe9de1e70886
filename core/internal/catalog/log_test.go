package catalog

import (
	"errors"
	"io"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"searchd/core/internal/fakestore"
	"searchd/core/storage"
)

var errLost = errors.New("no reply")

// A testWriter is a Log with a client of its own.
type testWriter struct {
	*Log
	t      *testing.T
	client *fakestore.Store
}

// withTwoWriters runs a test with two writers of one scope, at its first root.
func withTwoWriters(t *testing.T, test func(t *testing.T, a, b testWriter)) {
	synctest.Test(t, func(t *testing.T) {
		bucket := fakestore.New()
		open := func() testWriter {
			client := bucket.Client()
			a := testWriter{NewLog(client, "s"), t, client}
			a.want(a.Open(t.Context()), nil)
			return a
		}
		a := open()
		a.want(a.commit(), nil)
		test(t, a, open())
	})
}

func (a testWriter) want(err, want error) {
	a.t.Helper()
	if !errors.Is(err, want) {
		a.t.Fatalf("got %v, want %v", err, want)
	}
}

func (a testWriter) upload() ID {
	id := a.Begin()
	a.want(WriteBlob(a.t.Context(), a.client, "s", id, nil), nil)
	return id
}

// commit makes a root that reaches just these objects.
func (a testWriter) commit(ids ...ID) error {
	next := a.Root().Clone()
	next.Segments = nil
	for _, id := range ids {
		next.Segments = append(next.Segments, Segment{ID: id})
		defer a.End(id)
	}
	return a.Commit(a.t.Context(), next, Commit{}, func() error { return nil })
}

func (a testWriter) collect(grace time.Duration) (*Collection, error) {
	pass := a.Collect()
	a.want(pass.List(a.t.Context()), nil)
	if err := a.Choose(pass, grace); err != nil {
		return nil, err
	}
	return pass, pass.Delete(a.t.Context())
}

func (a testWriter) wantStored(id ID, want bool) {
	a.t.Helper()
	if _, got := a.client.Objects()[id.Key("s")]; got != want {
		a.t.Fatalf("stored is %t, want %t", got, want)
	}
}

// onCreate intercepts the creates of this writer.
func (a testWriter) onCreate(f func(effect func() error) error) {
	a.client.Intercept(func(call fakestore.Call, effect func() error) error {
		if call.Op == "create" {
			return f(effect)
		}
		return effect()
	})
}

func TestStalledWriterThatCreatesAPrunedNumberIsFenced(t *testing.T) {
	withTwoWriters(t, func(t *testing.T, a, b testWriter) {
		for range 4 {
			b.want(b.commit(), nil)
		}
		time.Sleep(rootGrace)
		_, err := b.collect(0)
		b.want(err, nil)
		a.onCreate(func(effect func() error) error {
			a.want(effect(), nil)
			return nil
		})
		a.want(a.commit(), ErrFenced)
	})
}

func TestFencedWriterAbandonsItsUploadsAndRaisesItsEpoch(t *testing.T) {
	withTwoWriters(t, func(t *testing.T, a, b testWriter) {
		early := a.upload()
		b.want(b.commit(), nil)
		a.want(a.commit(), ErrFenced)
		a.want(a.commit(early), ErrFenced)
		a.want(a.commit(a.upload()), nil)
		if a.Root().Epoch <= b.Root().Epoch {
			t.Fatalf("epoch %d follows %d", a.Root().Epoch, b.Root().Epoch)
		}
	})
}

func TestLostReplyIsDecidedByTheCommitsID(t *testing.T) {
	for later, want := range map[int]error{0: nil, commitsKept - 1: nil, commitsKept: ErrAmbiguous} {
		withTwoWriters(t, func(t *testing.T, a, b testWriter) {
			a.onCreate(func(effect func() error) error {
				a.client.Intercept(nil)
				a.want(effect(), nil)
				b.want(b.Confirm(t.Context()), ErrFenced)
				for range later {
					b.want(b.commit(), nil)
				}
				return errLost
			})
			a.want(a.commit(), want)
			if later > 0 && a.Owner() {
				t.Fatal("a writer that has been overtaken would collect")
			}
		})
	}
}

func TestAmbiguousCommitKeepsItsUploadsUntilItsNumberIsDecided(t *testing.T) {
	withTwoWriters(t, func(t *testing.T, a, _ testWriter) {
		id := a.upload()
		a.onCreate(func(func() error) error { return errLost })
		a.want(a.commit(id), ErrAmbiguous)
		if err := a.Open(t.Context()); err == nil || errors.Is(err, ErrAmbiguous) {
			t.Fatalf("the next write, which sent nothing, got %v", err)
		}
		_, err := a.collect(0)
		a.want(err, errNotOwner)

		a.client.Intercept(nil)
		a.want(a.Open(t.Context()), nil)
		_, err = a.collect(0)
		a.want(err, nil)
		a.wantStored(a.Root().Segments[0].ID, true)
	})
}

func TestRefusalIsNotAmbiguousUnlessAReplyWasLostBefore(t *testing.T) {
	withTwoWriters(t, func(t *testing.T, a, _ testWriter) {
		a.onCreate(func(func() error) error { return storage.ErrFull })
		if err := a.commit(); !errors.Is(err, storage.ErrFull) || errors.Is(err, ErrAmbiguous) || !a.Ready() {
			t.Fatalf("got %v", err)
		}
		next := errLost
		a.onCreate(func(func() error) (err error) {
			err, next = next, storage.ErrFull
			return err
		})
		a.want(a.commit(), ErrAmbiguous)
	})
}

func TestCollectionSparesWhatIsReachedInFlightNewerOrInGrace(t *testing.T) {
	withTwoWriters(t, func(t *testing.T, a, b testWriter) {
		_, err := b.collect(0)
		b.want(err, errNotOwner)

		old, kept := a.upload(), a.upload()
		a.want(a.commit(old, kept), nil)
		time.Sleep(time.Hour)
		a.want(a.commit(kept), nil)
		flying, newer := a.upload(), b.upload()

		time.Sleep(time.Minute - 1)
		_, err = a.collect(time.Minute)
		a.want(err, nil)
		a.wantStored(old, true)
		time.Sleep(time.Nanosecond)
		pass, err := a.collect(time.Minute)
		a.want(err, nil)
		for id, want := range map[ID]bool{old: false, kept: true, flying: true, newer: true} {
			a.wantStored(id, want)
		}
		if roots, _ := listObjects(t.Context(), a.client, rootsFolder); len(roots) != rootsKept || !pass.EpochRaised || pass.ErasedThrough != 0 {
			t.Fatalf("roots %v after %+v", roots, pass)
		}

		// A commit under the raised epoch makes the other's orphan garbage. The upload
		// in flight may hold what was removed after it began.
		began := a.Root().Number
		a.want(a.commit(kept), nil)
		pass, err = a.collect(time.Minute)
		a.want(err, nil)
		a.wantStored(newer, false)
		if pass.ErasedThrough != began {
			t.Fatalf("erased up to root %d, want %d", pass.ErasedThrough, began)
		}
	})
}

func TestFailingStoreNeverMakesAScopeLookEmpty(t *testing.T) {
	withTwoWriters(t, func(t *testing.T, a, b testWriter) {
		for _, c := range []struct {
			op    string
			times int
			err   error
			loads bool
		}{{"get", 2, storage.ErrNotFound, true}, {"get", 99, storage.ErrNotFound, false}, {"list", 99, errLost, false}} {
			b.client.Intercept(func(call fakestore.Call, effect func() error) error {
				if call.Op == c.op && c.times > 0 {
					c.times--
					return c.err
				}
				return effect()
			})
			if root, err := Load(t.Context(), b.client, "s"); (err == nil) != c.loads || err == nil && root.Number != 1 {
				t.Fatalf("%+v gave %+v, %v", c, root, err)
			}
		}
		a.client.Intercept(func(fakestore.Call, func() error) error { return nil }) // Lists nothing.
		a.want(a.Confirm(t.Context()), errListingBehind)
	})
}

func TestScopesListInByteOrderOnceEach(t *testing.T) {
	store, want := fakestore.New(), []string{"a", "a-b", "a0", "a_b", "b"}
	for _, name := range want {
		for number := range pageSize/2 + 1 {
			if err := store.Create(t.Context(), rootKey(name, uint64(number)+1), func(io.Writer) error { return nil }); err != nil {
				t.Fatal(err)
			}
		}
	}
	for skip, after := range []string{"", "a", "a-b"} {
		var got []string
		for name, err := range Scopes(t.Context(), store, after) {
			if err != nil {
				t.Fatal(err)
			}
			got = append(got, name)
		}
		if !slices.Equal(got, want[skip:]) {
			t.Errorf("after %q: %v", after, got)
		}
	}
}
