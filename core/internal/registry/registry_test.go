package registry

import (
	"context"
	"fmt"
	"log/slog"
	"runtime"
	"testing"
	"testing/synctest"
	"time"

	"searchd/core/internal/catalog"
	"searchd/core/internal/fakestore"
	"searchd/core/internal/writer"
)

func TestMissingScopesAreForgottenAndIdleOnesHoldNoGoroutine(t *testing.T) {
	const scopes = 100
	synctest.Test(t, func(t *testing.T) {
		r, err := Open(Config{
			OpenScopes: scopes, Store: fakestore.New(), CacheDir: t.TempDir(), Logger: slog.New(slog.DiscardHandler),
			Tuning: func(string) writer.Tuning { return writer.Tuning{EraseWithin: time.Minute} },
		})
		if err != nil {
			t.Fatal(err)
		}
		defer r.Close()
		end := writer.Edit{Apply: func(_ context.Context, d *writer.Draft) error {
			d.Clear(catalog.Ended)
			return nil
		}}
		before := runtime.NumGoroutine()
		for i := range scopes {
			snapshot, err := r.SnapshotFor(t.Context(), fmt.Sprint("missing", i), "")
			if err != nil {
				t.Fatal(err)
			}
			snapshot.Release()
			if err := r.Use(fmt.Sprint("written", i), func(s *Scope) error { return s.Do(t.Context(), end) }); err != nil {
				t.Fatal(err)
			}
		}
		synctest.Wait()
		open := 0
		r.each(func(*Scope) { open++ })
		if gained := runtime.NumGoroutine() - before; open != scopes || gained > scopes/10 {
			t.Fatalf("%d scopes are open, with %d more goroutines", open, gained)
		}
	})
}
