package dir

import (
	"bytes"
	"fmt"
	"io"
	"maps"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"

	"searchd/internal/testkit/check"
)

// A disk models what a loss of power would leave of a real folder. It stands in only for
// the syncs, and sees every other operation by looking at the files, so none can escape it.
//
// It promises no more than POSIX does. A file's sync keeps its bytes and not its name, and
// a folder's keeps its entries and not their bytes. All else survives or not, each entry by
// itself, so that even a rename can be torn.
type disk struct {
	t      *testing.T
	top    string
	random *rand.Rand
	// omitted names a place in the code whose syncs do nothing.
	omitted string
	// beforeSync, if set, runs at the start of each sync.
	beforeSync func(path string)

	mu    sync.Mutex
	nodes map[uint64]*node
	// places has the places in the code that have synced.
	places map[string]bool
	// promise checks an image against what has been acknowledged so far.
	promise func(image) error
	crashes []crash
}

// A node is a file or a folder.
type node struct {
	// file stays open, so that no other node gets its inode's number.
	file   *os.File
	synced []byte
	// entries is nil for a file. For each name it has what was last synced, and then all that
	// the name has been seen to be since, with nil for nothing.
	entries map[string][]*node
}

// An image has the content of each path that survived. A folder's path ends in a slash.
type image map[string]string

// A crash is an image, with what had been promised when the power failed.
type crash struct {
	when    string
	image   image
	promise func(image) error
}

func newDisk(t *testing.T, seed uint64, omitted string) *disk {
	return &disk{
		t: t, top: t.TempDir(), random: rand.New(rand.NewPCG(seed, 0)), omitted: omitted,
		nodes: map[uint64]*node{}, places: map[string]bool{}, promise: func(image) error { return nil },
	}
}

// storePath is where the store lies, in a disk and in its images.
const storePath = "new/data"

func (d *disk) open() *Store {
	return openSmall(d.t, d.top, d.sync, func(file *os.File) error { return d.sync(file.Name()) })
}

// openSmall opens a store with a reserve that is quick to copy, and that some objects outgrow.
func openSmall(t *testing.T, top string, ofFolder func(string) error, ofFile func(*os.File) error) *Store {
	s, err := openWithSyncs(filepath.Join(top, storePath), ofFolder, ofFile)
	check.NoError(t, err)
	s.spares.count, s.spares.size = 2, 64
	return s
}

// sync has the power fail just before it, when the most is at stake, and then takes effect.
func (d *disk) sync(path string) error {
	place := placeOfSync()
	if d.beforeSync != nil {
		d.beforeSync(path)
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	d.places[place] = true
	d.losePower("before the sync in " + place)
	if place == d.omitted || !strings.HasPrefix(path, d.top) {
		return nil
	}
	n := d.nodeAt(path)
	if n == nil {
		return os.ErrNotExist
	}
	if n.entries == nil {
		n.synced = n.content()
	}
	for name, states := range n.entries {
		n.entries[name] = states[len(states)-1:]
	}
	return nil
}

// placeOfSync returns the function and the line that asked for the sync that is running.
func placeOfSync() string {
	callers := make([]uintptr, 16)
	frames := runtime.CallersFrames(callers[:runtime.Callers(1, callers)])
	for {
		frame, more := frames.Next()
		if !more || !strings.HasSuffix(frame.File, "_test.go") && filepath.Base(frame.File) != "sync.go" {
			return fmt.Sprintf("%s:%d", frame.Function[strings.LastIndexByte(frame.Function, '.')+1:], frame.Line)
		}
	}
}

// expect gives the disk the promise that holds from now on, and has the power fail.
func (d *disk) expect(when string, promise func(image) error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.promise = promise
	d.losePower(when)
}

// losePower records the image that has only what was synced, and one that has a random part of the rest.
func (d *disk) losePower(when string) {
	top := d.nodeAt(d.top)
	d.observe(d.top, top)
	for _, pick := range []func(int) int{func(int) int { return 0 }, d.random.IntN} {
		left := image{}
		left.add("", top, pick)
		d.crashes = append(d.crashes, crash{when, left, d.promise})
	}
}

// nodeAt returns what has a path now, or nil.
func (d *disk) nodeAt(path string) *node {
	file, err := os.Open(path)
	if err != nil {
		return nil
	}
	info, err := file.Stat()
	if err != nil {
		panic(err)
	}
	inode := info.Sys().(*syscall.Stat_t).Ino
	if known := d.nodes[inode]; known != nil {
		file.Close()
		return known
	}
	d.nodes[inode] = &node{file: file}
	if info.IsDir() {
		d.nodes[inode].entries = map[string][]*node{}
	}
	return d.nodes[inode]
}

// observe notes the present state of every entry below a folder.
func (d *disk) observe(path string, folder *node) {
	entries, err := os.ReadDir(path)
	if err != nil {
		panic(err)
	}
	now := map[string]*node{}
	for _, entry := range entries {
		name := entry.Name()
		now[name] = d.nodeAt(filepath.Join(path, name))
		if folder.entries[name] == nil {
			folder.entries[name] = []*node{nil}
		}
		if entry.IsDir() {
			d.observe(filepath.Join(path, name), now[name])
		}
	}
	for name, states := range folder.entries {
		if states[len(states)-1] != now[name] {
			folder.entries[name] = append(states, now[name])
		}
	}
}

func (n *node) content() []byte {
	data, err := io.ReadAll(io.NewSectionReader(n.file, 0, math.MaxInt64))
	if err != nil {
		panic(err)
	}
	return data
}

// add puts a folder's survivors into the image. Pick chooses among n outcomes, of which the
// first is what was synced.
func (im image) add(prefix string, folder *node, pick func(n int) int) {
	for _, name := range slices.Sorted(maps.Keys(folder.entries)) {
		states := folder.entries[name]
		switch n := states[pick(len(states))]; {
		case n == nil:
		case n.entries != nil:
			im[prefix+name+"/"] = ""
			im.add(prefix+name+"/", n, pick)
		default:
			data := n.content()
			if !bytes.Equal(data, n.synced) {
				outcomes := [][]byte{n.synced, data, data[:pick(len(data)+1)], make([]byte, len(data))}
				data = outcomes[pick(len(outcomes))]
			}
			im[prefix+name] = string(data)
		}
	}
}

// fileWith returns a file that holds a text, or "".
func (im image) fileWith(text string) string {
	for path, content := range im {
		if strings.Contains(content, text) {
			return path
		}
	}
	return ""
}

// restart puts the image on the real disk, and calls use with the store opened on it.
func (im image) restart(t *testing.T, use func(*Store) error) error {
	top, err := os.MkdirTemp("", "searchd-image-")
	check.NoError(t, err)
	defer os.RemoveAll(top)
	for _, path := range slices.Sorted(maps.Keys(im)) {
		if strings.HasSuffix(path, "/") {
			check.NoError(t, os.Mkdir(filepath.Join(top, path), 0o700))
		} else {
			check.NoError(t, os.WriteFile(filepath.Join(top, path), []byte(im[path]), 0o600))
		}
	}
	s := openSmall(t, top, func(string) error { return nil }, func(*os.File) error { return nil })
	defer s.Close()
	return use(s)
}

// once returns look, which then runs only once for each image. Most are like the one before.
func once[T any](look func(image) (T, error)) func(image) (T, error) {
	seen := map[string]T{}
	return func(im image) (T, error) {
		id := fmt.Sprint(im)
		if found, ok := seen[id]; ok {
			return found, nil
		}
		found, err := look(im)
		seen[id] = found
		return found, err
	}
}

// brokenPromise ends the model, and returns the first promise that an image breaks.
func (d *disk) brokenPromise() error {
	for _, n := range d.nodes {
		n.file.Close()
	}
	for _, c := range d.crashes {
		if err := c.promise(c.image); err != nil {
			return fmt.Errorf("with the power lost %s: %w", c.when, err)
		}
	}
	return nil
}
