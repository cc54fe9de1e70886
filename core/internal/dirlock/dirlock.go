// Package dirlock gives one process at a time the use of a directory. The
// system drops the lock when its holder dies, so none is ever left behind.
package dirlock

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
)

const maxAddress = 4096

// A HeldError says that another process has the directory.
type HeldError struct {
	Path string
	// Address is where the holder serves, or "" if it has not said.
	Address string
}

func (e *HeldError) Error() string {
	if e.Address == "" {
		return fmt.Sprintf("%s is in use by another process: wait for it, stop it, or use another directory", e.Path)
	}
	return fmt.Sprintf("%s is in use by the server at %s: go through it, stop it, or use another directory", e.Path, e.Address)
}

// A Lock is the exclusive use of a directory. Its file holds the announced address.
type Lock struct {
	file     *os.File
	released sync.Once
}

// Take locks an existing directory, or fails at once with a *HeldError.
func Take(path string) (*Lock, error) {
	file, err := os.OpenFile(filepath.Join(path, ".lock"), os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return nil, err
	}
	err = syscall.Flock(int(file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB)
	if errors.Is(err, syscall.EWOULDBLOCK) {
		address, _ := io.ReadAll(io.LimitReader(file, maxAddress)) // The address is only a hint.
		file.Close()
		line, _, _ := strings.Cut(string(address), "\n")
		return nil, &HeldError{Path: path, Address: line}
	}
	lock := &Lock{file: file}
	if err == nil {
		err = lock.Announce("") // A dead holder's address must not pass for ours.
	}
	if err != nil {
		file.Close()
		return nil, fmt.Errorf("lock %s: %w", path, err)
	}
	return lock, nil
}

// Announce records the address that a HeldError will report. It writes in place,
// so that the file keeps its block for a time when the disk is full.
func (l *Lock) Announce(address string) error {
	if _, err := l.file.WriteAt([]byte(address+"\n"), 0); err != nil {
		if cleared := l.file.Truncate(0); cleared != nil || address == "" {
			return cleared
		}
		return err
	}
	return l.file.Truncate(int64(len(address)) + 1)
}

// Release gives the directory up. A second call does nothing.
func (l *Lock) Release() (err error) {
	l.released.Do(func() {
		// Closing alone is not enough. A child process that is being started has a
		// copy of the descriptor until it runs its program, and the copy keeps the lock.
		err = errors.Join(os.NewSyscallError("flock", syscall.Flock(int(l.file.Fd()), syscall.LOCK_UN)), l.file.Close())
	})
	return err
}
