package host

import (
	"bytes"
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"searchd/core"
	"searchd/core/storage"
	"searchd/core/storage/storagetest"
	"searchd/host/internal/store"
	w "searchd/internal/testkit/wasmtest"
)

const frozenStore = frozenFolder + "store.wasm"

func storeOK(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// storesOf returns a way to open stores of one plugin, by prefix.
func storesOf(t *testing.T, decl Plugin) func(prefix string) storage.Store {
	h, err := New(Options{Plugins: map[string]Plugin{"kept": decl}})
	storeOK(t, err)
	t.Cleanup(func() { storeOK(t, h.Close()) })
	return func(prefix string) storage.Store {
		s, err := h.Store("kept", prefix)
		storeOK(t, err)
		return s
	}
}

func putObject(ctx context.Context, s storage.Store, key string, data []byte) error {
	return s.Create(ctx, key, func(w io.Writer) error { _, err := w.Write(data); return err })
}

func getObject(ctx context.Context, s storage.Store, key string, offset, length int64) ([]byte, error) {
	body, err := s.Get(ctx, key, offset, length)
	if err != nil {
		return nil, err
	}
	defer body.Close()
	return io.ReadAll(body)
}

func TestTheFrozenStoreOfVersion1Conforms(t *testing.T) {
	storagetest.Run(t, func(t *testing.T) storage.Store {
		return storesOf(t, Plugin{Module: frozenStore, Folder: t.TempDir()})("")
	})
}

func TestOpenStreamsHoldUpNoOtherCall(t *testing.T) {
	s := storesOf(t, Plugin{Module: frozenStore, Folder: t.TempDir()})("")
	data := make([]byte, 3*store.PieceSize)
	storeOK(t, putObject(t.Context(), s, "big", data))
	// These are left open, so closing the host must end them too.
	for range store.MaxWorkingCalls + 1 {
		_, err := s.Get(context.Background(), "big", 0, storage.ToEnd)
		storeOK(t, err)
	}
	storeOK(t, putObject(t.Context(), s, "other", data))
}

func TestAnAbandonedCreateLeavesNoFile(t *testing.T) {
	top, broken := t.TempDir(), errors.New("broken")
	err := storesOf(t, Plugin{Module: frozenStore, Folder: top})("").Create(t.Context(), "key", func(w io.Writer) error {
		_, err := w.Write(make([]byte, 3*store.PieceSize))
		return errors.Join(err, broken)
	})
	drafts, _ := filepath.Glob(filepath.Join(top, "*", "*"))
	if _, absent := os.Stat(filepath.Join(top, "key")); !errors.Is(err, broken) || absent == nil || len(drafts) > 0 {
		t.Fatalf("got %v, the object's %v and the drafts %v", err, absent, drafts)
	}
}

func TestNoLinkLeadsOutOfTheGrantedFolder(t *testing.T) {
	top, outside := t.TempDir(), t.TempDir()
	storeOK(t, os.WriteFile(filepath.Join(outside, "file"), []byte("x"), 0o600))
	storeOK(t, os.Symlink(outside, filepath.Join(top, "link")))
	s, ctx := storesOf(t, Plugin{Module: frozenStore, Folder: top})(""), t.Context()
	_, got := getObject(ctx, s, "link/file", 0, 1)
	_, listed := s.List(ctx, "link/", "", 1)
	if errs := []error{got, listed, putObject(ctx, s, "link/new", nil), s.Delete(ctx, "link/file"), putObject(ctx, s, "../up", nil)}; slices.Contains(errs, nil) {
		t.Errorf("got %v, want only errors", errs)
	}
	if left, _ := filepath.Glob(filepath.Join(outside, "*")); len(left) != 1 || filepath.Base(left[0]) != "file" {
		t.Errorf("the other folder holds %v", left)
	}
}

func TestOnlyAReturnedStatusMakesACreatesOutcomeCertain(t *testing.T) {
	for name, c := range map[string]struct {
		body w.Code
		want error
	}{
		"trap": {w.Code{0x00}, nil}, "unread body": {w.Const(0), nil}, "odd status": {w.Const(99), nil},
		"exists": {w.Const(3), storage.ErrExists}, "full": {w.Const(4), storage.ErrFull}, "refused": {w.Const(5), storage.ErrRefused},
	} {
		m := w.Module{Funcs: []w.Func{{Name: abiMarker}}}
		for _, entry := range store.Kind.Entries {
			m.Funcs = append(m.Funcs, w.Func{Name: entry, Results: 1, Body: c.body})
		}
		path := filepath.Join(t.TempDir(), "store.wasm")
		storeOK(t, os.WriteFile(path, m.Bytes(), 0o600))
		err := putObject(t.Context(), storesOf(t, Plugin{Module: path})(""), "key", []byte("x"))
		for _, certain := range []error{storage.ErrExists, storage.ErrFull, storage.ErrRefused} {
			if errors.Is(err, certain) != errors.Is(c.want, certain) || c.want == nil && !errors.Is(err, core.ErrPluginFailed) {
				t.Errorf("%s gave %v, want %v", name, err, c.want)
			}
		}
	}
}

func TestVault(t *testing.T) {
	top, ctx := t.TempDir(), t.Context()
	withKey := func(digits string) func(string) storage.Store {
		return storesOf(t, Plugin{Module: "builtin:vault", Folder: top, Secrets: map[string]string{"key": strings.Repeat(digits, 32)}})
	}
	open := withKey("5a")
	storagetest.Run(t, func(t *testing.T) storage.Store { return open(t.Name()) })

	const header, block = 24, 64<<10 + 16
	s, data := open("p"), bytes.Repeat([]byte("plainest"), 20_000)
	file := func(key string) string { return filepath.Join(top, "objects", "p", key) }
	storeOK(t, errors.Join(putObject(ctx, s, "a", data), putObject(ctx, s, "b", data)))
	a, errA := os.ReadFile(file("a"))
	b, errB := os.ReadFile(file("b"))
	storeOK(t, errors.Join(errA, errB))
	if bytes.Contains(a, data[:8]) || bytes.Equal(a[:header], b[:header]) {
		t.Error("a file holds plain text, or repeats another's salt")
	}
	for name, damaged := range map[string][]byte{
		"swapped": b, "emptied": nil, "cut between blocks": a[:header+block], "cut to a tag": a[:header+block+16], "cut by a byte": a[:len(a)-1],
		"reordered": slices.Concat(a[:header], a[header+block:header+2*block], a[header:header+block], a[header+2*block:]),
	} {
		storeOK(t, os.WriteFile(file("a"), damaged, 0o600))
		if _, err := getObject(ctx, s, "a", 70_000, storage.ToEnd); err == nil || !strings.Contains(err.Error(), "fails authentication") {
			t.Errorf("an object that was %s gave %v", name, err)
		}
	}

	wrong := withKey("a5")("p")
	for range 2 {
		_, listed := wrong.List(ctx, "", "", 1)
		for _, err := range []error{listed, putObject(ctx, wrong, "c", nil), wrong.Delete(ctx, "b")} {
			if !errors.Is(err, ErrStoreMisconfigured) || !strings.Contains(err.Error(), "wrong key") {
				t.Errorf("a wrong key gave %v", err)
			}
		}
		storeOK(t, os.RemoveAll(filepath.Join(top, "key-check")))
	}

	// Erasure leaves no file: neither an object nor a killed writer's draft.
	storeOK(t, os.WriteFile(filepath.Join(top, ".unfinished", "killed"), b, 0o600))
	storeOK(t, errors.Join(s.Delete(ctx, "a", "b"), s.Sweep(ctx)))
	objects, _ := filepath.Glob(file("*"))
	drafts, _ := filepath.Glob(filepath.Join(top, ".unfinished", "*"))
	if len(objects)+len(drafts) > 0 {
		t.Errorf("%v and %v are left", objects, drafts)
	}
}
