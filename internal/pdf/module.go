package pdf

import (
	"context"
	"errors"
	"runtime/debug"
	"sync"
	"sync/atomic"
	_ "unsafe" // It allows go:linkname.

	_ "github.com/klippa-app/go-pdfium/webassembly" // It links original in.
	"github.com/klippa-app/go-pdfium/webassembly/imports"
	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/api"
	"github.com/tetratelabs/wazero/experimental"
	"github.com/tetratelabs/wazero/imports/wasi_snapshot_preview1"

	"searchd/internal/codecache"
	"searchd/internal/fuel"
)

// original is PDFium as go-pdfium builds it. That library exports neither the module nor its
// instances, and without them a guest can be neither metered nor given its memory.
//
//go:linkname original github.com/klippa-app/go-pdfium/internal/pdfium_wasm.Module
var original []byte

var cacheDir atomic.Pointer[string]

// CacheIn names the folder that keeps PDFium's compiled code between runs. The
// code is shared by the process, so only a call before the first Read counts.
func CacheIn(dir string) { cacheDir.Store(&dir) }

// A program is PDFium, guarded and compiled, in a runtime that offers its imports.
type program struct {
	runtime wazero.Runtime
	module  wazero.CompiledModule
}

// A compilation has its outcome once done is closed.
type compilation struct {
	done    chan struct{}
	program *program
	err     error
}

var (
	compiling sync.Mutex
	// latest is nil before the first compilation, and after one that failed.
	latest *compilation
)

// load compiles in the background, so that a caller who gives up neither waits for the
// compiler nor spoils its work for the others.
func load(ctx context.Context) (*program, error) {
	compiling.Lock()
	if latest == nil {
		latest = &compilation{done: make(chan struct{})}
		go latest.run()
	}
	c := latest
	compiling.Unlock()
	select {
	case <-c.done:
		return c.program, c.err
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
}

func (c *compilation) run() {
	defer close(c.done)
	c.program, c.err = compileCached()
	// The compiler's garbage would otherwise stay resident beside the first documents.
	debug.FreeOSMemory()
	if c.err != nil {
		compiling.Lock()
		defer compiling.Unlock()
		latest = nil
	}
}

func compileCached() (p *program, err error) {
	const tableEntries = 1 << 16
	guarded, err := fuel.RewriteWithExceptions(original, tableEntries)
	if err != nil {
		return nil, err
	}
	if dir := cacheDir.Load(); dir != nil && *dir != "" {
		// A cache that fails costs only time.
		_ = codecache.Use(*dir, guarded, func(cache wazero.CompilationCache) error {
			p, err = compile(guarded, cache)
			return err
		})
		if p != nil {
			return p, nil
		}
	}
	return compile(guarded, nil)
}

func compile(wasm []byte, cache wazero.CompilationCache) (_ *program, err error) {
	ctx := experimental.WithCompilationWorkers(context.Background(), 4)
	p := &program{runtime: wazero.NewRuntimeWithConfig(ctx, wazero.NewRuntimeConfig().
		WithCoreFeatures(api.CoreFeaturesV2|experimental.CoreFeaturesExceptionHandling).WithCompilationCache(cache))}
	p.module, err = p.runtime.CompileModule(ctx, wasm)
	if err == nil {
		_, err = wasi_snapshot_preview1.Instantiate(ctx, p.runtime)
	}
	if err == nil {
		_, err = imports.Instantiate(ctx, p.runtime, p.module)
	}
	if err != nil {
		return nil, errors.Join(err, p.runtime.Close(ctx))
	}
	return p, nil
}
