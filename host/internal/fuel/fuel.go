// Package fuel rewrites a WebAssembly module so that it can be interrupted.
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
//		if stop != 0 { unreachable }
//		fuel = tank
//	}
//
// These always hold:
//
//  1. Nothing is renumbered: the new globals and exports come last.
//  2. The module cannot name the new globals. That is the one way in which the
//     rewrite could make an invalid module harmful, so it is checked here, and the
//     rest of validation is left to the compiler, on the result.
//  3. An instruction that this package does not know is refused, never skipped.
//     It knows those of WebAssembly 2.0.
//  4. Instantiating runs no code: a start function becomes the export Start.
package fuel

import (
	"bytes"
	"encoding/binary"
	"errors"
	"slices"
)

// The exports that Rewrite adds.
const (
	// Stop is a mutable i32. Once it is not zero, the guest traps when its fuel
	// next runs out.
	Stop = "searchd.stop"
	// Fuel is a mutable i32. Zeroing it hastens a stop.
	Fuel = "searchd.fuel"
	// Start is the module's start function, if it had one. The host must call it first.
	Start = "searchd.start"
)

const header = "\x00asm\x01\x00\x00\x00"

const (
	customSection = 0
	importSection = 2
	memorySection = 5
	globalSection = 6
	exportSection = 7
	startSection  = 8
	codeSection   = 10
)

// sectionOrder is not that of the ids: the data count comes before the code.
var sectionOrder = []byte{1, 2, 3, 4, 5, 6, 7, 8, 9, 12, 10, 11}

const (
	functionKind = 0
	globalKind   = 3
)

// Rewrite returns the guarded form of a module that has a memory of its own and
// imports only functions. It drops custom sections, whose offsets would be wrong.
func Rewrite(wasm []byte) (guarded []byte, err error) {
	if !bytes.HasPrefix(wasm, []byte(header)) {
		return nil, errors.New("it is not a core WebAssembly module in binary form")
	}
	defer func() {
		if r := recover(); r != nil {
			refusal, ok := r.(refusal)
			if !ok {
				panic(r)
			}
			guarded, err = nil, refusal
		}
	}()

	sections := split(&reader{wasm[len(header):]})
	checkImports(&reader{sections[importSection]})
	if (&reader{sections[memorySection]}).u32() == 0 {
		refuse("it has no memory of its own")
	}

	globals := &reader{sections[globalSection]}
	m := newMeter(globals.u32())
	zero := []byte{i32, 1 /* mutable */, opI32Const, 0, opEnd}
	sections[globalSection] = slices.Concat(appendU32(nil, m.globals+addedGlobals), globals.rest, bytes.Repeat(zero, addedGlobals))
	// Each global takes bytes, so a count that lies would reach into ours.
	skipGlobals(globals, m.globals)
	sections[exportSection] = m.exports(&reader{sections[exportSection]}, sections[startSection])
	sections[codeSection] = m.code(&reader{sections[codeSection]})
	delete(sections, startSection)

	guarded = []byte(header)
	for _, id := range sectionOrder {
		if content, ok := sections[id]; ok {
			guarded = appendSized(append(guarded, id), content)
		}
	}
	return guarded, nil
}

// split returns the sections by id, with empty ones for those that Rewrite
// reads and the module lacks.
func split(r *reader) map[byte][]byte {
	sections := map[byte][]byte{importSection: {0}, memorySection: {0}, globalSection: {0}, exportSection: {0}, codeSection: {0}}
	for last := -1; len(r.rest) > 0; {
		id, content := r.byte(), r.sized()
		if id == customSection {
			continue
		}
		place := slices.Index(sectionOrder, id)
		if place <= last {
			refuse("its section %d is repeated, out of order, or not part of WebAssembly 2.0", id)
		}
		sections[id], last = content, place
	}
	return sections
}

func checkImports(r *reader) {
	for range r.u32() {
		module, name := r.sized(), r.sized()
		if r.byte() != functionKind {
			refuse("it imports %q, and only functions can be imported", string(module)+"."+string(name))
		}
		r.u32()
	}
}

func skipGlobals(r *reader, count uint32) {
	for range count {
		r.valueType()
		r.byte()
		for op := r.byte(); op != opEnd; op = r.byte() {
			r.immediates(op)
		}
	}
	r.end()
}

func (m *meter) exports(r *reader, start []byte) []byte {
	count := r.u32()
	entries := slices.Clone(r.rest)
	for range count {
		name, kind, index := string(r.sized()), r.byte(), r.u32()
		if name == Stop || name == Fuel || name == Start {
			refuse("it exports the reserved name %s", name)
		}
		if kind == globalKind {
			m.checkGlobal(index)
		}
	}
	r.end()
	add := func(name string, kind byte, index uint32) {
		entries = appendU32(append(appendSized(entries, []byte(name)), kind), index)
		count++
	}
	add(Fuel, globalKind, m.globals+fuelGlobal)
	add(Stop, globalKind, m.globals+stopGlobal)
	if start != nil {
		r := reader{start}
		add(Start, functionKind, r.u32())
		r.end()
	}
	return append(appendU32(nil, count), entries...)
}

func appendU32(dst []byte, n uint32) []byte { return binary.AppendUvarint(dst, uint64(n)) }

func appendSized(dst, content []byte) []byte {
	return append(appendU32(dst, uint32(len(content))), content...)
}
