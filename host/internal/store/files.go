package store

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"strings"

	"github.com/tetratelabs/wazero/api"

	"searchd/core/storage"
	"searchd/host/internal/runtime"
	"searchd/host/internal/store/folder"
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
var fileImports = []runtime.Import{
	fileImport("file_open", "ii", func(k *storeCall, stack []uint64) (int, error) {
		slot := k.freeSlot()
		file, size, err := k.store.folder.Open(k.path(stack[0], stack[1]))
		if err == nil {
			k.files[slot] = &openFile{reader: file, size: size, close: file.Close}
		}
		return slot + 1, err
	}),
	runtime.During(runtime.AnyEntry, "file_size", "i", "I", func(k *storeCall, stack []uint64) {
		stack[0] = uint64(k.file(stack[0], false).size)
	}),
	fileImport("file_read", "iIii", func(k *storeCall, stack []uint64) (int, error) {
		p := k.Bytes(stack[2], stack[3])
		n, err := k.file(stack[0], false).reader.ReadAt(p[:min(len(p), 1<<30)], int64(stack[1]))
		if errors.Is(err, io.EOF) {
			err = nil
		}
		return n, err
	}),
	fileImport("file_create", "", func(k *storeCall, _ []uint64) (int, error) {
		slot := k.freeSlot()
		draft, err := k.store.folder.Create()
		if err == nil {
			k.files[slot] = &openFile{draft: draft, close: draft.Close}
		}
		return slot + 1, err
	}),
	fileImport("file_write", "iii", func(k *storeCall, stack []uint64) (int, error) {
		return 0, k.file(stack[0], true).draft.Append(k.Bytes(stack[1], stack[2]))
	}),
	fileImport("file_publish", "iii", func(k *storeCall, stack []uint64) (int, error) {
		return 0, k.file(stack[0], true).draft.Publish(k.path(stack[1], stack[2]))
	}),
	runtime.During(runtime.AnyEntry, "file_close", "i", "", func(k *storeCall, stack []uint64) {
		k.closeFile(k.slot(stack[0]))
	}),
	fileImport("file_list", "iiiii", func(k *storeCall, stack []uint64) (int, error) {
		slot, limit := k.freeSlot(), int(int32(stack[4]))
		if limit < 1 || limit > maxKeys {
			k.Refuse("it asked to list %d files, and the limit is 1 to %d", limit, maxKeys)
		}
		files, err := k.store.folder.List(k.Context(), k.Text("a prefix", folder.MaxPath, stack[0], stack[1]), k.Text("a path", folder.MaxPath, stack[2], stack[3]), limit)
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
		for line := range strings.Lines(k.Text("a list of paths", maxKeys*(folder.MaxPath+1), stack[0], stack[1])) {
			paths = append(paths, k.checkPath(strings.TrimSuffix(line, "\n")))
			if len(paths) > maxKeys {
				k.Refuse("it asked to remove more than %d files at once", maxKeys)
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
func fileImport(name, params string, fn func(*storeCall, []uint64) (int, error)) runtime.Import {
	return runtime.During(runtime.AnyEntry, name, params, "i", func(k *storeCall, stack []uint64) {
		n, err := -statusMisconfigured, fmt.Errorf("it has no folder: create one, and set plugins.%s.folder to it", k.store.plugin.Name)
		if k.store.folder != nil {
			if n, err = fn(k, stack); err != nil {
				n = -fileStatus(err)
			}
		}
		if err != nil {
			k.args["file_error"] = runtime.Printable(err.Error())
		}
		stack[0] = api.EncodeI32(int32(n))
	})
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
	return k.checkPath(k.Text("a path", folder.MaxPath, ptr, size))
}

func (k *storeCall) checkPath(path string) string {
	if !folder.ValidPath(path) {
		k.Refuse(`it gave the path %q: a path is relative and printable ASCII, and none of its elements is empty or starts with "."`, runtime.Printable(path))
	}
	return path
}

func (k *storeCall) freeSlot() int { return runtime.FreeSlot(&k.Call, k.files[:], "file") }

func (k *storeCall) slot(handle uint64) int {
	return runtime.SlotOf(&k.Call, k.files[:], "file", handle)
}

func (k *storeCall) file(handle uint64, writing bool) *openFile {
	f := k.files[k.slot(handle)]
	if writing != (f.draft != nil) {
		k.Refuse("it wrote to a file that is open for reading, or read one that is open for writing")
	}
	return f
}

func (k *storeCall) closeFile(slot int) {
	if f := k.files[slot]; f != nil && f.close != nil {
		if err := f.close(); err != nil && !errors.Is(err, fs.ErrNotExist) {
			k.store.plugin.Logger.Warn("a storage plugin's file could not be closed; the next sweep removes what is left", "plugin", k.store.plugin.Name, "error", err)
		}
	}
	k.files[slot] = nil
}

func (k *storeCall) closeFiles() {
	for slot := range k.files {
		k.closeFile(slot)
	}
}
