package sparse

import (
	"os"

	"golang.org/x/sys/unix"
)

// punch frees a range of a file, which then reads as zeros.
func punch(file *os.File, offset, length int64) error {
	// An fpunchhole_t is laid out as the start of an fstore_t, for which there is a call.
	return os.NewSyscallError("fcntl", unix.FcntlFstore(file.Fd(), unix.F_PUNCHHOLE, &unix.Fstore_t{Offset: offset, Length: length}))
}
