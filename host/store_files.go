package host

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"
	"strings"

	"github.com/tetratelabs/wazero/api"

	"searchd/core/storage"
	"searchd/host/internal/folder"
)

// maxFiles bounds the handles that one call has open.
const maxFiles = 16

// An openFile is what a handle stands for: a file or a listing to read, or a draft.
type openFile struct {
	reader io.ReaderAt
	size   int64
	draft  *folder.Draft
	close  func() error
}

// fileImports reach the files below a plugin's Folder.
var fileImports = []hostFunc{
	fileImport("file_open", "ii", func(k *storeCall, stack []uint64) (int, error) {
		slot := k.freeHandle()
		file, size, err := k.store.folder.Open(k.path(stack[0], stack[1]))
		if err == nil {
			k.files[slot] = &openFile{reader: file, size: size, close: file.Close}
		}
		return slot + 1, err
	}),
	{"file_size", "i", "I", func(c *call, stack []uint64) {
		stack[0] = uint64(storing(c, "file_size", "").file(stack[0], false).size)
	}},
	fileImport("file_read", "iIii", func(k *storeCall, stack []uint64) (int, error) {
		p := k.bytes(stack[2], stack[3])
		n, err := k.file(stack[0], false).reader.ReadAt(p[:min(len(p), 1<<30)], int64(stack[1]))
		if errors.Is(err, io.EOF) {
			err = nil
		}
		return n, err
	}),
	fileImport("file_create", "", func(k *storeCall, _ []uint64) (int, error) {
		slot := k.freeHandle()
		draft, err := k.store.folder.Create()
		if err == nil {
			k.files[slot] = &openFile{draft: draft, close: draft.Close}
		}
		return slot + 1, err
	}),
	fileImport("file_write", "iii", func(k *storeCall, stack []uint64) (int, error) {
		return 0, k.file(stack[0], true).draft.Append(k.bytes(stack[1], stack[2]))
	}),
	fileImport("file_publish", "iii", func(k *storeCall, stack []uint64) (int, error) {
		return 0, k.file(stack[0], true).draft.Publish(k.path(stack[1], stack[2]))
	}),
	{"file_close", "i", "", func(c *call, stack []uint64) {
		k := storing(c, "file_close", "")
		k.closeFile(k.slot(stack[0]))
	}},
	fileImport("file_list", "iiiii", func(k *storeCall, stack []uint64) (int, error) {
		slot, limit := k.freeHandle(), int(int32(stack[4]))
		if limit < 1 || limit > maxKeys {
			k.refuse("it asked to list %d files, and the limit is 1 to %d", limit, maxKeys)
		}
		files, err := k.store.folder.List(k.ctx, k.text("a prefix", folder.MaxPath, stack[0], stack[1]), k.text("a path", folder.MaxPath, stack[2], stack[3]), limit)
		if err != nil {
			return 0, err
		}
		var lines []byte
		for _, file := range files {
			lines = fmt.Appendf(lines, "%d %s\n", file.Size, file.Key)
		}
		k.files[slot] = &openFile{reader: bytes.NewReader(lines), size: int64(len(lines))}
		return slot + 1, nil
	}),
	fileImport("file_remove", "ii", func(k *storeCall, stack []uint64) (int, error) {
		var paths []string
		for line := range strings.Lines(k.text("a list of paths", maxKeys*(folder.MaxPath+1), stack[0], stack[1])) {
			if paths = append(paths, k.checkPath(strings.TrimSuffix(line, "\n"))); len(paths) > maxKeys {
				k.refuse("it asked to remove more than %d files at once", maxKeys)
			}
		}
		return 0, k.store.folder.Remove(paths)
	}),
	fileImport("file_sweep", "", func(k *storeCall, _ []uint64) (int, error) {
		return 0, k.store.folder.Sweep()
	}),
}

// fileImport makes an import that returns fn's number, or else a negated status
// and sets the argument file_error.
func fileImport(name, params string, fn func(*storeCall, []uint64) (int, error)) hostFunc {
	return hostFunc{name, params, "i", func(c *call, stack []uint64) {
		k := storing(c, name, "")
		n, err := -statusMisconfigured, fmt.Errorf("it has no folder: create one, and set plugins.%s.folder to it", c.plugin.name)
		if k.store.folder != nil {
			if n, err = fn(k, stack); err != nil {
				n = -fileStatus(err)
			}
		}
		if err != nil {
			k.args["file_error"] = printable(err.Error())
		}
		stack[0] = api.EncodeI32(int32(n))
	}}
}

func fileStatus(err error) int {
	switch {
	case errors.Is(err, folder.ErrUnusable):
		return statusMisconfigured
	case errors.Is(err, storage.ErrNotFound):
		return statusNotFound
	case errors.Is(err, storage.ErrExists):
		return statusExists
	case errors.Is(err, storage.ErrFull):
		return statusFull
	case errors.Is(err, storage.ErrRefused):
		return statusRefused
	}
	return statusUnknown
}

func (k *storeCall) path(ptr, size uint64) string {
	return k.checkPath(k.text("a path", folder.MaxPath, ptr, size))
}

func (k *storeCall) checkPath(path string) string {
	if !folder.ValidPath(path) {
		k.refuse(`it gave the path %q: a path is relative and printable ASCII, and none of its parts is empty or starts with "."`, printable(path))
	}
	return path
}

func (k *storeCall) freeHandle() int {
	slot := slices.Index(k.files[:], nil)
	if slot < 0 {
		k.refuse("it has more than %d files open", maxFiles)
	}
	return slot
}

func (k *storeCall) slot(handle uint64) int {
	slot := uint32(handle) - 1
	if slot >= maxFiles || k.files[slot] == nil {
		k.refuse("it has no file with the handle %d", int32(handle))
	}
	return int(slot)
}

func (k *storeCall) file(handle uint64, writing bool) *openFile {
	f := k.files[k.slot(handle)]
	if writing != (f.draft != nil) {
		k.refuse("it wrote to a file that is open for reading, or read one that is open for writing")
	}
	return f
}

func (k *storeCall) closeFile(slot int) {
	if f := k.files[slot]; f != nil && f.close != nil {
		if err := f.close(); err != nil && !errors.Is(err, fs.ErrNotExist) {
			k.plugin.host.opts.Logger.Warn("a storage plugin's file could not be closed; the next sweep removes what is left", "plugin", k.plugin.name, "error", err)
		}
	}
	k.files[slot] = nil
}

func (k *storeCall) closeFiles() {
	for slot := range k.files {
		k.closeFile(slot)
	}
}
