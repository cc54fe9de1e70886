package fuel

import (
	"encoding/binary"
	"fmt"
	"math"
)

const (
	opUnreachable   = 0x00
	opBlock         = 0x02
	opLoop          = 0x03
	opIf            = 0x04
	opThrow         = 0x08
	opEnd           = 0x0b
	opBr            = 0x0c
	opBrIf          = 0x0d
	opBrTable       = 0x0e
	opCall          = 0x10
	opCallIndirect  = 0x11
	opDrop          = 0x1a
	opTryTable      = 0x1f
	opLocalGet      = 0x20
	opLocalSet      = 0x21
	opLocalTee      = 0x22
	opGlobalGet     = 0x23
	opGlobalSet     = 0x24
	opMemoryGrow    = 0x40
	opI32Const      = 0x41
	opI64Const      = 0x42
	opI32Eqz        = 0x45
	opI32LtS        = 0x48
	opI32LtU        = 0x49
	opI64LtS        = 0x53
	opI32Sub        = 0x6b
	opI32Or         = 0x72
	opI32ShrU       = 0x76
	opI64Sub        = 0x7d
	opI64ExtendI32U = 0xad
	opMisc          = 0xfc
	opVector        = 0xfd

	emptyBlock = 0x40
	i32        = 0x7f
	i64        = 0x7e
)

// A refusal is panicked by whatever finds the module wrong, and Rewrite returns it.
type refusal struct{ error }

func (r refusal) Unwrap() error { return r.error }

func refuse(format string, args ...any) { panic(refusal{fmt.Errorf(format, args...)}) }

// A reader consumes part of a module.
type reader struct{ rest []byte }

func (r *reader) take(n uint32) []byte {
	if uint64(n) > uint64(len(r.rest)) {
		refuse("it is cut short or damaged")
	}
	taken := r.rest[:n:n]
	r.rest = r.rest[n:]
	return taken
}

func (r *reader) byte() byte    { return r.take(1)[0] }
func (r *reader) sized() []byte { return r.take(r.u32()) }

func (r *reader) u32() uint32 {
	n, size := binary.Uvarint(r.rest)
	if size <= 0 || size > binary.MaxVarintLen32 || n > math.MaxUint32 {
		refuse("it is cut short or damaged")
	}
	r.rest = r.rest[size:]
	return uint32(n)
}

func (r *reader) skipIndexes(count uint32) {
	for range count {
		r.u32()
	}
}

func (r *reader) skipSigned() {
	for r.byte() >= 0x80 {
	}
}

func (r *reader) end() {
	if len(r.rest) > 0 {
		refuse("a section is longer than its content")
	}
}

func (r *reader) valueType() byte {
	const v128, funcRef, externRef = 0x7b, 0x70, 0x6f
	t := r.byte()
	if (t < v128 || t > i32) && t != funcRef && t != externRef {
		refuse("it uses the type %#x, which is not part of WebAssembly 2.0", t)
	}
	return t
}

// blockType skips the empty type, a value type, or the index of a function
// type. The first two are negative numbers of one byte, and an index is never negative.
func (r *reader) blockType() {
	if len(r.rest) > 0 && r.rest[0] > emptyBlock && r.rest[0] < 0x80 {
		r.valueType()
		return
	}
	b := r.byte()
	if b == emptyBlock {
		return
	}
	for b >= 0x80 {
		b = r.byte()
	}
	if b&0x40 != 0 {
		refuse("a block has a type that is not part of WebAssembly 2.0")
	}
}

// immediates skips what follows an opcode.
func (r *reader) immediates(op byte) {
	switch {
	case op >= 0x45 && op <= 0xc4: // arithmetic
	case op >= 0x20 && op <= 0x26: // local, global and table accesses
		r.u32()
	case op >= 0x28 && op <= 0x3e: // loads and stores
		r.skipIndexes(2)
	default:
		r.otherImmediates(op)
	}
}

func (r *reader) otherImmediates(op byte) {
	switch op {
	case opUnreachable, 0x01, 0x05, opEnd, 0x0f, opDrop, 0x1b, 0xd1: // and nop, else, return, select, ref.is_null
	case opBlock, opLoop, opIf:
		r.blockType()
	case opBr, opBrIf, opCall, 0x3f, opMemoryGrow, 0xd2: // and memory.size, ref.func
		r.u32()
	case opBrTable:
		r.skipIndexes(r.u32())
		r.u32()
	case opCallIndirect:
		r.skipIndexes(2)
	case 0x1c: // select with a type
		if r.byte() != 1 {
			refuse("a select has more than one type")
		}
		r.valueType()
	case opI32Const, opI64Const:
		r.skipSigned()
	case 0x43: // f32.const
		r.take(4)
	case 0x44: // f64.const
		r.take(8)
	case 0xd0: // ref.null
		r.valueType()
	case opMisc:
		r.miscImmediates()
	case opVector:
		r.vectorImmediates()
	default:
		refuseInstruction(op)
	}
}

func refuseInstruction(op byte) {
	refuse("it uses the instruction %#x, which is not part of WebAssembly 2.0", op)
}

// exceptionImmediates skips what follows a throw or a try_table.
func (r *reader) exceptionImmediates(op byte) {
	if op == opThrow {
		r.u32()
		return
	}
	r.blockType()
	for range r.u32() {
		// The kinds of clause below this one name a tag before their label.
		const catchAll = 2
		if r.byte() < catchAll {
			r.u32()
		}
		r.u32()
	}
}

const (
	memoryInit = 8 + iota
	dataDrop
	memoryCopy
	memoryFill
	tableInit
	elemDrop
	tableCopy
	tableGrow
	tableSize
	tableFill
)

func isBulk(misc byte) bool {
	return misc >= memoryInit && misc != dataDrop && misc != elemDrop && misc != tableSize
}

func (r *reader) miscImmediates() {
	switch misc := r.byte(); {
	case misc < memoryInit: // saturating conversions
	case misc == memoryInit, misc == memoryCopy, misc == tableInit, misc == tableCopy:
		r.skipIndexes(2)
	case misc <= tableFill:
		r.u32()
	default:
		refuse("it uses the instruction 0xfc %#x, which is not part of WebAssembly 2.0", misc)
	}
}

func (r *reader) vectorImmediates() {
	switch op := r.byte(); {
	case op >= 0x80:
		// wazero takes this second byte of the opcode for the next instruction,
		// so any value but that of nop could hide one from the meter.
		if r.byte() != 0x01 {
			refuse("it uses a vector instruction that is not part of WebAssembly 2.0")
		}
	case op <= 11, op == 92, op == 93: // loads and stores
		r.skipIndexes(2)
	case op == 12, op == 13: // const and shuffle
		r.take(16)
	case op >= 21 && op <= 34: // a lane
		r.byte()
	case op >= 84 && op <= 91: // load and store of a lane
		r.skipIndexes(2)
		r.byte()
	}
}
