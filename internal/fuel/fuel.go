// Package fuel rewrites a WebAssembly module so that it can be interrupted, and
// so that its work, call stack and tables are bounded.
//
// Go cannot preempt compiled guest code, so a guest in an endless loop would
// freeze the process at the next garbage collection. wazero's own remedy leaves
// machine code at every loop header, which costs nine tenths of a guest's speed,
// and misses recursion. Instead every function entry, loop header and bulk
// operation here is charged to a counter:
//
//	fuel -= cost
//	if fuel < 0 {
//		memory.grow 0    // wazero runs this in Go, where the scheduler can act
//		work -= refillAmount - fuel
//		if work < 0 || stop != 0 { unreachable }
//		fuel = refillAmount
//	}
//
// A function that calls another also takes its frame from the room that its
// caller left, and passes the rest on. So a return needs no code:
//
//	room := stack - frame
//	if room < 0 { stack = room; unreachable }
//	...
//	stack = room; call f
//
// Jumps that go round a loop only to come out further on are made direct: see jumps.go.
//
// These always hold:
//
//  1. Nothing is renumbered: the new globals, locals and exports come last.
//  2. The module cannot name the new globals and locals. That is the one way in
//     which the rewrite could make an invalid module harmful, so Rewrite checks it
//     even though Validate does.
//  3. An instruction that this package does not know is refused, never skipped.
//     It knows those of WebAssembly 2.0, and on request those for exceptions.
//  4. Instantiating runs no code: a start function becomes the export Start.
package fuel

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"

	"github.com/tetratelabs/wazero"
)

// The exports that Rewrite adds.
const (
	// Stop is a mutable i32. Once it is not zero, the guest traps when its fuel
	// next runs out.
	Stop = "searchd.stop"
	// Fuel is a mutable i32. Zeroing it hastens a stop.
	Fuel = "searchd.fuel"
	// Stack is a mutable i32, which the host must set before each call to the
	// bytes that its frames may take. It is negative after a trap for want of them.
	Stack = "searchd.stack"
	// Work is a mutable i64: the steps that the guest may still take, counted whenever its
	// fuel runs out. It starts at the largest value, and is negative after a trap for want of them.
	Work = "searchd.work"
	// Start is the module's start function, if it had one. The host must call it first.
	Start = "searchd.start"
)

// ErrTables marks a module whose tables start out over their limit.
var ErrTables = errors.New("its tables are too large")

// Validate checks a module as its author wrote it, in memory that is
// proportional to its size. It ignores custom sections.
func Validate(wasm []byte) error {
	if err := withModule(wasm, false, func(m *module) { wasm = m.encode() }); err != nil {
		return err
	}
	// wazero has no validator of its own, and its interpreter adds the least work.
	ctx := context.Background()
	runtime := wazero.NewRuntimeWithConfig(ctx, wazero.NewRuntimeConfigInterpreter())
	if _, err := runtime.CompileModule(ctx, wasm); err != nil {
		return errors.Join(fmt.Errorf("it is not a valid WebAssembly module: %w", err), runtime.Close(ctx))
	}
	return runtime.Close(ctx)
}

// Rewrite returns the guarded form of a module that has a memory of its own and
// imports only functions. Its tables can together hold at most tableEntries. It
// drops custom sections, whose offsets would be wrong.
func Rewrite(wasm []byte, tableEntries uint32) ([]byte, error) {
	return guard(wasm, tableEntries, false)
}

// RewriteWithExceptions is Rewrite for a module that may throw and catch. A catch is a
// branch, so one that goes backwards meets the charge at its loop's header.
func RewriteWithExceptions(wasm []byte, tableEntries uint32) ([]byte, error) {
	return guard(wasm, tableEntries, true)
}

func guard(wasm []byte, tableEntries uint32, exceptions bool) (guarded []byte, err error) {
	err = withModule(wasm, exceptions, func(m *module) {
		m.boundTables(tableEntries)
		m.sections[codeSection] = newMeter(m).code()
		m.extend(globalSection, addedGlobals, addedDeclarations)
		m.addExport(Fuel, globalKind, m.globals+fuelGlobal)
		m.addExport(Stop, globalKind, m.globals+stopGlobal)
		m.addExport(Stack, globalKind, m.globals+stackGlobal)
		m.addExport(Work, globalKind, m.globals+workGlobal)
		if start, ok := m.sections[startSection]; ok {
			r := reader{start}
			m.addExport(Start, functionKind, r.u32())
			r.end()
			delete(m.sections, startSection)
		}
		guarded = m.encode()
	})
	return guarded, err
}

// boundTables gives each table an equal share of the room that they leave at the start.
func (m *module) boundTables(limit uint32) {
	var entries uint64
	for _, t := range m.tables {
		entries += uint64(t.min)
	}
	if entries > uint64(limit) {
		refuse("%w: they start with %d entries, over the limit of %d", ErrTables, entries, limit)
	}
	section := appendU32(nil, uint32(len(m.tables)))
	for _, t := range m.tables {
		room := (limit - uint32(entries)) / uint32(len(m.tables))
		section = appendU32(appendU32(append(section, t.element, 1 /* has a maximum */), t.min), min(t.max, t.min+room))
	}
	m.sections[tableSection] = section
}

func (m *module) addExport(name string, kind byte, index uint32) {
	m.extend(exportSection, 1, appendU32(append(appendSized(nil, []byte(name)), kind), index))
}

func appendU32(dst []byte, n uint32) []byte { return binary.AppendUvarint(dst, uint64(n)) }

func appendSized(dst, content []byte) []byte {
	return append(appendU32(dst, uint32(len(content))), content...)
}
