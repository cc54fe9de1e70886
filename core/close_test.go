package core

import (
	"log/slog"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"searchd/core/internal/fakestore"
)

func TestAClosedEngineDoesNotWakeForItsPendingErasure(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var log strings.Builder
		r := newFixture(t, fakestore.New(), Options{Logger: slog.New(slog.NewTextHandler(&log, nil))})
		r.shelve(2)
		r.remove(markOfBook(1))
		r.equal(r.status().Erasure.Pending, true)
		r.must(r.engine.Close())
		log.Reset()
		advanceClock(time.Hour)
		r.equal(log.String(), "")
	})
}
