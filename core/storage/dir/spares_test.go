package dir

import (
	"io"
	"os"
	"path/filepath"
	"testing"

	"searchd/core/internal/reserve"
	"searchd/internal/limits"
	"searchd/internal/testkit/check"
)

func text(content string) func(io.Writer) error {
	return func(w io.Writer) error {
		_, err := io.WriteString(w, content)
		return err
	}
}

func TestASweepMakesTheReserveWhichHoldsNoObject(t *testing.T) {
	s := open(t, t.TempDir())
	for range 2 {
		check.NoError(t, s.Sweep(t.Context()))
		check.Equal(t, len(check.Must(os.ReadDir(s.Path(reserveFolder)))), limits.ReserveFiles)
		check.Equal(t, len(check.Must(s.List(t.Context(), "", "", 10))), 0)
		check.Equal(t, len(check.Must(s.Unfinished(t.Context()))), 0)
		check.NoError(t, os.RemoveAll(s.Path(reserveFolder)))
	}
}

func TestAnObjectWithAClaimIsWrittenOverASpare(t *testing.T) {
	s := open(t, t.TempDir())
	check.NoError(t, s.Sweep(t.Context()))
	spare := check.Must(os.Open(s.spares.bestFit(reserve.Most, 1)))
	defer spare.Close()
	check.NoError(t, s.Create(reserve.With(t.Context(), reserve.Most), "key", text("new")))
	check.Equal(t, os.SameFile(check.Must(spare.Stat()), check.Must(os.Stat(s.Path("key")))), true)
	check.Equal(t, string(check.Must(os.ReadFile(s.Path("key")))), "new")
}

func TestASpareWithASecondNameIsNeverWrittenTo(t *testing.T) {
	s := open(t, t.TempDir())
	check.NoError(t, s.Create(t.Context(), "old", text("old")))
	for n := range s.spares.count {
		check.NoError(t, os.Remove(s.spares.path(n)))
		check.NoError(t, os.Link(s.Path("old"), s.spares.path(n)))
	}
	check.NoError(t, s.Create(reserve.With(t.Context(), reserve.Most), "new", text("new")))
	check.Equal(t, string(check.Must(os.ReadFile(s.Path("old")))), "old")
}

func TestAFolderWhoseFileIsReplacedNeverListsEmpty(t *testing.T) {
	s := open(t, t.TempDir())
	check.NoError(t, s.Create(t.Context(), "roots/old", empty))
	check.NoError(t, os.Symlink("nowhere", s.Path("roots/link")))
	s.sync = func(folder string) error { // The first listing syncs between reading the folder and its files' sizes.
		s.sync = syncFolder
		return os.Rename(filepath.Join(folder, "old"), filepath.Join(folder, "new"))
	}
	listed := check.Must(s.List(t.Context(), "roots/", "", 1))
	check.Equal(t, len(listed), 1)
	check.Equal(t, listed[0].Key, "roots/new")
}
