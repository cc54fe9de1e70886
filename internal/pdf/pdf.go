// Package pdf extracts the text of a PDF with PDFium, compiled to WebAssembly. Nothing is
// compiled until the first one is read. Where the way that a page is drawn spoils its words, as
// with accents, ligatures and note marks, they are repaired from the places of the glyphs.
//
// What always holds: each document gets a fresh instance that sees no files. Its limits count
// steps and bytes, never time, so a file's fate is the same however busy the machine is. All
// the instances together have at most maxMemory and smallMemory.
package pdf

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"sync/atomic"
)

// The limits on reading one document.
const (
	// maxSteps counts those of package fuel. A dense page takes about half a million.
	maxSteps  = 20e9
	maxMemory = 512 << 20
	maxStack  = 8 << 20
	maxPages  = 20_000
	maxFile   = 128 << 20
	// smallMemory is the most that a document may have beside one that has more.
	smallMemory = 64 << 20
)

// loweredMemory, unless zero, stands in for maxMemory.
var loweredMemory atomic.Int64

// FitTo keeps a document to a quarter of the memory that the process may have, but leaves it
// enough for the largest file.
func FitTo(memoryCap int64) {
	loweredMemory.Store(min(max(memoryCap/4>>20<<20, maxFile+smallMemory), maxMemory))
}

func memoryLimit() int64 { return cmp.Or(loweredMemory.Load(), maxMemory) }

// turns bounds the documents that are read at once.
var turns = make(chan struct{}, 2)

// The errors that a caller may tell apart.
var (
	ErrEncrypted = errors.New("it is an encrypted PDF; save a copy without the password")
	ErrTooLong   = errors.New("it has too much text")
	// ErrUnavailable is no fault of the file's, so a later try may succeed.
	ErrUnavailable = errors.New("the reader of PDFs cannot start")
)

var (
	errSteps   = fmt.Errorf("reading it takes over %d billion steps, the limit of work for one PDF; split it", int(maxSteps/1e9))
	errFile    = fmt.Errorf("it is larger than %d MiB, the limit for a PDF; split it", maxFile>>20)
	errPages   = fmt.Errorf("it has over %d pages, the limit for one PDF; split it", maxPages)
	errDamaged = errors.New("it is damaged, or is not a PDF; export it again")
)

// A Document is what a PDF says.
type Document struct {
	Title string
	Pages []Page
}

// A Page has lines that end in "\n", and the bookmarks that lead to it. A word that is broken
// over two lines stays so, with its hyphen.
type Page struct {
	Text string
	// Entries are what was filled into its form fields, or typed onto it.
	Entries   []string
	Bookmarks []Bookmark
}

// A Bookmark is an entry in the document's outline, whose outermost level is 1.
type Bookmark struct {
	Level int
	Title string
}

// Read stops with ErrTooLong once the text passes maxText bytes, and with ctx's cause as
// soon as that ends.
func Read(ctx context.Context, file io.Reader, maxText int) (Document, error) {
	doc, err := read(ctx, file, maxText, maxSteps)
	if ctx.Err() != nil {
		return Document{}, context.Cause(ctx)
	}
	return doc, err
}

func read(ctx context.Context, file io.Reader, maxText int, steps int64) (Document, error) {
	p, err := load(ctx)
	if err != nil {
		return Document{}, fmt.Errorf("%w: %w", ErrUnavailable, err)
	}
	select {
	case turns <- struct{}{}:
		defer func() { <-turns }()
	case <-ctx.Done():
		return Document{}, ctx.Err()
	}
	g, err := p.newGuest(ctx, steps)
	if err != nil {
		return Document{}, fmt.Errorf("%w: %w", ErrUnavailable, err)
	}
	defer g.close()

	doc := extract(g, file, maxText)
	switch {
	case !errors.Is(g.err, errDamaged):
		return doc, g.err
	case g.stepsLeft() < 0:
		return Document{}, errSteps
	case g.memory.Refused:
		return Document{}, fmt.Errorf("reading it takes over %d MiB of memory, the limit for one PDF here; split it", memoryLimit()>>20)
	}
	return Document{}, errDamaged
}
