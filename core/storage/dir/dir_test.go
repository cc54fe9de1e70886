package dir

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"searchd/core/storage"
	"searchd/core/storage/storagetest"
	"searchd/internal/testkit/check"
)

func open(t testing.TB, path string) *Store {
	s, err := Open(path)
	check.NoError(t, err)
	t.Cleanup(func() { check.NoError(t, s.Close()) })
	return s
}

func empty(io.Writer) error { return nil }

func TestConformance(t *testing.T) {
	storagetest.Run(t, func(t *testing.T) storage.Store { return open(t, filepath.Join(t.TempDir(), "new", "data")) })
}

func TestSecondOpenLearnsOnlyThePresentHoldersAddress(t *testing.T) {
	path := t.TempDir()
	wantHeld := func(address string) {
		t.Helper()
		_, err := Open(path)
		if held, ok := errors.AsType[*HeldError](err); !ok || held.Address != address {
			t.Fatalf("got %v, want it held by %q", err, address)
		}
	}
	first := open(t, path)
	check.NoError(t, first.Announce("http://127.0.0.1:8080"))
	wantHeld("http://127.0.0.1:8080")
	check.NoError(t, first.Close())
	if err := first.Create(t.Context(), "late", empty); !errors.Is(err, fs.ErrClosed) {
		t.Fatalf("a write without the lock gave %v", err)
	}
	open(t, path)
	wantHeld("")
}

func TestSweepRemovesADeadWritersFiles(t *testing.T) {
	s := open(t, t.TempDir())
	left := filepath.Join(s.root, unfinished, "left")
	check.NoError(t, os.WriteFile(left, []byte("secret"), 0o600))
	check.NoError(t, s.Sweep(t.Context()))
	if _, err := os.Stat(left); !errors.Is(err, fs.ErrNotExist) {
		t.Fatalf("the file is still there: %v", err)
	}
}

func TestKeysStayInsideTheDirectoryAndOffDotFiles(t *testing.T) {
	s := open(t, filepath.Join(t.TempDir(), "data"))
	for _, key := range []string{"", ".lock", "../out", "a/../../out", "a//b", "a/", "a/.b"} {
		if err := s.Create(t.Context(), key, empty); !errors.Is(err, storage.ErrRefused) {
			t.Errorf("Create(%q) gave %v", key, err)
		}
	}
	for _, prefix := range []string{"", ".", "../"} {
		if found, err := s.List(t.Context(), prefix, "", 10); err != nil || len(found) > 0 {
			t.Errorf("List(%q) = %v, %v", prefix, found, err)
		}
	}
}

func TestVanishedDirectoryDoesNotLookEmpty(t *testing.T) {
	s := open(t, filepath.Join(t.TempDir(), "data"))
	check.NoError(t, os.Rename(s.root, s.root+".moved"))
	if _, err := s.List(t.Context(), "roots/", "", 10); err == nil {
		t.Fatal("the listing succeeded")
	}
}

func TestFullDiskIsErrFull(t *testing.T) {
	err := open(t, t.TempDir()).Create(t.Context(), "key", func(io.Writer) error { return syscall.ENOSPC })
	if !errors.Is(err, storage.ErrFull) {
		t.Fatalf("got %v", err)
	}
}

func TestNothingLooksGoneUntilAFailedSyncIsMadeGood(t *testing.T) {
	list := func(s *Store) error {
		_, err := s.List(t.Context(), "data/", "", 10)
		return err
	}
	sweep := func(s *Store) error { return s.Sweep(t.Context()) }
	for name, c := range map[string]struct{ change, look func(*Store) error }{
		"delete": {func(s *Store) error { return s.Delete(t.Context(), "data/old") }, list},
		"create": {func(s *Store) error { return s.Create(t.Context(), "data/new", empty) }, list},
		"sweep": {func(s *Store) error {
			check.NoError(t, os.WriteFile(filepath.Join(s.root, unfinished, "left"), nil, 0o600))
			return sweep(s)
		}, sweep},
	} {
		s := open(t, t.TempDir())
		check.NoError(t, s.Create(t.Context(), "data/old", empty))
		check.NoError(t, c.look(s))
		s.sync = func(string) error { return syscall.EIO }
		check.NoError(t, c.look(s)) // It has nothing to sync.
		if changed, looked := c.change(s), c.look(s); !errors.Is(changed, syscall.EIO) || !errors.Is(looked, syscall.EIO) {
			t.Errorf("%s gave %v, and the next look %v", name, changed, looked)
		}
		s.sync = syncFolder
		check.NoError(t, c.look(s))
	}
}
