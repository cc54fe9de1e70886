package ingest

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"encoding/gob"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"time"
)

// A memo is what one run leaves for the next about a folder. It holds only hashes and reasons, and
// is never trusted over the scope: a fingerprint covers a file's stat together with the revisions
// of its sources, so it matches no longer once either has changed.
type memo struct {
	// Files has the fingerprints of those that need not be read, each with why it failed or "".
	Files map[fingerprint]string
	// Mounts has the ids of the folders within that were mounts.
	Mounts map[fingerprint]bool
}

type fingerprint [16]byte

func fingerprintOf(parts ...string) fingerprint {
	sum := sha256.Sum256(fmt.Appendf(nil, "%q", parts))
	return fingerprint(sum[:])
}

// A tally sums up a file's sources with their revisions, in any order.
type tally struct {
	count int
	sum   uint64
}

func (t *tally) add(source, revision string) {
	sum := sha256.Sum256([]byte(source + "\x00" + revision))
	t.count, t.sum = t.count+1, t.sum+binary.LittleEndian.Uint64(sum[:])
}

// program stands for the readers, which are a part of this program.
var program = sync.OnceValue(func() string {
	path, _ := os.Executable() // Then the stat fails too.
	info, err := os.Stat(path)
	if err != nil {
		return time.Now().String()
	}
	return fmt.Sprint(info.Size(), info.ModTime().UnixNano())
})

// readingSettings is all that decides what becomes of a file's bytes, but for the plugins.
func (o Options) readingSettings() string {
	return fmt.Sprintf("%s %q %q %q", program(), o.Columns, o.Chunker, o.Encoding)
}

func (f file) fingerprint(settings string, sources tally) fingerprint {
	data := append(append([]byte(settings), 0), f.id...)
	for _, n := range []int64{f.info.Size(), f.info.ModTime().UnixNano(), changeTime(f.info).UnixNano(), int64(sources.count), int64(sources.sum)} {
		data = binary.LittleEndian.AppendUint64(data, uint64(n))
	}
	sum := sha256.Sum256(data)
	return fingerprint(sum[:])
}

// The ticks of a file system's clock: up to 10 ms, or where it keeps only whole seconds up to two.
const (
	fineTick   = 30 * time.Millisecond
	coarseTick = 2*time.Second + fineTick
)

// isSettled reports whether any edit after a time would change the file's stat. One within the same
// tick as the last would not, so such a file is read again by the next run, as git does.
func isSettled(info fs.FileInfo, at time.Time) bool {
	for _, changed := range []time.Time{info.ModTime(), changeTime(info)} {
		tick := fineTick
		if changed.Nanosecond() == 0 {
			tick = coarseTick
		}
		if at.Sub(changed).Abs() < tick {
			return false
		}
	}
	return true
}

func (o Options) memoPath(f *Folder) string {
	name := fingerprintOf(o.Scope, o.Ref, f.label)
	return filepath.Join(o.Memos, hex.EncodeToString(name[:]))
}

// loadMemo returns an empty memo for one that is missing or damaged.
func (o Options) loadMemo(f *Folder) *memo {
	m := &memo{Files: map[fingerprint]string{}, Mounts: map[fingerprint]bool{}}
	if o.Memos != "" {
		data, _ := os.ReadFile(o.memoPath(f))
		_ = gob.NewDecoder(bytes.NewReader(data)).Decode(m) // What it gets wrong matches no file.
	}
	return m
}

func (o Options) saveMemo(f *Folder, m *memo) error {
	if o.Memos == "" {
		return nil
	}
	if err := os.MkdirAll(o.Memos, 0o700); err != nil {
		return err
	}
	var data bytes.Buffer
	if err := gob.NewEncoder(&data).Encode(m); err != nil {
		return err
	}
	path := o.memoPath(f)
	if err := os.WriteFile(path+".new", data.Bytes(), 0o600); err != nil {
		return errors.Join(err, os.Remove(path+".new"))
	}
	return os.Rename(path+".new", path)
}
