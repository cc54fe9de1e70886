package host

import (
	"context"
	"errors"
	"strings"
	"sync"
	"time"

	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/api"
	"github.com/tetratelabs/wazero/experimental"

	"searchd/host/internal/runtime/fuel"
)

var errStopped = errors.New("the guest was stopped")

// An instance is a running copy of a module, with a memory of its own.
type instance struct {
	plugin *plugin
	module api.Module
	memory *memory
	system system
	// ctx leads imports back here. It is made once, to keep calls cheap.
	ctx       context.Context
	functions map[string]api.Function
	result    [1]uint64

	// call is the one in flight, or nil.
	call *call
	// broken is set for good once a call ends other than by returning, since a
	// crashed guest may go on answering from a half-changed state, and once a
	// call has bloated its memory.
	broken    bool
	idleSince time.Time
	// scope is that of its last call.
	scope string

	timeout  *time.Timer
	stopOnce sync.Once
	stopped  chan struct{}
	// These are the guard's globals: see package fuel.
	stopFlag, fuel, stack api.MutableGlobal
}

// instantiate makes an instance and runs its initialisers. If one of those
// fails, it returns the broken instance too, for the pool to discard.
func (p *plugin) instantiate(ctx context.Context, state any) (*instance, error) {
	memory, err := reserveMemory(p.decl.Memory)
	if err != nil {
		return nil, p.failed("cannot reserve %s of memory: %v", formatSize(p.decl.Memory), err)
	}
	inst := &instance{plugin: p, memory: memory, functions: map[string]api.Function{}, stopped: make(chan struct{})}
	inst.ctx = context.WithValue(context.Background(), instanceKey{}, inst)
	inst.system.inst = inst

	config := inst.system.configure(wazero.NewModuleConfig().WithName("").WithStartFunctions())
	inst.module, err = p.program.runtime.InstantiateModule(experimental.WithMemoryAllocator(inst.ctx, memory), p.program.module, config)
	if err != nil {
		memory.unmap()
		return nil, p.failed("it cannot start: %s", firstLine(err.Error()))
	}
	inst.stopFlag = inst.module.ExportedGlobal(fuel.Stop).(api.MutableGlobal)
	inst.fuel = inst.module.ExportedGlobal(fuel.Fuel).(api.MutableGlobal)
	inst.stack = inst.module.ExportedGlobal(fuel.Stack).(api.MutableGlobal)
	inst.timeout = time.AfterFunc(p.decl.Timeout, inst.stop)
	inst.timeout.Stop()
	p.pool.add(inst)

	for _, name := range []string{fuel.Start, initializeExport, initExport} {
		if inst.function(name) == nil {
			continue
		}
		if err := inst.invoke(ctx, name, &call{state: state}); err != nil {
			inst.broken = true
			return inst, err
		}
	}
	return inst, nil
}

// function keeps its handles, since each owns a call stack.
func (inst *instance) function(name string) api.Function {
	f, ok := inst.functions[name]
	if !ok {
		f = inst.module.ExportedFunction(name)
		inst.functions[name] = f
	}
	return f
}

// invoke runs one export under the plugin's timeout and the caller's context.
func (inst *instance) invoke(ctx context.Context, entry string, c *call) error {
	p := inst.plugin
	f := inst.function(entry)
	if f == nil {
		return p.failed("it does not export %s", entry)
	}
	c.ctx, c.plugin, c.memory = ctx, p, inst.memory
	inst.call, inst.result[0], inst.memory.refused = c, 0, false
	inst.system.rewind()
	inst.stack.Set(uint64(p.sideMemory()))
	c.stopped, c.timeout = inst.stopped, inst.timeout
	defer c.closeExchanges()

	inst.timeout.Reset(p.decl.Timeout)
	unwatch := func() bool { return true }
	if ctx.Done() != nil {
		unwatch = context.AfterFunc(ctx, inst.stop)
	}
	trap := f.CallWithStack(inst.ctx, inst.result[:])
	timedOut, cancelled := !inst.timeout.Stop(), !unwatch()

	// A stop that is on its way would hit the next call, so it counts as well.
	inst.broken = inst.broken || trap != nil || timedOut || cancelled
	inst.call = nil
	if len(c.printed) > 0 {
		c.log(0, c.printed)
	}

	status := int32(inst.result[0])
	if trap == nil {
		c.status = status
	}
	switch {
	case trap == nil && status == 0:
		return nil
	case c.aborted != nil:
		return c.aborted
	case cancelled:
		return ctx.Err()
	case timedOut:
		return p.failed("it ran for more than its limit of %v: raise plugins.%s.timeout, or send less at once", p.decl.Timeout, p.name)
	case inst.isStopped():
		return errClosed
	case int32(inst.stack.Get()) < 0:
		return p.failed("stack overflow: its calls nest deeper than its limit of %s allows: raise plugins.%s.memory", formatSize(p.sideMemory()), p.name)
	case inst.memory.refused:
		return p.failed("it needs more than its limit of %s of memory: raise plugins.%s.memory, or send less at once", formatSize(p.decl.Memory), p.name)
	case c.message != "":
		return p.failed("%s", c.message)
	case trap == nil:
		return p.failed("%s returned status %d and no message", entry, status)
	case len(c.printed) > 0:
		return p.failed("it crashed: %s (%s)", firstLine(string(c.printed)), firstLine(trap.Error()))
	}
	return p.failed("it crashed: %s", firstLine(trap.Error()))
}

// stop makes the call in flight, and any later one, trap soon. Any goroutine
// may call it, even after close.
func (inst *instance) stop() {
	inst.stopOnce.Do(func() {
		close(inst.stopped)
		inst.stopFlag.Set(1)
		// The guest may overwrite this, unless it is inside a slow import, which
		// is when a full tank would last too long.
		inst.fuel.Set(0)
	})
}

func (inst *instance) isStopped() bool {
	select {
	case <-inst.stopped:
		return true
	default:
		return false
	}
}

// unwindIfStopped ends the call from inside an import. wazero recovers the panic.
func (inst *instance) unwindIfStopped() {
	if inst.isStopped() {
		panic(errStopped)
	}
}

func (inst *instance) close() {
	// Closing fails only for open files, and a guest has none.
	_ = inst.module.Close(context.Background())
	inst.memory.unmap()
}

func firstLine(s string) string {
	line, _, _ := strings.Cut(strings.TrimSpace(s), "\n")
	return printable(line)
}
