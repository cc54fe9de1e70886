package pdf

import (
	"context"

	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/api"
	"github.com/tetratelabs/wazero/experimental"

	"searchd/internal/fuel"
	"searchd/internal/linear"
)

// largeTurn is held by the one guest that has more than smallMemory. Its holder waits for
// nothing, so the guest that waits for it is sure to go on.
var largeTurn = make(chan struct{}, 1)

// A guest is an instance of PDFium, which reads one document.
type guest struct {
	module    api.Module
	functions map[string]api.Function
	memory    *linear.Memory
	isLarge   bool
	// values holds the arguments of a call, and then its result.
	values [8]uint64
	// These are the guard's globals: see package fuel.
	work, stack api.MutableGlobal
	unwatch     func() bool
	// err is the first failure, which is errDamaged for any of PDFium's own. From then on
	// every call does nothing, and returns 0.
	err error
}

// newGuest returns a guest that traps once it has taken so many steps, or ctx has ended.
func (p *program) newGuest(ctx context.Context, steps int64) (*guest, error) {
	memory, err := linear.Reserve(memoryLimit())
	if err != nil {
		return nil, err
	}
	config := wazero.NewModuleConfig().WithName("").WithStartFunctions()
	module, err := p.runtime.InstantiateModule(experimental.WithMemoryAllocator(context.Background(), memory), p.module, config)
	if err != nil {
		memory.Unmap()
		return nil, err
	}
	global := func(name string) api.MutableGlobal { return module.ExportedGlobal(name).(api.MutableGlobal) }
	g := &guest{module: module, functions: map[string]api.Function{}, memory: memory, work: global(fuel.Work), stack: global(fuel.Stack)}
	g.work.Set(uint64(steps))
	stop := global(fuel.Stop)
	g.unwatch = context.AfterFunc(ctx, func() { stop.Set(1) })
	memory.Admit = func(size int) bool { return size <= smallMemory || g.becomeLarge(ctx) }
	g.call("_initialize")
	g.call("FPDF_InitLibrary")
	return g, nil
}

// becomeLarge waits for the large turn, and reports false if ctx ends first.
func (g *guest) becomeLarge(ctx context.Context) bool {
	if !g.isLarge {
		select {
		case largeTurn <- struct{}{}:
			g.isLarge = true
		case <-ctx.Done():
		}
	}
	return g.isLarge
}

// close frees everything without running the guest, so nothing need be freed in it.
func (g *guest) close() {
	g.unwatch()
	// Closing fails only for open files, and a guest has none.
	_ = g.module.Close(context.Background())
	g.memory.Unmap()
	if g.isLarge {
		<-largeTurn
	}
}

func (g *guest) stepsLeft() int64 { return int64(g.work.Get()) }

// call runs a function of PDFium's C interface, whose pointers and integers are all 32 bits.
func (g *guest) call(name string, args ...int) int {
	if g.err != nil {
		return 0
	}
	function := g.functions[name]
	if function == nil {
		function = g.module.ExportedFunction(name)
		g.functions[name] = function
	}
	stack := g.values[:max(len(args), 1)]
	for i, arg := range args {
		stack[i] = api.EncodeI32(int32(arg))
	}
	g.stack.Set(maxStack)
	err := function.CallWithStack(context.Background(), stack)
	if err != nil {
		g.fail(errDamaged)
		return 0
	}
	return int(api.DecodeI32(stack[0]))
}

// callForFloat runs a function that returns a double.
func (g *guest) callForFloat(name string, args ...int) float64 {
	g.call(name, args...)
	if g.err != nil {
		return 0
	}
	return api.DecodeF64(g.values[0])
}

// allocate returns the address of so many bytes, and a view of them.
func (g *guest) allocate(size int) (address int, view []byte) {
	address = g.call("malloc", size)
	if size < 0 || address <= 0 || address+size > len(g.memory.Live) {
		g.fail(errDamaged)
		return 0, nil
	}
	return address, g.memory.Live[address : address+size]
}

// put copies data into the guest, and returns its address.
func (g *guest) put(data []byte) int {
	address, view := g.allocate(len(data))
	copy(view, data)
	return address
}

func (g *guest) fail(err error) {
	if g.err == nil {
		g.err = err
	}
}
