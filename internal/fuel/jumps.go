package fuel

import "encoding/binary"

// Go's compiler makes each function one loop around a switch, and every jump in
// it, even that of an if, a turn of the loop:
//
//	loop
//		block block block
//			local.get pc; br_table 0 1 2
//		end ...
//			i32.const 2; local.set pc; br loop
//		end ...
//		end ...
//	end
//
// Each such jump would pay for the counter and for the switch. But if the block
// that the switch would leave is still open, a branch can leave it directly. That
// goes forward, so it needs no charge. For the calls and backward jumps that still
// reach the switch, it becomes comparisons, which processors predict better than
// a jump through a table.

// A dispatch is a loop that starts with a switch on a local.
type dispatch struct {
	local uint32
	// labels ends with the default.
	labels []uint32
	// blocks counts those between the loop and the switch, and open those of
	// them that have not ended.
	blocks, open uint32
}

// A jumps follows one function's instructions, to shorten its jumps.
type jumps struct {
	// nest has an item for each enclosing block, outermost first: nil unless it is a dispatch.
	nest []*dispatch
	// owners has, for each of those, the dispatch whose switch it surrounds, or nil.
	owners []*dispatch
	// opening is a dispatch whose blocks are being read.
	opening *dispatch
	// recent holds the last two instructions, older first.
	recent [2][]byte
}

// shorten takes each instruction in turn, with the code after it, and returns
// that instruction or a shorter way to the same place.
func (j *jumps) shorten(instruction, rest []byte) []byte {
	recent := j.recent
	j.recent = [2][]byte{recent[1], instruction}
	switch op := instruction[0]; op {
	case opLoop:
		j.opening = nil
		if instruction[1] == emptyBlock {
			j.opening = readDispatch(reader{rest})
		}
		j.nest, j.owners = append(j.nest, j.opening), append(j.owners, nil)
	case opBlock, opIf, opTryTable:
		j.nest, j.owners = append(j.nest, nil), append(j.owners, j.opening)
	case opEnd:
		if last := len(j.nest) - 1; last >= 0 {
			if d := j.owners[last]; d != nil {
				d.open--
			}
			j.nest, j.owners = j.nest[:last], j.owners[:last]
		}
	case opBr:
		if depth, ok := j.direct(recent[0], recent[1], operand(instruction)); ok {
			return appendU32([]byte{opBr}, depth)
		}
	case opBrTable:
		if d := j.opening; d != nil {
			j.opening = nil
			return d.comparisons()
		}
	}
	return instruction
}

// direct returns the depth of the block that a branch would leave by way of a dispatch.
func (j *jumps) direct(push, set []byte, depth uint32) (uint32, bool) {
	if int(depth) >= len(j.nest) || push == nil || push[0] != opI32Const || set[0] != opLocalSet {
		return 0, false
	}
	d := j.nest[len(j.nest)-1-int(depth)]
	value, size := binary.Uvarint(push[1:])
	negative := push[len(push)-1]&0x40 != 0
	if d == nil || d.local != operand(set) || size <= 0 || negative || value >= uint64(len(d.labels)) {
		return 0, false
	}
	label := d.labels[value]
	if label >= d.blocks || d.blocks-label > d.open {
		return 0, false
	}
	return depth - (d.blocks - label), true
}

// readDispatch looks at the start of a loop's body, and returns nil if it is no switch.
func readDispatch(r reader) *dispatch {
	var blocks uint32
	op := r.byte()
	for ; op == opBlock && r.byte() == emptyBlock; op = r.byte() {
		blocks++
	}
	if op != opLocalGet {
		return nil
	}
	local := r.u32()
	if r.byte() != opBrTable {
		return nil
	}
	d := &dispatch{local: local, blocks: blocks, open: blocks}
	for range atMost(r.u32(), maxItems, "cases in one switch") + 1 {
		d.labels = append(d.labels, r.u32())
	}
	return d
}

// comparisons stands in for the br_table, whose operand is on the stack. A call
// starts at case 0, so that is tried first.
func (d *dispatch) comparisons() []byte {
	// starts has the first value of each run that shares a label.
	var starts []uint32
	for i, label := range d.labels {
		if i == 0 || label != d.labels[i-1] {
			starts = append(starts, uint32(i))
		}
	}
	return d.search(appendU32([]byte{opI32Eqz, opBrIf}, d.labels[0]), starts, 0)
}

// search appends a binary search among runs, for use inside depth more blocks.
func (d *dispatch) search(code []byte, starts []uint32, depth uint32) []byte {
	if len(starts) == 1 {
		return appendU32(append(code, opBr), d.labels[starts[0]]+depth)
	}
	half := len(starts) / 2
	code = append(appendU32(append(code, opLocalGet), d.local), constant(starts[half])...)
	code = d.search(append(code, opI32LtU, opIf, emptyBlock), starts[:half], depth+1)
	return d.search(append(code, opEnd), starts[half:], depth)
}

func operand(instruction []byte) uint32 { return (&reader{instruction[1:]}).u32() }
