// Package tensors does a plugin's arithmetic: it holds a model's weights
// behind handles, and applies them to activations in a guest's memory.
//
// Nothing that a guest passes is trusted. Every handle, address and size is
// checked before package kernel sees it, and a bad one is an error, not a panic.
package tensors

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"unsafe"

	"golang.org/x/sys/unix"

	"searchd/host/internal/model/safetensors"
	"searchd/internal/kernel"
)

const (
	maxHandles = 8192
	maxStacked = 16

	// A guest can stack the same tensors in many orders, so copies are limited
	// to a multiple of the files' size. Widening 16-bit values takes two.
	copiesPerFileByte = 4
	copiesAllowance   = 16 << 20
)

// Weights are the tensors of one model, shared by all instances of its plugin.
// They are safe for concurrent use.
type Weights struct {
	open func(file string) (*os.File, int64, error)

	mu       sync.RWMutex
	files    map[string]*file
	mappings [][]byte
	handles  map[tensorKey]uint32
	tensors  []*tensor // by handle - 1

	room   atomic.Int64 // bytes left for copies
	copies arena
}

type file struct {
	*safetensors.File
	info fs.FileInfo
	// faulty is set by a bad tensor, after which the user may replace the file.
	faulty bool
}

type tensorKey struct {
	file    *file
	name    string
	stacked [maxStacked]uint32
}

// A tensor is the rows of its stored tensors, one after another. Each form that a
// kernel needs is made on first use.
type tensor struct {
	stored        []safetensors.Tensor
	rows, columns int
	values        func() ([]float32, error)
	packed        func() (*kernel.Matrix, error)
	quantised     func() (*kernel.Int8Matrix, error)
}

// NewWeights gets a model's files from open, whose errors it passes on.
func NewWeights(open func(file string) (f *os.File, size int64, err error)) *Weights {
	w := &Weights{open: open, files: map[string]*file{}, handles: map[tensorKey]uint32{}}
	w.room.Store(copiesAllowance)
	return w
}

// Close unmaps the files and the copies. No other call may be running, or follow.
func (w *Weights) Close() (err error) {
	for _, mapping := range w.mappings {
		err = errors.Join(err, unix.Munmap(mapping))
	}
	w.mappings = nil
	return errors.Join(err, w.copies.release())
}

// Tensor returns the handle of a tensor in a safetensors file, which is the
// same each time and never 0. The error is fs.ErrNotExist if either is missing.
func (w *Weights) Tensor(file, name string) (handle uint32, rows, columns int, err error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	f, err := w.file(file)
	if err != nil {
		return 0, 0, 0, err
	}
	t, err := f.Tensor(name)
	if err != nil {
		f.faulty = f.faulty || !errors.Is(err, fs.ErrNotExist)
		return 0, 0, 0, fmt.Errorf("cannot use %s: %w", file, err)
	}
	handle, err = w.add(tensorKey{file: f, name: name}, []safetensors.Tensor{t})
	return handle, t.Rows, t.Columns, err
}

func (w *Weights) file(name string) (*file, error) {
	old := w.files[name]
	if old != nil && !old.faulty {
		return old, nil
	}
	f, size, err := w.open(name)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	info, err := f.Stat()
	if err != nil {
		return nil, err
	}
	if old != nil && old.info.Size() == size && old.info.ModTime().Equal(info.ModTime()) {
		return old, nil
	}
	if size == 0 {
		return nil, fmt.Errorf("cannot use %s: it is empty", name)
	}
	mapping, err := unix.Mmap(int(f.Fd()), 0, int(size), unix.PROT_READ, unix.MAP_SHARED)
	if err != nil {
		return nil, fmt.Errorf("cannot map %s: %w", name, err)
	}
	parsed, err := safetensors.Parse(mapping)
	if err != nil {
		return nil, errors.Join(fmt.Errorf("cannot use %s: %w", name, err), unix.Munmap(mapping))
	}
	w.files[name], w.mappings = &file{File: parsed, info: info}, append(w.mappings, mapping)
	w.room.Add(copiesPerFileByte * size)
	return w.files[name], nil
}

// Stack returns the handle of a tensor made of the rows of count others, whose
// handles lie at list.
func (w *Weights) Stack(m Memory, list, count uint32) (uint32, error) {
	if count < 1 || count > maxStacked {
		return 0, fmt.Errorf("it takes 1 to %d tensors, not %d", maxStacked, count)
	}
	var c checker
	var key tensorKey
	var stored []safetensors.Tensor
	for i, handle := range view[uint32](&c, m, "handles", list, 1, int(count)) {
		t := c.tensor(w, "a tensor", handle)
		if c.err == nil && (len(t.stored) > 1 || i > 0 && t.columns != stored[0].Columns) {
			c.fail("the tensors must have equally many columns, and not be stacks")
		}
		if c.err != nil {
			break
		}
		key.stacked[i], stored = handle, append(stored, t.stored[0])
	}
	if c.err != nil {
		return 0, c.err
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.add(key, stored)
}

func (w *Weights) add(key tensorKey, stored []safetensors.Tensor) (uint32, error) {
	if handle, ok := w.handles[key]; ok {
		return handle, nil
	}
	if len(w.tensors) == maxHandles {
		return 0, fmt.Errorf("a model may have at most %d tensors open", maxHandles)
	}
	t := &tensor{stored: stored, columns: stored[0].Columns}
	for _, piece := range stored {
		t.rows += piece.Rows
	}
	t.values = sync.OnceValues(func() ([]float32, error) {
		room, err := w.reserve(t.rows * t.columns)
		if err != nil {
			return nil, err
		}
		return t.read(room), nil
	})
	t.packed = sync.OnceValues(func() (*kernel.Matrix, error) {
		room, err := w.reserve(kernel.PackedSize(t.rows, t.columns))
		if err != nil {
			return nil, err
		}
		return kernel.PackInto(room, t.read(make([]float32, t.rows*t.columns)), t.rows, t.columns), nil
	})
	t.quantised = sync.OnceValues(func() (*kernel.Int8Matrix, error) {
		room, err := w.reserve(kernel.Int8Size(t.rows, t.columns) / 4)
		if err != nil {
			return nil, err
		}
		bytes := unsafe.Slice((*byte)(unsafe.Pointer(&room[0])), 4*len(room))
		return kernel.QuantiseInto(bytes, t.rows, t.columns, t.readRow), nil
	})
	w.tensors = append(w.tensors, t)
	w.handles[key] = uint32(len(w.tensors))
	return uint32(len(w.tensors)), nil
}

// reserve returns n zeros, which last until Close.
func (w *Weights) reserve(n int) ([]float32, error) {
	if w.room.Add(-4*int64(n)) < 0 {
		return nil, fmt.Errorf("the tensors in use take more than %d times the size of their files", copiesPerFileByte)
	}
	return w.copies.floats(n)
}

// read fills values with all of t, and returns them.
func (t *tensor) read(values []float32) []float32 {
	rest := values
	for _, piece := range t.stored {
		size := piece.Rows * piece.Columns
		piece.Read(rest[:size], 0)
		rest = rest[size:]
	}
	return values
}

// readRow needs no copy of t, which suits a large table of which little is used.
func (t *tensor) readRow(dst []float32, row int) {
	for _, piece := range t.stored {
		if row < piece.Rows {
			piece.Read(dst, row)
			return
		}
		row -= piece.Rows
	}
}

// Digest identifies the files that were opened so far, each of which has the
// hexadecimal SHA-256 that sum gives. It is "" if there are none.
func (w *Weights) Digest(sum func(file string) (string, error)) (string, error) {
	w.mu.RLock()
	names := slices.Sorted(maps.Keys(w.files))
	w.mu.RUnlock()
	sums := make([]string, len(names))
	for i, name := range names {
		var err error
		if sums[i], err = sum(name); err != nil {
			return "", err
		}
	}
	switch len(sums) {
	case 0:
		return "", nil
	case 1:
		return "sha256:" + sums[0], nil
	}
	return fmt.Sprintf("sha256:%x", sha256.Sum256([]byte(strings.Join(sums, "")))), nil
}
