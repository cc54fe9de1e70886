package fuel

import (
	"bytes"
	"errors"
	"math"
	"slices"
)

const header = "\x00asm\x01\x00\x00\x00"

const (
	customSection   = 0
	typeSection     = 1
	importSection   = 2
	functionSection = 3
	tableSection    = 4
	memorySection   = 5
	globalSection   = 6
	exportSection   = 7
	startSection    = 8
	elementSection  = 9
	codeSection     = 10
	dataSection     = 11
	tagSection      = 13
)

// sectionOrder is not that of the ids: tags come before the globals, and the data count before the code.
var sectionOrder = []byte{1, 2, 3, 4, 5, 13, 6, 7, 8, 9, 12, 10, 11}

const (
	functionKind = 0
	globalKind   = 3
)

// What a module may declare. wazero allocates whatever a count asks for, so a
// few bytes could otherwise take all the host's memory. Most are the browsers' limits.
const (
	maxItems     = 1_000_000
	maxValues    = 1000
	maxTables    = 100
	maxLocals    = 50_000
	maxAllLocals = 10_000_000
)

// A module is one whose every count and length, outside instructions, is backed
// by its bytes and within the limits.
type module struct {
	// sections has no custom ones.
	sections         map[byte][]byte
	imports, globals uint32
	tables           []table
	functions        []function
	// exceptions allows tags, throw and try_table.
	exceptions bool
}

type table struct {
	element  byte
	min, max uint32
}

type function struct {
	// variables counts its parameters and locals.
	variables uint32
	// groups counts the declarations of its locals.
	groups       uint32
	declarations []byte
	code         []byte
}

// withModule parses wasm for use, and returns the refusal of either.
func withModule(wasm []byte, exceptions bool, use func(*module)) error {
	if !bytes.HasPrefix(wasm, []byte(header)) {
		return errors.New("it is not a core WebAssembly module in binary form")
	}
	return catchRefusal(func() { use(parse(&reader{wasm[len(header):]}, exceptions)) })
}

// ExportNames lists a module's exports, as far as they can be read. What is wrong
// with a damaged module is for Validate to say.
func ExportNames(wasm []byte) (names []string) {
	_ = catchRefusal(func() {
		r := reader{wasm[min(len(header), len(wasm)):]}
		for r.byte() != exportSection {
			r.sized()
		}
		r.u32() // the section's size
		for range r.u32() {
			names = append(names, string(r.sized()))
			r.skipIndexes(2) // what is exported, and its index
		}
	})
	return names
}

// FunctionNames returns the names that a module's builder has kept, by the function's index,
// as far as they can be read. The guard changes no index.
func FunctionNames(wasm []byte) map[uint32]string {
	const functionNames = 1
	names := map[uint32]string{}
	_ = catchRefusal(func() {
		r, section := reader{wasm[min(len(header), len(wasm)):]}, reader{}
		for found := false; !found; {
			id := r.byte()
			section = reader{r.sized()}
			found = id == customSection && string(section.sized()) == "name"
		}
		for section.byte() != functionNames {
			section.sized()
		}
		section.u32() // the subsection's size
		for range section.u32() {
			index := section.u32()
			names[index] = string(section.sized())
		}
	})
	return names
}

func catchRefusal(read func()) (err error) {
	defer func() {
		switch r := recover().(type) {
		case nil:
		case refusal:
			err = r
		default:
			panic(r)
		}
	}()
	read()
	return nil
}

func parse(r *reader, exceptions bool) *module {
	m := &module{sections: map[byte][]byte{}, exceptions: exceptions}
	for last := -1; len(r.rest) > 0; {
		id, content := r.byte(), r.sized()
		if id == customSection {
			continue
		}
		place := slices.Index(sectionOrder, id)
		if place <= last || id == tagSection && !exceptions {
			refuse("its section %d is repeated, out of order, or not part of WebAssembly 2.0", id)
		}
		m.sections[id], last = content, place
	}

	var params []uint32
	m.each(typeSection, "types", maxItems, func(r *reader) { params = append(params, r.functionType()) })
	m.imports = m.each(importSection, "imports", maxItems, (*reader).importEntry)
	m.each(functionSection, "functions", maxItems, func(r *reader) {
		index := r.u32()
		if int(index) >= len(params) {
			refuse("it uses type %d, and has only %d", index, len(params))
		}
		m.functions = append(m.functions, function{variables: params[index]})
	})
	m.each(tableSection, "tables", maxTables, func(r *reader) {
		t := table{element: r.valueType()}
		t.min, t.max = r.limits()
		m.tables = append(m.tables, t)
	})
	if m.each(memorySection, "memories", 1, func(r *reader) { r.limits() }) == 0 {
		refuse("it has no memory of its own")
	}
	m.globals = m.each(globalSection, "globals", maxItems, func(r *reader) {
		r.valueType()
		r.byte()
		r.expression()
	})
	m.each(exportSection, "exports", maxItems, m.export)
	elements := uint32(0)
	m.each(elementSection, "element segments", maxItems, func(r *reader) {
		elements += r.elementSegment()
		atMost(elements, maxItems, "elements")
	})
	m.bodies()
	m.each(dataSection, "data segments", maxItems, (*reader).dataSegment)
	return m
}

// each reads the items of a section, and returns their number.
func (m *module) each(id byte, what string, limit uint32, item func(*reader)) uint32 {
	content, ok := m.sections[id]
	if !ok {
		return 0
	}
	r := &reader{content}
	count := atMost(r.u32(), limit, what)
	for range count {
		item(r)
	}
	r.end()
	return count
}

func atMost(count, limit uint32, what string) uint32 {
	if count > limit {
		refuse("it has %d %s, over the limit of %d", count, what, limit)
	}
	return count
}

func (m *module) export(r *reader) {
	name, kind, index := string(r.sized()), r.byte(), r.u32()
	if name == Stop || name == Fuel || name == Stack || name == Work || name == Start {
		refuse("it exports the reserved name %s", name)
	}
	if kind == globalKind {
		checkIndex("global", index, m.globals)
	}
}

func checkIndex(what string, index, count uint32) {
	if index >= count {
		refuse("it uses %s %d, and has only %d", what, index, count)
	}
}

func (m *module) bodies() {
	var read, all uint32
	m.each(codeSection, "bodies of functions", uint32(len(m.functions)), func(r *reader) {
		f, body := &m.functions[read], reader{r.sized()}
		read++
		f.groups = body.u32()
		declarations := body.rest
		for range f.groups {
			const what = "locals in one function"
			f.variables = atMost(f.variables+atMost(body.u32(), maxLocals, what), maxLocals, what)
			body.valueType()
		}
		all = atMost(all+f.variables, maxAllLocals, "locals")
		f.declarations, f.code = declarations[:len(declarations)-len(body.rest)], body.rest
	})
	if int(read) != len(m.functions) {
		refuse("it has %d functions and %d bodies", len(m.functions), read)
	}
}

// extend adds count items, which are encoded end to end, to a section.
func (m *module) extend(id byte, count uint32, items []byte) {
	r := reader{m.sections[id]}
	if len(r.rest) > 0 {
		count += r.u32()
	}
	m.sections[id] = slices.Concat(appendU32(nil, count), r.rest, items)
}

func (m *module) encode() []byte {
	wasm := []byte(header)
	for _, id := range sectionOrder {
		if content, ok := m.sections[id]; ok {
			wasm = appendSized(append(wasm, id), content)
		}
	}
	return wasm
}

// functionType returns the number of parameters.
func (r *reader) functionType() uint32 {
	if form := r.byte(); form != 0x60 {
		refuse("it uses the type %#x, which is not part of WebAssembly 2.0", form)
	}
	values := func() uint32 {
		count := atMost(r.u32(), maxValues, "parameters or results in one type")
		for range count {
			r.valueType()
		}
		return count
	}
	params := values()
	values()
	return params
}

func (r *reader) importEntry() {
	module, name := r.sized(), r.sized()
	if r.byte() != functionKind {
		refuse("it imports %.200q, and only functions can be imported", string(module)+"."+string(name))
	}
	r.u32()
}

// limits reads the least and greatest size of a table or memory.
func (r *reader) limits() (least, most uint32) {
	switch r.byte() {
	case 0:
		return r.u32(), math.MaxUint32
	case 1:
		return r.u32(), r.u32()
	}
	refuse("it has a shared or 64-bit memory or table, which is not part of WebAssembly 2.0")
	return 0, 0
}

// expression skips a constant. No global is imported, so it can name none.
func (r *reader) expression() {
	for op := r.byte(); op != opEnd; op = r.byte() {
		if op == opGlobalGet {
			refuse("a constant reads a global, and none is imported")
		}
		r.immediates(op)
	}
}

// elementSegment returns the number of elements.
func (r *reader) elementSegment() uint32 {
	const inactive, namesTable, expressions = 1, 2, 4
	flags := r.u32()
	if flags > inactive|namesTable|expressions {
		refuse("an element segment is not part of WebAssembly 2.0")
	}
	if flags&inactive == 0 {
		if flags&namesTable != 0 {
			r.u32()
		}
		r.expression()
	}
	if flags&(inactive|namesTable) != 0 {
		if flags&expressions != 0 {
			r.valueType()
		} else {
			r.byte()
		}
	}
	count := atMost(r.u32(), maxItems, "elements")
	for range count {
		if flags&expressions != 0 {
			r.expression()
		} else {
			r.u32()
		}
	}
	return count
}

func (r *reader) dataSegment() {
	const active, passive, namesMemory = 0, 1, 2
	switch r.u32() {
	case active:
		r.expression()
	case passive:
	case namesMemory:
		r.u32()
		r.expression()
	default:
		refuse("a data segment is not part of WebAssembly 2.0")
	}
	r.sized()
}
