package hub

import (
	"crypto/rand"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"
)

// unfinished ends the names of files that are still being written.
const unfinished = ".searchd.incomplete"

// publish lets fill write a file aside, and renames it into place. Writers need
// no lock, since each has a file of its own and all write the same bytes.
func (r *Repo) publish(path string, fill func(*os.File) error) error {
	aside, err := r.aside(path)
	if err != nil {
		return err
	}
	f, err := os.OpenFile(aside, os.O_RDWR|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return cacheError(err)
	}
	defer os.Remove(aside)
	defer f.Close()
	if err := fill(f); err != nil {
		return err
	}
	if err := f.Sync(); err != nil {
		return cacheError(err)
	}
	return cacheError(os.Rename(aside, path))
}

func (r *Repo) publishText(path, text string) error {
	return r.publish(path, func(f *os.File) error {
		_, err := f.WriteString(text)
		return cacheError(err)
	})
}

// link puts a blob into a snapshot, replacing a link whose blob was deleted.
func (r *Repo) link(path, blob string) error {
	aside, err := r.aside(path)
	if err != nil {
		return err
	}
	target, err := filepath.Rel(filepath.Dir(path), blob)
	if err != nil {
		return err
	}
	if os.Symlink(target, aside) != nil {
		// Some file systems have no links.
		return cacheError(os.Rename(blob, path))
	}
	defer os.Remove(aside)
	return cacheError(os.Rename(aside, path))
}

// aside makes the folder of path, and returns an unused name to prepare it under.
func (r *Repo) aside(path string) (string, error) {
	blobs := filepath.Join(r.dir, "blobs")
	for _, dir := range []string{blobs, filepath.Dir(path)} {
		if err := os.MkdirAll(dir, 0o777); err != nil {
			return "", cacheError(err)
		}
	}
	return filepath.Join(blobs, rand.Text()+unfinished), nil
}

// sweep removes what killed processes left, as far as it can.
func (r *Repo) sweep() {
	blobs := filepath.Join(r.dir, "blobs")
	entries, _ := os.ReadDir(blobs)
	for _, entry := range entries {
		info, err := entry.Info()
		if err == nil && strings.HasSuffix(entry.Name(), unfinished) && time.Since(info.ModTime()) > time.Hour {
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
