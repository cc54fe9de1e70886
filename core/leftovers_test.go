package core

import (
	"context"
	"errors"
	"io"
	"os"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"searchd/core/internal/catalog"
	"searchd/core/internal/fakestore"
)

// putPair commits a segment with one source to remove, and one to keep.
func (r *fixture) putPair(name string) {
	r.commit(Batch{Ops: puts(note(name+"-gone", "r1"), note(name+"-kept", "r1"))})
}

func TestEraseFinishesWhatIsOwedAndMergesNothingElse(t *testing.T) {
	withClock(t, func(r *fixture) {
		for _, name := range []string{"a", "b", "c"} {
			r.putPair(name)
		}
		stopped, stop := context.WithCancel(r.ctx)
		stop()
		r.must(r.engine.Erase(stopped))
		r.remove("a-gone")
		r.equal(errors.Is(r.engine.Erase(stopped), context.Canceled), true)
		r.restart()
		r.must(r.engine.Erase(r.ctx))
		r.equal([]any{r.holds("a-gone"), r.engine.Busy(), r.status().Segments, len(r.revisions())}, []any{false, false, 3, 5})
	})
}

func TestDamagedSegmentDoesNotBlockTheErasureOfOthers(t *testing.T) {
	for name, damage := range map[string]func(path, data string) error{
		"flipped": func(path, data string) error {
			return os.WriteFile(path, []byte(strings.Replace(data, "bad", "sad", 1)), 0o600)
		},
		"truncated": func(path, _ string) error { return os.Truncate(path, 9) },
		"lost":      func(path, _ string) error { return os.Remove(path) },
	} {
		for _, restart := range []bool{false, true} {
			if name == "lost" && !restart {
				continue // Its mapping is still whole.
			}
			synctest.Test(t, func(t *testing.T) {
				store := tempStore(t)
				r := newFixture(t, store, Options{})
				r.putPair("bad")
				bad := r.objects("data/")
				r.putPair("good")
				r.remove("bad-gone")
				r.remove("good-gone")
				for key, data := range bad {
					r.must(damage(store.Path(key), data))
				}
				if restart {
					r.restart()
				}
				advanceClock(3 * time.Minute)
				r.equal([]any{name, r.holds("good-gone"), r.engine.Busy()}, []any{name, false, true})
				_ = r.refused(r.engine.Erase(r.ctx), ErrCorrupt)

				for key, data := range bad {
					r.must(os.WriteFile(store.Path(key), []byte(data), 0o600))
					r.must(os.Chtimes(store.Path(key), time.Time{}, time.Unix(1, 0)))
				}
				advanceClock(18 * time.Minute)
				r.equal([]any{name, r.holds("bad-gone"), r.engine.Busy()}, []any{name, false, false})
				r.equal(r.revisions(), map[string]string{"bad-kept": "r1", "good-kept": "r1"})
			})
		}
	}
}

func TestStartCollectsOrphansWhereNobodyElseCanBeWriting(t *testing.T) {
	for _, state := range []string{"live", "ended", "rootless"} {
		t.Run(state, func(t *testing.T) {
			withClock(t, func(r *fixture) {
				if state != "rootless" {
					r.put(note("a", "r1"))
				}
				if state == "ended" {
					_, err := r.End(r.ctx)
					r.must(err)
				}
				advanceClock(time.Hour)
				before := r.status()
				r.must(r.engine.Close())
				r.must(r.store.Create(r.ctx, catalog.ID{Epoch: 7, Nonce: 1}.Key("notes"), func(w io.Writer) error {
					_, err := io.WriteString(w, "unacknowledged")
					return err
				}))
				r.start()
				advanceClock(3 * time.Minute)
				_, remote := r.store.(*fakestore.Store)
				stays := state == "rootless" || remote && state == "live"
				r.equal([]any{r.holds("unacknowledged"), r.engine.Busy(), r.status().Version}, []any{stays, false, before.Version})
			})
		})
	}
}
