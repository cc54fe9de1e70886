package main

import (
	"fmt"
	"math"
)

const (
	lanes     = 4 // values of 32 bits in a vector register
	vecBytes  = 16
	cacheLine = 64
)

// A gp is a general register.
type gp int

func (r gp) String() string { return fmt.Sprint("R", int(r)) }

// A vec is a run of vector registers, often of one. An instruction is emitted once for each
// register of its destination, and an operand with fewer registers repeats. So one line
// emits several instructions that do not wait for each other.
type vec struct{ first, count int }

func (v vec) at(i int) vec { return vec{v.first + i%v.count, 1} }

func (v vec) part(from, count int) vec { return vec{v.first + from, count} }

// String and scalar are the two names that Go's assembler has for the first register.
func (v vec) String() string { return fmt.Sprint("V", v.first) }
func (v vec) scalar() string { return fmt.Sprint("F", v.first) }

// registers counts those in use. They are handed out in order, and never spilled.
type registers struct{ general, vector int }

func newGP() gp {
	r := gp(current.taken.general)
	if r >= 18 {
		panic("out of general registers: R18 is the platform's")
	}
	current.taken.general++
	return r
}

func newVec(count int) vec {
	v := vec{current.taken.vector, count}
	current.taken.vector += count
	if current.taken.vector > 32 {
		panic("out of vector registers")
	}
	return v
}

// scoped frees the registers that body takes.
func scoped(body func()) {
	before := current.taken
	body()
	current.taken = before
}

func number(n int) gp {
	r := newGP()
	asm("MOVD $%d, %v", n, r)
	return r
}

func copyOf(from gp) gp {
	r := newGP()
	asm("MOVD %v, %v", from, r)
	return r
}

// fillBytes sets every byte of v.
func fillBytes(v vec, b byte) {
	for i := range v.count {
		asm("VMOVI $%d, %v.B16", b, v.at(i))
	}
}

func repeatedByte(count int, b byte) vec {
	v := newVec(count)
	fillBytes(v, b)
	return v
}

func zeros(count int) vec { return repeatedByte(count, 0) }

// inLanes copies the low 32 bits of r to every lane of a new register.
func inLanes(r gp) vec {
	v := newVec(1)
	asm("VDUP %v, %v.S4", r, v)
	return v
}

func integer(n uint32) (v vec) {
	v = newVec(1)
	scoped(func() { asm("VDUP %v, %v.S4", number(int(n)), v) })
	return v
}

func float(f float32) vec { return integer(math.Float32bits(f)) }

// byLane returns count new registers, whose lanes are value(0), value(1) and so on.
func byLane(name string, count int, value func(lane uint32) uint32) vec {
	v, words := newVec(count), make([]uint32, count*lanes)
	for i := range words {
		words[i] = value(uint32(i))
	}
	scoped(func() { load(v, table(name, words), 0) })
	return v
}

// laneNumbers returns four registers that count from 0 to 15.
func laneNumbers() vec { return byLane("laneNumbers", 4, func(lane uint32) uint32 { return lane }) }

// laneOf copies a lane of v to a new general register.
func laneOf(v vec, lane int) gp {
	r := newGP()
	asm("VMOV %v.S[%d], %v", v, lane, r)
	return r
}

// fold combines the registers of v, a power of two, into the first, which it returns.
func fold(op func(d, n, m vec), v vec) vec {
	for half := v.count / 2; half > 0; half /= 2 {
		op(v.part(0, half), v.part(0, half), v.part(half, half))
	}
	return v.at(0)
}

// sumOfLanes adds up the floats of v, and returns its first register with the sum in every lane.
func sumOfLanes(v vec) vec {
	sum := fold(FADD, v)
	FADDP(sum, sum, sum)
	FADDP(sum, sum, sum)
	return sum
}
