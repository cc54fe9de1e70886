package runtime

import (
	"context"
	"errors"
	"strings"
	"sync"
	"time"

	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/api"
	"github.com/tetratelabs/wazero/experimental"

	"searchd/internal/fuel"
	"searchd/internal/linear"
)

// ErrStopped is what an import panics with to unwind a guest that has been stopped.
var ErrStopped = errors.New("the guest was stopped")

// An instance is a running copy of a module, with a memory of its own.
type instance struct {
	plugin *Plugin
	module api.Module
	memory *linear.Memory
	wasi   wasiEnvironment
	// ctx lets an import find this instance. It is made once, to keep calls cheap.
	ctx       context.Context
	functions map[string]api.Function
	result    [1]uint64

	// call is the one in flight, or nil.
	call *Call
	// broken is set for good once a call ends other than by returning, since a
	// crashed guest may go on answering from a half-changed state, and once a
	// call has bloated its memory.
	broken    bool
	idleSince time.Time
	// scope is that of its last call.
	scope string

	timeout  *clock
	stopOnce sync.Once
	stopped  chan struct{}
	// These are the guard's globals: see package fuel.
	stopFlag, fuel, stack api.MutableGlobal
}

// tableEntrySize is the bytes that an entry of a table takes.
const tableEntrySize = 8

// stackAndTableLimit is the bytes that an instance may use for its call stack, and again
// for its tables, since both lie outside its linear memory.
func (p *Plugin) stackAndTableLimit() int64 { return p.Memory / 16 }

// instantiate makes an instance and runs its initialisers. If one of those
// fails, it returns the broken instance too, for the pool to discard.
func (p *Plugin) instantiate(ctx context.Context, state any) (*instance, error) {
	memory, err := linear.Reserve(p.Memory)
	if err != nil {
		return nil, p.Failed("cannot reserve %s of memory: %v", FormatSize(p.Memory), err)
	}
	inst := &instance{plugin: p, memory: memory, functions: map[string]api.Function{}, stopped: make(chan struct{})}
	inst.ctx = context.WithValue(context.Background(), instanceKey{}, inst)
	inst.wasi.inst = inst

	config := inst.wasi.configure(wazero.NewModuleConfig().WithName("").WithStartFunctions())
	inst.module, err = p.program.runtime.InstantiateModule(experimental.WithMemoryAllocator(inst.ctx, memory), p.program.module, config)
	if err != nil {
		memory.Unmap()
		return nil, p.Failed("it cannot start: %s", firstLine(err.Error()))
	}
	inst.stopFlag = inst.module.ExportedGlobal(fuel.Stop).(api.MutableGlobal)
	inst.fuel = inst.module.ExportedGlobal(fuel.Fuel).(api.MutableGlobal)
	inst.stack = inst.module.ExportedGlobal(fuel.Stack).(api.MutableGlobal)
	inst.timeout = newClock(p.Timeout, inst.stop)
	p.pool.add(inst)

	for _, name := range []string{fuel.Start, initializeExport, initExport} {
		if inst.function(name) == nil {
			continue
		}
		if err := inst.invoke(ctx, &Call{Entry: name, State: state}); err != nil {
			inst.broken = true
			return inst, err
		}
	}
	return inst, nil
}

// function returns an export, or nil. It caches them, since each owns a call stack.
func (inst *instance) function(name string) api.Function {
	f, ok := inst.functions[name]
	if !ok {
		f = inst.module.ExportedFunction(name)
		inst.functions[name] = f
	}
	return f
}

// invoke runs one export under the plugin's timeout and the caller's context.
func (inst *instance) invoke(ctx context.Context, c *Call) error {
	p, entry := inst.plugin, c.Entry
	f := inst.function(entry)
	if f == nil {
		return p.Failed("it does not export %s", entry)
	}
	c.ctx, c.plugin, c.memory = ctx, p, inst.memory
	inst.call, inst.result[0], inst.memory.Refused = c, 0, false
	inst.wasi.reseed()
	inst.stack.Set(uint64(p.stackAndTableLimit()))
	c.stopped, c.timeout = inst.stopped, inst.timeout
	defer c.closeExchanges()

	inst.timeout.start()
	unwatch := func() bool { return true }
	if ctx.Done() != nil {
		unwatch = context.AfterFunc(ctx, inst.stop)
	}
	trap := f.CallWithStack(inst.ctx, inst.result[:])
	timedOut, cancelled := !inst.timeout.stop(), !unwatch()

	// A stop that is on its way would hit the next call, so it counts as well.
	inst.broken = inst.broken || trap != nil || timedOut || cancelled
	inst.call = nil
	if len(c.printed) > 0 {
		c.log(0, c.printed)
	}

	if trap == nil {
		c.status = int32(inst.result[0])
	}
	switch {
	case trap == nil && c.status == 0:
		return nil
	case c.aborted != nil && !c.refused:
		return c.aborted
	case cancelled && !c.refused:
		return ctx.Err()
	case inst.isStopped() && !timedOut && !c.refused:
		return ErrClosed
	case trap == nil:
		return inst.blame(c, nil, timedOut)
	}
	return &Crash{inst.blame(c, trap, timedOut), p.Module, trap.Error(), string(c.printed)}
}

// blame says how a guest has failed a call.
func (inst *instance) blame(c *Call, trap error, timedOut bool) error {
	p := inst.plugin
	switch {
	case c.refused:
		return c.aborted
	case timedOut:
		return p.Failed("it ran for more than its limit of %v: raise plugins.%s.timeout, or send less at once", p.Timeout, p.Name)
	case int32(inst.stack.Get()) < 0:
		return p.Failed("stack overflow: its calls nest deeper than its limit of %s allows: raise plugins.%s.memory", FormatSize(p.stackAndTableLimit()), p.Name)
	case inst.memory.Refused:
		return p.Failed("it needs more than its limit of %s of memory: raise plugins.%s.memory, or send less at once", FormatSize(p.Memory), p.Name)
	case c.message != "":
		return p.Failed("%s", c.message)
	case trap == nil:
		return p.Failed("%s returned status %d and no message", c.Entry, c.status)
	case len(c.printed) > 0:
		return p.Failed("it crashed: %s (%s)", firstLine(string(c.printed)), firstLine(trap.Error()))
	}
	return p.Failed("it crashed: %s", firstLine(trap.Error()))
}

// stop makes the call in flight, and any later one, trap soon. Any goroutine
// may call it, even after close.
func (inst *instance) stop() {
	inst.stopOnce.Do(func() {
		close(inst.stopped)
		inst.stopFlag.Set(1)
		// A running guest may overwrite this, and then soon runs out of fuel anyway.
		// It matters to one that spends its time in slow imports, and so burns little.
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
		panic(ErrStopped)
	}
}

func (inst *instance) close() {
	// Closing fails only for open files, and a guest has none.
	_ = inst.module.Close(context.Background())
	inst.memory.Unmap()
}

func firstLine(s string) string {
	line, _, _ := strings.Cut(strings.TrimSpace(s), "\n")
	return Printable(line)
}
