package fuel

import "math"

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
