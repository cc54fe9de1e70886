package endtoend

import (
	"cmp"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"searchd/internal/testkit/check"
)

func TestKillsUnderLoadLoseNothingAndKeepHistoriesLinearizable(t *testing.T) {
	rounds := uint64(200)
	if testing.Short() {
		rounds = 5
	}
	w, r := newWorkload(t), rand.New(rand.NewPCG(1, 1))
	var version uint64
	segments := 0
	for round := range rounds {
		life := time.Duration(r.Int64N(int64(40 * time.Millisecond)))
		if round%4 == 0 { // Long enough to meet a collection.
			life += 80 * time.Millisecond
		}
		w.round(round, life, func() {
			if round%20 == 4 {
				awaitAnErasure(t, w.server)
			}
			status, err := w.server.Status(t.Context(), scope)
			if err != nil || status.Version < version {
				t.Errorf("round %d: version %d follows %d, with error %v", round, status.Version, version, err)
			}
			version, segments = status.Version, status.Segments
		})
		if t.Failed() {
			t.FailNow()
		}
	}
	t.Logf("%d requests: %d changes, %d conflicts, %d cut off; version %d in %d segments",
		len(w.history), w.counts[changed], w.counts[conflicted], w.counts[unknownOutcome], version, segments)
	if !testing.Short() && (w.counts[conflicted] == 0 || uint64(segments) > version/4) {
		t.Error("the load did not bring about conflicts and merges")
	}

	w.server.Start()
	w.server.AwaitIdle()
	w.readAll(w.server, scope)
	if wrong := notLinearizable(w.history); len(wrong) > 0 {
		t.Errorf("the histories of %q are not linearizable", wrong)
	}
}

// awaitAnErasure waits for the earliest deadline to move, which it does only
// when an erasure is done.
func awaitAnErasure(t *testing.T, s *Server) {
	var first *time.Time
	var statusErr error
	late := check.Poll(check.HangTimeout/4, func() error {
		status, err := s.Status(t.Context(), scope)
		due := status.Erasure.DueAt
		statusErr = err
		if err != nil || first != nil && (due == nil || due.After(*first)) {
			return nil
		}
		first = cmp.Or(first, due)
		return fmt.Errorf("under load, the erasure due at %v was not done", first)
	})
	if err := errors.Join(statusErr, late); err != nil {
		t.Error(err)
	}
}

func TestTheCheckerNoticesAServerThatLostWrites(t *testing.T) {
	w := newWorkload(t)
	w.round(0, 0, func() {})
	backup := filepath.Join(t.TempDir(), "backup")
	w.server.must(os.CopyFS(backup, os.DirFS(w.server.Storage)))
	w.server.Start()
	w.dying.Store(false)
	w.send(nil, request{register: "lost", value: "r0"})
	w.server.Kill()

	w.server.Storage = backup
	w.server.Start()
	w.readAll(w.server, scope)
	if wrong := notLinearizable(w.history); !slices.Equal(wrong, []string{"lost"}) {
		t.Errorf("the checker blames %q", wrong)
	}
}
