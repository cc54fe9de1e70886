package fuel

import "slices"

const (
	// tank is the fuel between two yields: well under a millisecond of most code.
	tank = 1 << 16
	// bodyBytesPerUnit makes a step in a large function dearer, since more code
	// may run before the next.
	bodyBytesPerUnit = 1 << 10
	// bulkShift charges a unit for every 64 bytes or elements that are filled or copied.
	bulkShift = 6
)

// The added globals, counted from the end of the module's own.
const (
	fuelGlobal = iota
	stopGlobal
	// lengthGlobal holds a bulk operation's length while it is charged.
	lengthGlobal
	addedGlobals
)

// A meter inserts the charges into one module's code.
type meter struct {
	// globals is the number of the module's own.
	globals uint32
	// bulk goes before a bulk operation, whose length is on top of the stack.
	bulk []byte
}

func newMeter(globals uint32) *meter {
	m := &meter{globals: globals}
	length := m.global(opGlobalGet, lengthGlobal)
	cost := slices.Concat(length, constant(bulkShift), []byte{opI32ShrU})
	m.bulk = slices.Concat(m.global(opGlobalSet, lengthGlobal), m.charge(cost), length)
	return m
}

// charge returns code that spends what cost computes, and leaves the stack and
// the depth of labels as they were.
func (m *meter) charge(cost []byte) []byte {
	get, set := m.global(opGlobalGet, fuelGlobal), m.global(opGlobalSet, fuelGlobal)
	return slices.Concat(
		get, cost, []byte{opI32Sub}, set,
		get, constant(0), []byte{opI32LtS, opIf, emptyBlock},
		constant(0), []byte{opMemoryGrow, 0, opDrop},
		m.global(opGlobalGet, stopGlobal), []byte{opIf, emptyBlock, opUnreachable, opEnd},
		constant(tank), set,
		[]byte{opEnd},
	)
}

func (m *meter) global(op byte, added uint32) []byte {
	return appendU32([]byte{op}, m.globals+added)
}

// constant encodes i32.const n, whose signed form needs a clear top bit.
func constant(n uint32) []byte {
	code := appendU32([]byte{opI32Const}, n)
	if last := len(code) - 1; code[last]&0x40 != 0 {
		code[last] |= 0x80
		code = append(code, 0)
	}
	return code
}

func (m *meter) checkGlobal(index uint32) {
	if index >= m.globals {
		refuse("it uses global %d, and has only %d", index, m.globals)
	}
}

func (m *meter) code(r *reader) []byte {
	count := r.u32()
	out := appendU32(make([]byte, 0, len(r.rest)*5/4), count)
	var body []byte
	for range count {
		body = m.function(body[:0], r.sized())
		out = appendSized(out, body)
	}
	r.end()
	return out
}

func (m *meter) function(out, body []byte) []byte {
	r := reader{body}
	step := m.charge(constant(uint32(1 + len(body)/bodyBytesPerUnit)))
	// insert copies the code up to where rest starts, and then extra.
	copied := 0
	insert := func(rest, extra []byte) {
		at := len(body) - len(rest)
		out, copied = append(append(out, body[copied:at]...), extra...), at
	}

	for range r.u32() {
		r.u32()
		r.valueType()
	}
	insert(r.rest, step)
	for len(r.rest) > 0 {
		before := r.rest
		switch op := r.byte(); op {
		case opGlobalGet, opGlobalSet:
			m.checkGlobal(r.u32())
		case opLoop:
			r.immediates(op)
			insert(r.rest, step)
		default:
			if r.immediates(op); op == opMisc && isBulk(before[1]) {
				insert(before, m.bulk)
			}
		}
	}
	insert(nil, nil)
	return out
}
