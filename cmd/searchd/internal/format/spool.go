package format

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
)

// What is gunzipped for a plugin may come to maxGunzipped, and so many times its packed size.
const (
	maxGunzipped = 256 << 20
	maxExpansion = 20
)

var errExpands = fmt.Errorf("it expands past %d MiB and %d times its size, the limit for gzip; unpack it first", maxGunzipped>>20, maxExpansion)

// A spool holds the copies of a file that plugins need, since they read at any offset. The copies
// have no name, so nothing of them outlives the process.
type spool struct{ files []*os.File }

// seekable returns the file itself if it can be read at any offset.
func (s *spool) seekable(ctx context.Context, file *source) (*io.SectionReader, error) {
	if sized, ok := file.Reader.(interface {
		io.ReaderAt
		Size() int64
	}); ok {
		return io.NewSectionReader(file, 0, sized.Size()), nil
	}
	return s.copy(ctx, file)
}

func (s *spool) gunzipped(ctx context.Context, content *io.SectionReader) (*io.SectionReader, error) {
	unpacked, err := unpack(fromStart(content))
	if err != nil {
		return nil, err
	}
	limit := maxGunzipped + maxExpansion*content.Size()
	if content, err = s.copy(ctx, io.LimitReader(unpacked, limit+1)); err == nil && content.Size() > limit {
		return nil, errExpands
	}
	return content, err
}

func (s *spool) copy(ctx context.Context, r io.Reader) (*io.SectionReader, error) {
	var size int64
	file, err := os.CreateTemp("", "searchd-file-")
	if err == nil {
		s.files = append(s.files, file)
		err = os.Remove(file.Name())
	}
	if err == nil {
		size, err = io.Copy(file, cancellable{ctx, r})
	}
	if onDisk, ok := errors.AsType[*fs.PathError](err); ok {
		return nil, readError{fmt.Errorf("it cannot be unpacked in %s: %v; make room there, or set TMPDIR", os.TempDir(), onDisk.Err)}
	}
	return io.NewSectionReader(file, 0, size), err
}

func (s *spool) close() {
	for _, file := range s.files {
		file.Close()
	}
}
