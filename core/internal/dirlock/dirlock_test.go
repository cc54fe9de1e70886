package dirlock

import (
	"syscall"
	"testing"

	"searchd/internal/testkit/check"
)

// A child process holds such a copy between fork and exec.
func TestAReleasedLockIsFreeWhileACopyOfItsDescriptorIsOpen(t *testing.T) {
	path := t.TempDir()
	first, err := Take(path)
	check.NoError(t, err)
	copied, err := syscall.Dup(int(first.file.Fd()))
	check.NoError(t, err)
	check.NoError(t, first.Release())

	second, err := Take(path)
	check.NoError(t, err)
	check.NoError(t, second.Release())
	check.NoError(t, second.Release())
	check.NoError(t, syscall.Close(copied))
}
