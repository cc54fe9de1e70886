package catalog

import (
	"slices"
	"testing"
	"time"

	"searchd/core/internal/fakestore"
)

// beforeGet runs f between this writer's next list and get.
func (a testWriter) beforeGet(f func()) {
	a.client.Intercept(func(call fakestore.Call, effect func() error) error {
		if call.Op == "get" {
			a.client.Intercept(nil)
			f()
		}
		return effect()
	})
}

// overtake commits twice, and prunes what it may after a wait.
func (a testWriter) overtake(wait time.Duration) {
	a.want(a.commit(), nil)
	a.want(a.commit(), nil)
	time.Sleep(wait)
	_, err := a.collect(0)
	a.want(err, nil)
}

func TestLoadNeverReturnsALateRootUnderAPrunedKey(t *testing.T) {
	for _, wait := range []time.Duration{0, rootGrace/2 - 1, rootGrace - 1, rootGrace, time.Hour} {
		withTwoWriters(t, func(t *testing.T, a, stalled testWriter) {
			a.want(a.commit(), nil)
			reader := testWriter{t: t, client: a.client.Client()}
			reader.beforeGet(func() {
				a.overtake(wait)
				stalled.want(stalled.commit(), ErrFenced)
			})
			root, err := Load(t.Context(), reader.client, "s")
			a.want(err, nil)
			if got, want := root.Commits[root.Number-1].ID, a.Root().Commits[root.Number-1].ID; got != want {
				t.Fatalf("after %v, got a root %d that was never committed", wait, root.Number)
			}
		})
	}
}

func TestOwnLateRootUnderAPrunedKeyIsNotTakenForCommitted(t *testing.T) {
	withTwoWriters(t, func(t *testing.T, a, b testWriter) {
		b.want(b.commit(), nil)
		var late func() error
		a.onCreate(func(effect func() error) error {
			late = effect
			a.beforeGet(func() {
				b.overtake(rootGrace)
				a.want(late(), nil)
			})
			return errLost
		})
		a.want(a.commit(), ErrFenced)
	})
}

func TestOnlyASlowLoadListsAgain(t *testing.T) {
	for delay, want := range map[time.Duration][]string{rootGrace/4 - 1: {"list", "get"}, time.Minute: {"list", "get", "list"}} {
		withTwoWriters(t, func(t *testing.T, a, _ testWriter) {
			var ops []string
			a.client.Intercept(func(call fakestore.Call, effect func() error) error {
				ops = append(ops, call.Op)
				time.Sleep(delay)
				return effect()
			})
			if _, err := Load(t.Context(), a.client, "s"); err != nil || !slices.Equal(ops, want) {
				t.Fatalf("with calls of %v: %v, %v", delay, ops, err)
			}
		})
	}
}
