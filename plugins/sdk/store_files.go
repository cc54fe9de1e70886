package sdk

import (
	"errors"
	"io"
	"strconv"
	"strings"
)

// A File is open in a storage plugin's granted folder, until Close or the end
// of the call. Errors about files wrap a StoreError where the outcome is certain.
type File struct{ handle int32 }

// OpenFile opens a file for reading. A path has the form of a key.
func OpenFile(path string) (File, error) {
	handle := hostFileOpen(pass(path))
	return File{handle}, fileError(handle)
}

// CreateFile starts a file that has no name until Publish, and without that
// leaves nothing behind.
func CreateFile() (File, error) {
	handle := hostFileCreate()
	return File{handle}, fileError(handle)
}

// Size returns the size of a file from OpenFile.
func (f File) Size() int64 { return hostFileSize(f.handle) }

// ReadAt implements io.ReaderAt for a file from OpenFile.
func (f File) ReadAt(p []byte, offset int64) (int, error) {
	switch n := hostFileRead(f.handle, offset, address(p), int32(len(p))); {
	case n < 0:
		return 0, fileError(n)
	case int(n) < len(p):
		return int(n), io.EOF
	}
	return len(p), nil
}

// Write appends to a file from CreateFile.
func (f File) Write(p []byte) (int, error) {
	if err := fileError(hostFileWrite(f.handle, address(p), int32(len(p)))); err != nil {
		return 0, err
	}
	return len(p), nil
}

// Publish gives a file from CreateFile its path, atomically and durably, or
// fails with ErrExists. The file takes no more writes.
func (f File) Publish(path string) error {
	ptr, size := pass(path)
	return fileError(hostFilePublish(f.handle, ptr, size))
}

// Close frees the handle.
func (f File) Close() { hostFileClose(f.handle) }

// ListFiles lists the folder's files as Storage.List does objects.
func ListFiles(prefix, after string, limit int) ([]Object, error) {
	prefixPtr, prefixSize := pass(prefix)
	afterPtr, afterSize := pass(after)
	f := File{hostFileList(prefixPtr, prefixSize, afterPtr, afterSize, int32(limit))}
	if err := fileError(f.handle); err != nil {
		return nil, err
	}
	defer f.Close()
	text := make([]byte, f.Size())
	if _, err := f.ReadAt(text, 0); err != nil {
		return nil, err
	}
	var files []Object
	for line := range strings.Lines(string(text)) {
		digits, path, _ := strings.Cut(line[:len(line)-1], " ")
		size, _ := strconv.ParseInt(digits, 10, 64)
		files = append(files, Object{path, size})
	}
	return files, nil
}

// RemoveFiles removes files durably. A missing one is no error.
func RemoveFiles(paths []string) error {
	if len(paths) == 0 {
		return nil
	}
	return fileError(hostFileRemove(pass(strings.Join(paths, "\n") + "\n")))
}

// SweepFiles removes the unpublished files of processes that were killed.
func SweepFiles() error { return fileError(hostFileSweep()) }

func fileError(result int32) error {
	if result >= 0 {
		return nil
	}
	message := textArg("file_error")
	if result == -1 {
		return errors.New(message)
	}
	return StoreError(-result).With(message)
}
