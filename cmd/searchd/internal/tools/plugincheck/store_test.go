package plugincheck

import (
	"context"
	"io"
	"path/filepath"
	"strings"
	"testing"

	"searchd/core/storage"
	"searchd/core/storage/dir"
	"searchd/host"
	"searchd/internal/testkit/testenv"
)

func TestAStorePassesOnlyWithItsGrant(t *testing.T) {
	module := filepath.Join(testenv.Root(t), "testdata", "abi1", "store.wasm")
	for folder, want := range map[string]string{t.TempDir(): "", "": "FAIL conformance"} {
		faults, details := check(t, host.Plugin{Module: module, Folder: folder})
		if faults != want || strings.Contains(details, "deletion: nothing is left") != (want == "") {
			t.Errorf("got %q, want %q\n%s", faults, want, details)
		}
	}
}

// A brokenStore ignores ranges, taken keys and deletions.
type brokenStore struct{ storage.Store }

func (s brokenStore) Get(ctx context.Context, key string, _, _ int64) (io.ReadCloser, error) {
	return s.Store.Get(ctx, key, 0, storage.ToEnd)
}

func (s brokenStore) Create(ctx context.Context, key string, write func(io.Writer) error) error {
	_ = s.Store.Create(ctx, key, write)
	return nil
}

func (brokenStore) Delete(context.Context, ...string) error { return nil }

func TestEachFaultOfAStoreFailsItsOwnTest(t *testing.T) {
	store, err := dir.Open(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	defer store.Close()
	trial := &storeCheck{ctx: t.Context(), store: brokenStore{store}}
	for want, err := range map[string]error{"from byte 2": trial.basics(), "racing creates": trial.createOnly(), "not found": trial.clear()} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
