// Package wasmtest assembles tiny modules for tests, so that they need no
// compiler and no binary files.
package wasmtest

import (
	"bytes"
	"encoding/binary"
	"slices"
)

// Code is a sequence of instructions.
type Code []byte

// Instructions without operands.
var (
	Unreachable = Code{0x00}
	Drop        = Code{0x1a}
	Load        = Code{0x28, 2, 0}
	Store       = Code{0x36, 2, 0}
	MemoryGrow  = Code{0x40, 0}
	MemoryFill  = Code{0xfc, 11, 0}
	Add         = Code{0x6a}
	Sub         = Code{0x6b}
)

// Do joins instructions.
func Do(parts ...Code) Code { return slices.Concat(parts...) }

// Const pushes each value.
func Const(values ...int32) Code {
	var code Code
	for _, v := range values {
		code = append(code, 0x41)
		for ; v < -64 || v > 63; v >>= 7 {
			code = append(code, byte(v)|0x80)
		}
		code = append(code, byte(v)&0x7f)
	}
	return code
}

// Call pushes args and calls a function. The imports are numbered first.
func Call(function int, args ...int32) Code {
	return Do(Const(args...), Code{0x10}, number(function))
}

// Forever repeats body without end.
func Forever(body ...Code) Code { return Do(Code{0x03, 0x40}, Do(body...), Code{0x0c, 0, 0x0b}) }

// GrowTable adds empty entries to a table, and pushes its old size or -1.
func GrowTable(table int, by int32) Code {
	return Do(Code{0xd0, 0x70}, Const(by), Code{0xfc, 15}, number(table))
}

// If pops a value and runs body unless it is zero.
func If(body ...Code) Code { return Do(Code{0x04, 0x40}, Do(body...), Code{0x0b}) }

// Tangle is a loop that sets each of so many locals in an if of its own. With 2,000 of them
// it takes minutes to compile. The function must have that many Locals.
func Tangle(locals int) Code {
	var body Code
	for i := range locals {
		get, set := Do(Code{0x20}, number(i)), Do(Code{0x21}, number(i))
		body = append(body, Do(Const(int32(i)), Load, If(get, Const(1), Add, set))...)
	}
	return Do(Code{0x03, 0x40}, body, Const(0), Load, Code{0x0d, 0, 0x0b})
}

// A Func is a function that is defined, and exported if it has a name, or imported.
type Func struct {
	// Module is for imports.
	Module, Name string
	// Params and Results count i32 values.
	Params, Results int
	// Wide, unless zero, is the number from 1 of a parameter that is an i64.
	Wide int
	// Float is likewise for an f32.
	Float int
	// WideResult makes its one result an i64.
	WideResult bool
	// Locals counts further i32 variables.
	Locals int
	Body   Code
}

// A Module has one exported memory, with Data at its start.
type Module struct {
	Imports, Funcs []Func
	Pages          int
	Data           string
	// Globals is the number of mutable ones.
	Globals int
	// Tables has the starting size of each table of functions.
	Tables []int
	// Tags is the number of kinds of exception, which have the first function's type.
	Tags int
	// Start, unless zero, is the number of the start function.
	Start int
}

// Bytes encodes the module.
func (m Module) Bytes() []byte {
	var types, imports, functions, bodies, globals, tables []Code
	exports := []Code{Do(sized(Code("memory")), Code{2, 0})}
	for i, f := range slices.Concat(m.Imports, m.Funcs) {
		i32s := func(n int) Code { return sized(bytes.Repeat([]byte{0x7f}, n)) }
		params := i32s(f.Params)
		if f.Wide > 0 {
			params[f.Wide] = 0x7e
		}
		if f.Float > 0 {
			params[f.Float] = 0x7d
		}
		results := i32s(f.Results)
		if f.WideResult {
			results[1] = 0x7e
		}
		types = append(types, Do(Code{0x60}, params, results))
		entry := Do(sized(Code(f.Name)), Code{0}, number(i))
		if i < len(m.Imports) {
			imports = append(imports, Do(sized(Code(f.Module)), entry))
			continue
		}
		functions = append(functions, number(i))
		bodies = append(bodies, sized(Do(Code{1}, number(f.Locals), Code{0x7f}, f.Body, Code{0x0b})))
		if f.Name != "" {
			exports = append(exports, entry)
		}
	}
	for range m.Globals {
		globals = append(globals, Do(Code{0x7f, 1}, Const(0), Code{0x0b}))
	}
	for _, size := range m.Tables {
		tables = append(tables, Do(Code{0x70, 0}, number(size)))
	}
	var start Code
	if m.Start != 0 {
		start = Do(Code{8}, sized(number(m.Start)))
	}
	return Do(Code("\x00asm\x01\x00\x00\x00"),
		section(1, types...), section(2, imports...), section(3, functions...), section(4, tables...),
		section(5, Do(Code{0}, number(max(1, m.Pages)))), section(13, slices.Repeat([]Code{{0, 0}}, m.Tags)...),
		section(6, globals...), section(7, exports...), start,
		section(10, bodies...), section(11, Do(Code{0}, Const(0), Code{0x0b}, sized(Code(m.Data)))))
}

func section(id byte, items ...Code) Code {
	if len(items) == 0 {
		return nil
	}
	return Do(Code{id}, sized(Do(number(len(items)), Do(items...))))
}

func number(n int) Code       { return binary.AppendUvarint(nil, uint64(n)) }
func sized(content Code) Code { return Do(number(len(content)), content) }
