// Package pdf extracts the text of a PDF with PDFium, compiled to WebAssembly.
// Each document gets a fresh instance that sees no files and is bounded in time
// and memory. Nothing is compiled until the first one is read.
package pdf

import (
	"context"
	"errors"
	"fmt"
	"io"
	"sync"
	"sync/atomic"
	"time"

	"github.com/klippa-app/go-pdfium"
	pdfiumerrors "github.com/klippa-app/go-pdfium/errors"
	"github.com/klippa-app/go-pdfium/webassembly"
	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/api"
	"github.com/tetratelabs/wazero/experimental"

	"searchd/internal/codecache"
)

// The limits on reading one document, and how many are read at once.
const (
	maxTime    = 2 * time.Minute
	maxMemory  = 512 << 20
	maxPages   = 20_000
	maxReaders = 2
)

// The errors that a caller may tell apart.
var (
	ErrEncrypted = errors.New("it is an encrypted PDF; save a copy without the password")
	ErrTooLong   = errors.New("it has too much text")
	errTooSlow   = fmt.Errorf("reading it took over %v, the limit for one PDF; split it", maxTime)
	errPages     = fmt.Errorf("it has over %d pages, the limit for one PDF; split it", maxPages)
	errDamaged   = fmt.Errorf("it is damaged, is not a PDF, or needs over %d MiB to read; export it again", maxMemory>>20)
)

// A Document is what a PDF says.
type Document struct {
	Title string
	Pages []Page
}

// A Page has lines that end in "\n", and the bookmarks that lead to it.
type Page struct {
	Text      string
	Bookmarks []Bookmark
}

// A Bookmark is an entry in the document's outline, whose outermost level is 1.
type Bookmark struct {
	Level int
	Title string
}

var cacheDir atomic.Pointer[string]

// CacheIn names the folder that keeps PDFium's compiled code between runs. The
// code is shared by the process, so only a call before the first Read counts.
func CacheIn(dir string) { cacheDir.Store(&dir) }

var readers = sync.OnceValues(func() (pool pdfium.Pool, err error) {
	if dir := cacheDir.Load(); dir != nil && *dir != "" {
		// A cache that fails costs only time.
		_ = codecache.Use(*dir, []byte("pdfium"), func(cache wazero.CompilationCache) error {
			pool, err = compile(cache)
			return err
		})
		if pool != nil {
			return pool, nil
		}
	}
	return compile(nil)
})

func compile(cache wazero.CompilationCache) (pdfium.Pool, error) {
	const pageSize = 64 << 10
	return webassembly.Init(webassembly.Config{
		Context: experimental.WithCompilationWorkers(context.Background(), 4),
		MaxIdle: maxReaders, MaxTotal: maxReaders,
		// Left nil, this would mount the whole file system.
		FSConfig: wazero.NewFSConfig(),
		Stdout:   io.Discard, Stderr: io.Discard,
		RuntimeConfig: wazero.NewRuntimeConfig().
			WithCoreFeatures(api.CoreFeaturesV2 | experimental.CoreFeaturesExceptionHandling).
			WithMemoryLimitPages(maxMemory / pageSize).WithCloseOnContextDone(true).WithCompilationCache(cache),
	})
}

// Read stops with ErrTooLong once the text passes maxText bytes.
func Read(ctx context.Context, data []byte, maxText int) (Document, error) {
	pool, err := readers()
	if err != nil {
		return Document{}, fmt.Errorf("PDFium did not start: %w", err)
	}
	instance, err := pool.GetInstanceWithContext(ctx)
	if err != nil {
		return Document{}, fmt.Errorf("PDFium did not start: %w", err)
	}
	ctx, cancel := context.WithTimeoutCause(ctx, maxTime, errTooSlow)
	defer cancel()
	// Killing frees everything without running the guest, which may be stuck.
	kill := sync.OnceFunc(func() { _ = instance.Kill() })
	defer kill()
	context.AfterFunc(ctx, kill)

	doc, err := extract(instance, data, maxText)
	switch {
	case ctx.Err() != nil:
		return Document{}, context.Cause(ctx)
	case err == nil, errors.Is(err, ErrTooLong), errors.Is(err, errPages):
		return doc, err
	case errors.Is(err, pdfiumerrors.ErrPassword), errors.Is(err, pdfiumerrors.ErrSecurity):
		return Document{}, ErrEncrypted
	}
	return Document{}, errDamaged
}
