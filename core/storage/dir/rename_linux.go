package dir

import "golang.org/x/sys/unix"

// renameIfAbsent looks and renames in one call, and reports whether it renamed.
// Not every file system can, so after a failure the caller looks and renames in two steps.
func renameIfAbsent(from, to string) bool {
	return unix.Renameat2(unix.AT_FDCWD, from, unix.AT_FDCWD, to, unix.RENAME_NOREPLACE) == nil
}
