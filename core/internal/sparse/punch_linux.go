package sparse

import (
	"os"

	"golang.org/x/sys/unix"
)

// punch frees a range of a file, which then reads as zeros.
func punch(file *os.File, offset, length int64) error {
	return os.NewSyscallError("fallocate", unix.Fallocate(int(file.Fd()), unix.FALLOC_FL_PUNCH_HOLE|unix.FALLOC_FL_KEEP_SIZE, offset, length))
}
