package runtime

import (
	"context"
	"errors"
	"fmt"
	"os"
	goruntime "runtime"
	"slices"
	"strings"
	"time"

	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/api"
	"github.com/tetratelabs/wazero/experimental"
	"github.com/tetratelabs/wazero/imports/wasi_snapshot_preview1"

	"searchd/internal/codecache"
	"searchd/internal/fuel"
	"searchd/internal/linear"
)

// Names that the ABI fixes.
const (
	abiModule        = "searchd_v1"
	abiMarkerPrefix  = "searchd_abi_v"
	abiMarker        = abiMarkerPrefix + "1"
	memoryExport     = "memory"
	initializeExport = "_initialize"
	initExport       = "searchd_init"
)

// A program is a compiled module in a runtime that offers its imports.
type program struct {
	runtime wazero.Runtime
	module  wazero.CompiledModule
	cache   wazero.CompilationCache
}

// compile returns soon after ctx ends, whatever the compiler is doing.
func (p *Plugin) compile(ctx context.Context) (*program, error) {
	began := time.Now()
	wasm, err := p.Module.read()
	if err != nil {
		return nil, err
	}
	dir := p.CacheDir
	var guarded []byte
	if !p.Module.builtin() {
		if dir == "" {
			// Without this folder too, the child only shows that the module is safe to compile here.
			dir, _ = os.MkdirTemp("", "searchd-code-")
			defer os.RemoveAll(dir)
		}
		guarded, err = p.newJob(dir, wasm).runInChild(ctx)
		if errors.Is(err, errNoChild) {
			p.Logger.Warn("compiling a plugin with no limit on time or memory", "plugin", p.Name, "error", err)
		} else if err != nil {
			return nil, err
		}
	}
	prog, err := abandonOnCancel(ctx, func() (_ *program, err error) {
		if guarded == nil {
			guarded, err = p.guard(wasm)
		}
		if err != nil {
			return nil, err
		}
		return p.compileCached(ctx, dir, guarded)
	})
	if err != nil {
		return nil, err
	}
	if err := p.link(prog); err != nil {
		return nil, errors.Join(err, prog.close())
	}
	p.Logger.Debug("plugin loaded", "plugin", p.Name, "took", time.Since(began))
	return prog, nil
}

// abandonOnCancel waits for build until ctx ends. A program that comes later is freed.
func abandonOnCancel(ctx context.Context, build func() (*program, error)) (*program, error) {
	var prog *program
	var err error
	built := make(chan struct{})
	go func() {
		prog, err = build()
		select {
		case built <- struct{}{}:
		case <-ctx.Done():
			if prog != nil {
				_ = prog.close()
			}
		}
	}()
	select {
	case <-built:
		return prog, err
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// guard validates a module, unless it is built in, and adds the checks of package fuel.
func (p *Plugin) guard(wasm []byte) (guarded []byte, err error) {
	if !p.Module.builtin() {
		err = fuel.Validate(wasm)
	}
	if err == nil {
		guarded, err = fuel.Rewrite(wasm, uint32(p.stackAndTableLimit()/tableEntrySize))
	}
	if errors.Is(err, fuel.ErrTables) {
		err = fmt.Errorf("%w: raise plugins.%s.memory", err, p.Name)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot load %s: %w", p.Module.source, err)
	}
	return guarded, nil
}

// compileCached treats any trouble with the cache in dir as the lack of one.
func (p *Plugin) compileCached(ctx context.Context, dir string, wasm []byte) (prog *program, err error) {
	var cacheErr error
	if dir != "" && ctx.Err() == nil {
		cacheErr = codecache.Use(dir, wasm, func(cache wazero.CompilationCache) (err error) {
			prog, err = newProgram(ctx, wasm, cache)
			if ctx.Err() != nil { // An error would empty the folder, which other processes may be using.
				return nil
			}
			return err
		})
	}
	if prog == nil && ctx.Err() != nil {
		return nil, ctx.Err()
	}
	if prog == nil {
		prog, err = newProgram(ctx, wasm, nil)
	}
	if err != nil {
		return nil, fmt.Errorf("%s is not a valid WebAssembly module: %w", p.Module.source, err)
	}
	if cacheErr != nil {
		p.Logger.Warn("cannot cache compiled plugin code", "plugin", p.Name, "dir", dir, "error", cacheErr)
	}
	return prog, nil
}

func newProgram(ctx context.Context, wasm []byte, cache wazero.CompilationCache) (*program, error) {
	ctx = experimental.WithCompilationWorkers(ctx, goruntime.GOMAXPROCS(0))
	config := wazero.NewRuntimeConfig().WithDebugInfoEnabled(false)
	if cache != nil {
		config = config.WithCompilationCache(cache)
	}
	prog := &program{runtime: wazero.NewRuntimeWithConfig(ctx, config), cache: cache}
	var err error
	if prog.module, err = prog.runtime.CompileModule(ctx, wasm); err != nil {
		return nil, errors.Join(err, prog.close())
	}
	return prog, nil
}

func (prog *program) close() error {
	ctx := context.Background()
	err := prog.runtime.Close(ctx)
	if prog.cache != nil {
		err = errors.Join(err, prog.cache.Close(ctx))
	}
	return err
}

// link offers the imports of the plugin's kind, and checks the module against them.
func (p *Plugin) link(prog *program) error {
	if err := p.checkExports(prog.module); err != nil {
		return err
	}
	ctx := context.Background()
	if _, err := wasi_snapshot_preview1.Instantiate(ctx, prog.runtime); err != nil {
		return err
	}
	builder := prog.runtime.NewHostModuleBuilder(abiModule)
	for _, f := range slices.Concat(commonImports, p.Kind.Imports) {
		builder.NewFunctionBuilder().WithGoFunction(f, valueTypes(f.params), valueTypes(f.results)).Export(f.name)
	}
	if _, err := builder.Instantiate(ctx); err != nil {
		return err
	}
	return p.checkImports(prog)
}

func (p *Plugin) checkExports(module wazero.CompiledModule) error {
	exports := module.ExportedFunctions()
	if exports[abiMarker] == nil {
		for name := range exports {
			if version, ok := strings.CutPrefix(name, abiMarkerPrefix); ok {
				return fmt.Errorf("it exports %q, so it needs ABI version %s, and this searchd has version 1", name, Printable(version))
			}
		}
		return fmt.Errorf("it does not export %s, which marks a searchd plugin", abiMarker)
	}
	for _, name := range p.Kind.Entries {
		if exports[name] == nil {
			return fmt.Errorf("it does not export %s, which every %s must", name, p.Kind.Name)
		}
	}
	for _, name := range slices.Concat(p.Kind.Entries, []string{initExport, initializeExport, fuel.Start}) {
		want := "() -> (i32)"
		if name == initializeExport || name == fuel.Start {
			want = "() -> ()"
		}
		if f := exports[name]; f != nil && signature(f) != want {
			return fmt.Errorf("its export %s is %s, and must be %s", name, signature(f), want)
		}
	}
	memory := module.ExportedMemories()[memoryExport]
	if memory == nil {
		return fmt.Errorf("it does not export its memory as %q", memoryExport)
	}
	if need := int64(memory.Min()) * linear.PageSize; need > p.Memory {
		return fmt.Errorf("it starts with %s of memory, over its limit of %s: raise plugins.%s.memory",
			FormatSize(need), FormatSize(p.Memory), p.Name)
	}
	return nil
}

func (p *Plugin) checkImports(prog *program) error {
	for _, f := range prog.module.ImportedFunctions() {
		module, name, _ := f.Import()
		var offered api.FunctionDefinition
		if m := prog.runtime.Module(module); m != nil {
			offered = m.ExportedFunctionDefinitions()[name]
		}
		if offered == nil {
			return fmt.Errorf("it imports %q, which this searchd offers to no %s", module+"."+name, p.Kind.Name)
		}
		if signature(f) != signature(offered) {
			return fmt.Errorf("it imports %s.%s as %s, which must be %s", module, name, signature(f), signature(offered))
		}
	}
	return nil
}

func signature(f api.FunctionDefinition) string {
	list := func(types []api.ValueType) string {
		names := make([]string, len(types))
		for i, t := range types {
			names[i] = api.ValueTypeName(t)
		}
		return "(" + strings.Join(names, ", ") + ")"
	}
	return list(f.ParamTypes()) + " -> " + list(f.ResultTypes())
}
