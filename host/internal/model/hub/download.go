package hub

import (
	"context"
	"crypto/sha1"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"searchd/internal/retry"
)

const (
	maxFileBytes = 16 << 30
	// lockInterval is how often a download that another has begun is looked at.
	lockInterval = 50 * time.Millisecond
)

func (r *Repo) store(ctx context.Context, digest, commit, file string, stall *time.Timer) error {
	blob := filepath.Join(r.dir, "blobs", digest)
	if _, err := os.Stat(blob); err != nil {
		stall.Stop()
		if err := r.storeBlob(ctx, blob, commit, file, stall); err != nil {
			return err
		}
	}
	return r.link(filepath.Join(r.dir, "snapshots", commit, file), blob)
}

// storeBlob goes on from what any earlier attempt has left, of this process or another.
func (r *Repo) storeBlob(ctx context.Context, blob, commit, file string, stall *time.Timer) error {
	partial := blob + temporarySuffix
	f, had, err := openPartial(ctx, partial)
	if err != nil {
		return err
	}
	defer f.Close()
	if _, err := os.Stat(blob); err == nil { // Another has finished it meanwhile.
		return cacheError(os.Remove(partial))
	}
	size, err := r.download(ctx, f, had, commit, file, stall)
	if passing, ok := errors.AsType[*passingError](err); ok {
		passing.gained = size > had
	}
	if err != nil && size > 0 {
		return err
	}
	if err == nil {
		if err = r.verify(f, size, filepath.Base(blob), file); err != nil && had > 0 {
			err = &passingError{error: err} // The part that was kept may be to blame.
		}
	}
	if err != nil {
		_ = os.Remove(partial) // If it stays, it fails its digest again.
		return err
	}
	if err := f.Sync(); err != nil {
		return cacheError(err)
	}
	return cacheError(os.Rename(partial, blob))
}

// openPartial waits until no other process is writing the file, and returns it with its size.
func openPartial(ctx context.Context, path string) (*os.File, int64, error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return nil, 0, cacheError(err)
	}
	for {
		f, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE, 0o666)
		if err != nil {
			return nil, 0, cacheError(err)
		}
		// On a file system without locks, the digest still guards the result.
		if !errors.Is(syscall.Flock(int(f.Fd()), syscall.LOCK_EX|syscall.LOCK_NB), syscall.EWOULDBLOCK) {
			opened, _ := f.Stat()
			if named, _ := os.Stat(path); os.SameFile(opened, named) { // Its last writer may have moved it.
				return f, opened.Size(), nil
			}
		}
		if f.Close(); !retry.Sleep(ctx, lockInterval) {
			return nil, 0, ctx.Err()
		}
	}
}

// download adds to the bytes that f has. It returns how many that has then, even after an error.
func (r *Repo) download(ctx context.Context, f *os.File, done int64, commit, file string, stall *time.Timer) (int64, error) {
	stall.Reset(r.settings.Stall)
	res, err := r.request(ctx, http.MethodGet, commit, file, done)
	if err != nil {
		return done, &passingError{error: err} // The hub has only just answered.
	}
	defer res.Body.Close()
	switch status := res.StatusCode; {
	case status == http.StatusRequestedRangeNotSatisfiable && done > 0:
		return done, nil
	case status == http.StatusPartialContent && strings.HasPrefix(res.Header.Get("Content-Range"), fmt.Sprintf("bytes %d-", done)):
	case status == http.StatusOK: // It has ignored any range.
		if done, err = 0, f.Truncate(0); err != nil {
			return 0, cacheError(err)
		}
	default:
		return done, r.statusError(status, res.Header, file)
	}
	total, progress := int64(-1), r.settings.Progress
	if res.ContentLength >= 0 {
		total = done + res.ContentLength
	}
	if progress == nil {
		progress = func(string, int64, int64) {}
	}
	for buf := make([]byte, 256<<10); ; {
		if max(total, done) > maxFileBytes {
			return 0, fmt.Errorf("%s is larger than the limit of %d GiB; choose a smaller model", file, maxFileBytes>>30)
		}
		n, readErr := res.Body.Read(buf)
		stall.Reset(r.settings.Stall)
		if _, err := f.WriteAt(buf[:n], done); err != nil {
			return 0, cacheError(err)
		}
		done += int64(n)
		switch {
		case readErr == io.EOF:
			progress(file, done, done)
			return done, nil
		case readErr != nil:
			return done, &passingError{error: r.networkError(ctx, file, readErr)}
		case done != total:
			progress(file, done, total)
		}
	}
}

// verify reads the file back, since Git's digest starts with the size.
func (r *Repo) verify(f *os.File, size int64, digest, file string) error {
	h := sha256.New()
	if len(digest) == 2*sha1.Size {
		h = sha1.New()
		h.Write(fmt.Appendf(nil, "blob %d\x00", size))
	}
	if _, err := io.Copy(h, io.NewSectionReader(f, 0, size)); err != nil {
		return cacheError(err)
	}
	if hex.EncodeToString(h.Sum(nil)) != digest {
		return fmt.Errorf("%s from %s does not match its digest; try again, and check any proxy", file, r.host())
	}
	return nil
}
