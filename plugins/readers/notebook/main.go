// Notebook is the reader for Jupyter notebooks, in versions 3 and 4 of their format. It gives one
// Markdown document: the Markdown cells as they are, and in fences the code and what it printed.
// No cell can change how the cells after it are read.
package main

import (
	"bytes"
	"errors"
	"fmt"
	"runtime/debug"

	"searchd/plugins/mediatype"
	"searchd/plugins/sdk"
)

const (
	// maxFile is large because pictures are saved as base64.
	maxFile = 128 << 20
	// maxText is the host's limit on a document.
	maxText = 32 << 20
	// maxSavedText bounds the JSON of one source or output, before it is copied.
	maxSavedText = maxText * 3 / 2
	// heapBytes makes the collector free the copies of long outputs before they fill the instance.
	heapBytes = 320 << 20
)

var (
	errTooLarge    = fmt.Errorf("it is over the limit of %d MiB for a notebook; clear its outputs and save it again", maxFile>>20)
	errTooLong     = fmt.Errorf("its text is over the limit of %d MiB; clear its longest outputs and save it again", maxText>>20)
	errEmpty       = errors.New("it is empty, so it is not a notebook; save it again")
	errNotNotebook = errors.New("it is not a Jupyter notebook, since it has no cells; if it is other JSON, give its name the extension .json")
)

//go:wasmexport searchd_read
func SearchdRead() int32 {
	debug.SetMemoryLimit(heapBytes)
	return sdk.RunReader(read)
}

func main() {}

func read(f *sdk.InputFile) error {
	if f.Size() > maxFile {
		return errTooLarge
	}
	data := make([]byte, f.Size())
	if _, err := f.ReadAt(data, 0); err != nil {
		return err
	}
	n, err := parse(bytes.TrimPrefix(data, []byte("\ufeff")))
	if err != nil {
		return err
	}
	text, err := render(n)
	if err != nil {
		return err
	}
	f.SetMediaType(mediatype.Markdown)
	if n.Metadata.Title != "" {
		f.SetTitle(string(n.Metadata.Title))
	}
	if language := n.language(); language != "" {
		f.SetField("language", language)
	}
	f.Text(text)
	return nil
}
