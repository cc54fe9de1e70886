package hub

import (
	"crypto/rand"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"
)

// temporarySuffix ends the names of files that are still being written.
const temporarySuffix = ".searchd.incomplete"

// publish lets fill write a temporary file, and renames that into place. Writers need
// no lock, since each has a file of its own and all write the same bytes.
func (r *Repo) publish(path string, fill func(*os.File) error) error {
	temporary, err := r.temporaryName(path)
	if err != nil {
		return err
	}
	f, err := os.OpenFile(temporary, os.O_RDWR|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return cacheError(err)
	}
	defer os.Remove(temporary)
	defer f.Close()
	if err := fill(f); err != nil {
		return err
	}
	if err := f.Sync(); err != nil {
		return cacheError(err)
	}
	return cacheError(os.Rename(temporary, path))
}

func (r *Repo) publishText(path, text string) error {
	return r.publish(path, func(f *os.File) error {
		_, err := f.WriteString(text)
		return cacheError(err)
	})
}

// link puts a blob into a snapshot, replacing a link whose blob was deleted.
func (r *Repo) link(path, blob string) error {
	temporary, err := r.temporaryName(path)
	if err != nil {
		return err
	}
	target, err := filepath.Rel(filepath.Dir(path), blob)
	if err != nil {
		return err
	}
	if os.Symlink(target, temporary) != nil {
		// Some file systems have no links.
		return cacheError(os.Rename(blob, path))
	}
	defer os.Remove(temporary)
	return cacheError(os.Rename(temporary, path))
}

// temporaryName makes the folder of path, and returns an unused name to prepare it under.
func (r *Repo) temporaryName(path string) (string, error) {
	blobs := filepath.Join(r.dir, "blobs")
	for _, dir := range []string{blobs, filepath.Dir(path)} {
		if err := os.MkdirAll(dir, 0o777); err != nil {
			return "", cacheError(err)
		}
	}
	return filepath.Join(blobs, rand.Text()+temporarySuffix), nil
}

// keepPartial is how long a download that was cut waits to be resumed.
const keepPartial = 7 * 24 * time.Hour

// removeLeftovers removes what killed processes left long ago, as far as it can.
func (r *Repo) removeLeftovers() {
	blobs := filepath.Join(r.dir, "blobs")
	entries, _ := os.ReadDir(blobs)
	for _, entry := range entries {
		info, err := entry.Info()
		if err == nil && strings.HasSuffix(entry.Name(), temporarySuffix) && time.Since(info.ModTime()) > keepPartial {
			_ = os.Remove(filepath.Join(blobs, entry.Name()))
		}
	}
}

func cacheError(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("cannot write to the cache (%w); set HF_HOME to a writable folder with room", err)
}
