package dir

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"searchd/core/internal/reserve"
	"searchd/core/storage"
	"searchd/internal/limits"
	"searchd/internal/testkit/check"
	"searchd/internal/testkit/testenv"
)

// onFullDisk returns a store with a whole reserve, and a function that takes all free room again.
func onFullDisk(t *testing.T) (*Store, func()) {
	disk := testenv.Tmpfs(t, fmt.Sprintf("size=%d", limits.ReserveShare*limits.ReserveFiles*limits.ReserveFileSize))
	s := open(t, filepath.Join(disk, "data"))
	check.NoError(t, s.Sweep(t.Context()))
	filler := check.Must(os.Create(filepath.Join(disk, "filler")))
	t.Cleanup(func() { filler.Close() })
	block := make([]byte, 1<<20)
	fill := func() {
		for {
			_, err := filler.Write(block)
			if errors.Is(err, syscall.ENOSPC) {
				return
			}
			check.NoError(t, err)
		}
	}
	fill()
	return s, fill
}

const sparesForDrops = limits.ReserveFiles / limits.ReserveForDrops

func TestAClaimReachesItsPartOfTheReserveAndNoFurther(t *testing.T) {
	s, _ := onFullDisk(t)
	create := func(claim reserve.Claim, key string, size int) error {
		return s.Create(reserve.With(t.Context(), claim), key, text(strings.Repeat("x", size)))
	}
	const most, rest = (limits.ReserveFiles - sparesForDrops) * limits.ReserveFileSize, sparesForDrops * limits.ReserveFileSize
	check.Equal(t, errors.Is(create(reserve.None, "a", 1), storage.ErrFull), true)
	check.Equal(t, errors.Is(create(reserve.Most, "a", most+1), storage.ErrFull), true)
	check.NoError(t, create(reserve.Most, "a", most))
	check.Equal(t, errors.Is(create(reserve.Most, "b", 1), storage.ErrFull), true)
	check.Equal(t, errors.Is(create(reserve.All, "b", rest+1), storage.ErrFull), true)
	check.NoError(t, create(reserve.All, "b", rest))

	check.NoError(t, s.Delete(t.Context(), "a", "b"))
	check.Equal(t, errors.Is(create(reserve.None, "a", 1), storage.ErrFull), true) // The reserve has taken that room.
	check.NoError(t, create(reserve.All, "a", most+rest))
}

func TestEachSpareServesOneObjectEvenIfAnotherProgramTakesAllThatIsFreed(t *testing.T) {
	s, fill := onFullDisk(t)
	s.syncFile = func(*os.File) error { fill(); return nil }
	s.sync = func(string) error { fill(); return nil }
	for n := range limits.ReserveFiles {
		claim := reserve.Most
		if n >= limits.ReserveFiles-sparesForDrops {
			claim = reserve.All
		}
		check.NoError(t, s.Create(reserve.With(t.Context(), claim), fmt.Sprint(n), text("root")))
	}
}
