package fuel

import "slices"

const (
	// refillAmount is the fuel between two yields: well under a millisecond of most code.
	refillAmount = 1 << 16
	// bodyBytesPerUnit makes a step in a large function dearer, since more code
	// may run before the next.
	bodyBytesPerUnit = 1 << 10
	// bulkShift charges a unit for every 64 bytes or elements that are filled or copied.
	bulkShift = 6
	// tryCost is for entering a try_table, at which wazero copies the whole call stack.
	tryCost = 1 << 10
)

// The added globals, counted from the end of the module's own.
const (
	fuelGlobal = iota
	stopGlobal
	stackGlobal
	// lengthGlobal holds a bulk operation's length while it is charged.
	lengthGlobal
	workGlobal
	addedGlobals
)

// addedDeclarations declares them all as mutable. The last starts at the largest i64.
var addedDeclarations = slices.Concat(
	slices.Repeat([]byte{i32, 1, opI32Const, 0, opEnd}, workGlobal),
	[]byte{i64, 1, opI64Const}, slices.Repeat([]byte{0xff}, 9), []byte{0, opEnd},
)

// A meter inserts the charges into one module's code.
type meter struct {
	*module
	// refuel runs when the fuel is spent.
	refuel []byte
	// bulk goes before a bulk operation, whose length is on top of the stack.
	bulk []byte
}

func newMeter(of *module) *meter {
	m := &meter{module: of}
	work := m.global(opGlobalGet, workGlobal)
	spent := slices.Concat(constant(refillAmount), m.global(opGlobalGet, fuelGlobal), []byte{opI32Sub, opI64ExtendI32U})
	m.refuel = slices.Concat(
		constant(0), []byte{opMemoryGrow, 0, opDrop},
		work, spent, []byte{opI64Sub}, m.global(opGlobalSet, workGlobal),
		work, []byte{opI64Const, 0, opI64LtS}, m.global(opGlobalGet, stopGlobal), []byte{opI32Or, opIf, emptyBlock, opUnreachable, opEnd},
		constant(refillAmount), m.global(opGlobalSet, fuelGlobal),
	)
	length := m.global(opGlobalGet, lengthGlobal)
	cost := slices.Concat(length, constant(bulkShift), []byte{opI32ShrU})
	m.bulk = slices.Concat(m.global(opGlobalSet, lengthGlobal), m.charge(cost), length)
	return m
}

// charge returns code that spends what cost computes, and leaves the stack and
// the depth of labels as they were.
func (m *meter) charge(cost []byte) []byte {
	get := m.global(opGlobalGet, fuelGlobal)
	return slices.Concat(get, cost, []byte{opI32Sub}, m.global(opGlobalSet, fuelGlobal), ifNegative(get, m.refuel))
}

func ifNegative(value []byte, then ...[]byte) []byte {
	return slices.Concat(value, constant(0), []byte{opI32LtS, opIf, emptyBlock}, slices.Concat(then...), []byte{opEnd})
}

func (m *meter) global(op byte, added uint32) []byte {
	return appendU32([]byte{op}, m.globals+added)
}

// room accesses the added local, which holds the stack left for the function's callees.
func (f function) room(op byte) []byte { return appendU32([]byte{op}, f.variables) }

// frame estimates the bytes of stack that the compiled function takes: its
// variables, and more for the values that longer code has in hand.
func (f function) frame() uint32 { return 64 + 8*f.variables + uint32(len(f.code)/4) }

// constant encodes i32.const n, whose signed form needs a clear top bit.
func constant(n uint32) []byte {
	code := appendU32([]byte{opI32Const}, n)
	if last := len(code) - 1; code[last]&0x40 != 0 {
		code[last] |= 0x80
		code = append(code, 0)
	}
	return code
}

func (m *meter) code() []byte {
	out := appendU32(make([]byte, 0, len(m.sections[codeSection])*3/2), uint32(len(m.functions)))
	var code []byte
	for _, f := range m.functions {
		var head []byte
		head, code = m.function(f, code[:0])
		out = append(append(appendU32(out, uint32(len(head)+len(code))), head...), code...)
	}
	return out
}

// function returns a guarded body in two parts: its locals and prologue, and
// then its code, which is appended to out.
func (m *meter) function(f function, out []byte) (head, code []byte) {
	step := m.charge(constant(uint32(1 + len(f.code)/bodyBytesPerUnit)))
	passRoom := append(f.room(opLocalGet), m.global(opGlobalSet, stackGlobal)...)

	calls := false
	var jumps jumps
	for r := (reader{f.code}); len(r.rest) > 0; {
		var before, after []byte
		from := r.rest
		switch op := r.byte(); op {
		case opGlobalGet, opGlobalSet:
			checkIndex("global", r.u32(), m.globals)
		case opLocalGet, opLocalSet, opLocalTee:
			checkIndex("local", r.u32(), f.variables)
		case opLoop:
			r.immediates(op)
			after = step
		case opCall:
			if r.u32() >= m.imports {
				before, calls = passRoom, true
			}
		case opCallIndirect:
			r.immediates(op)
			before, calls = passRoom, true
		case opThrow, opTryTable:
			if !m.exceptions {
				refuseInstruction(op)
			}
			r.exceptionImmediates(op)
			if op == opTryTable {
				before = m.charge(constant(tryCost))
			}
		default:
			r.immediates(op)
			if op == opMisc && isBulk(from[1]) {
				before = m.bulk
			}
		}
		instruction := jumps.shorten(from[:len(from)-len(r.rest)], r.rest)
		out = append(append(append(out, before...), instruction...), after...)
	}

	head = slices.Concat(appendU32(nil, f.groups+1), f.declarations, []byte{1, i32}, step)
	if calls {
		room := slices.Concat(m.global(opGlobalGet, stackGlobal), constant(f.frame()), []byte{opI32Sub}, f.room(opLocalTee))
		head = append(head, ifNegative(room, passRoom, []byte{opUnreachable})...)
	}
	return head, out
}
