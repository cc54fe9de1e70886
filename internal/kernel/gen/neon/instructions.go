package main

import "fmt"

// Go's assembler lacks most of NEON's arithmetic, so all of it is encoded here, as a WORD with
// Arm's notation in a comment. The number is the instruction with every operand zero.
//
// A lane has 32 bits, unless the name ends in another width. An instruction that widens or
// narrows works on the lower half of the narrow register, and its twin with a 2 on the upper.

// Floats.
var (
	FADD    = binary(0x4e20d400, "fadd v%d.4s, v%d.4s, v%d.4s")
	FSUB    = binary(0x4ea0d400, "fsub v%d.4s, v%d.4s, v%d.4s")
	FMUL    = binary(0x6e20dc00, "fmul v%d.4s, v%d.4s, v%d.4s")
	FDIV    = binary(0x6e20fc00, "fdiv v%d.4s, v%d.4s, v%d.4s")
	FMLA    = binary(0x4e20cc00, "fmla v%d.4s, v%d.4s, v%d.4s") // d += n × m
	FMLS    = binary(0x4ea0cc00, "fmls v%d.4s, v%d.4s, v%d.4s") // d -= n × m
	FMAX    = binary(0x4e20f400, "fmax v%d.4s, v%d.4s, v%d.4s")
	FMIN    = binary(0x4ea0f400, "fmin v%d.4s, v%d.4s, v%d.4s")
	FMINNM  = binary(0x4ea0c400, "fminnm v%d.4s, v%d.4s, v%d.4s") // passes over a NaN
	FCMGE   = binary(0x6e20e400, "fcmge v%d.4s, v%d.4s, v%d.4s")  // n >= m
	FADDP   = binary(0x6e20d400, "faddp v%d.4s, v%d.4s, v%d.4s")  // adds neighbours, n's and then m's
	FABS    = unary(0x4ea0f800, "fabs v%d.4s, v%d.4s")
	FSQRT   = unary(0x6ea1f800, "fsqrt v%d.4s, v%d.4s")
	FMAXV   = unary(0x6e30f800, "fmaxv s%d, v%d.4s") // a V combines all lanes into the first
	FMINNMV = unary(0x6eb0c800, "fminnmv s%d, v%d.4s")

	FMLALane = byElement(0x4f801000, "fmla v%d.4s, v%d.4s, v%d.s[%d]")
	FMULLane = byElement(0x4f809000, "fmul v%d.4s, v%d.4s, v%d.s[%d]")

	FADD64  = binary(0x4e60d400, "fadd v%d.2d, v%d.2d, v%d.2d")
	FMUL64  = binary(0x6e60dc00, "fmul v%d.2d, v%d.2d, v%d.2d")
	FMLA64  = binary(0x4e60cc00, "fmla v%d.2d, v%d.2d, v%d.2d")
	FADDP64 = binary(0x6e60d400, "faddp v%d.2d, v%d.2d, v%d.2d")
)

// Conversions.
var (
	SCVTF  = unary(0x4e21d800, "scvtf v%d.4s, v%d.4s")  // integer to float
	FCVTNS = unary(0x4e21a800, "fcvtns v%d.4s, v%d.4s") // to the nearest integer, ties to even
	FCVTPS = unary(0x4ea1a800, "fcvtps v%d.4s, v%d.4s") // to the ceiling

	FCVTLFrom16  = unary(0x0e217800, "fcvtl v%d.4s, v%d.4h")
	FCVTL2From16 = unary(0x4e217800, "fcvtl2 v%d.4s, v%d.8h")
	FCVTLTo64    = unary(0x0e617800, "fcvtl v%d.2d, v%d.2s")
	FCVTL2To64   = unary(0x4e617800, "fcvtl2 v%d.2d, v%d.4s")
	FCVTNFrom64  = unary(0x0e616800, "fcvtn v%d.2s, v%d.2d")
	FCVTN2From64 = unary(0x4e616800, "fcvtn2 v%d.4s, v%d.2d")
)

// Integers. A comparison sets every bit of a lane, or none.
var (
	ADD    = binary(0x4ea08400, "add v%d.4s, v%d.4s, v%d.4s")
	ADD8   = binary(0x4e208400, "add v%d.16b, v%d.16b, v%d.16b")
	SUB    = binary(0x6ea08400, "sub v%d.4s, v%d.4s, v%d.4s")
	MUL    = binary(0x4ea09c00, "mul v%d.4s, v%d.4s, v%d.4s")
	ADDP   = binary(0x4ea0bc00, "addp v%d.4s, v%d.4s, v%d.4s")
	AND    = binary(0x4e201c00, "and v%d.16b, v%d.16b, v%d.16b")
	EOR    = binary(0x6e201c00, "eor v%d.16b, v%d.16b, v%d.16b")
	USHL   = binary(0x6ea04400, "ushl v%d.4s, v%d.4s, v%d.4s") // to the right where m is negative
	UMIN   = binary(0x6ea06c00, "umin v%d.4s, v%d.4s, v%d.4s")
	SMAX   = binary(0x4ea06400, "smax v%d.4s, v%d.4s, v%d.4s")
	CMEQ   = binary(0x6ea08c00, "cmeq v%d.4s, v%d.4s, v%d.4s")
	CMGE   = binary(0x4ea03c00, "cmge v%d.4s, v%d.4s, v%d.4s")  // n >= m, signed
	CMHI   = binary(0x6ea03400, "cmhi v%d.4s, v%d.4s, v%d.4s")  // n > m, unsigned
	CMTST  = binary(0x4ea08c00, "cmtst v%d.4s, v%d.4s, v%d.4s") // n & m != 0
	NEG    = unary(0x6ea0b800, "neg v%d.4s, v%d.4s")
	ADDV   = unary(0x4eb1b800, "addv s%d, v%d.4s")
	SMAXV  = unary(0x4eb0a800, "smaxv s%d, v%d.4s")
	UMAXV8 = unary(0x6e30a800, "umaxv b%d, v%d.16b")

	SHL   = withNumber(0x4f205400, "shl v%d.4s, v%d.4s, #%d", func(by int) int { return by << 16 })
	USHR  = withNumber(0x6f200400, "ushr v%d.4s, v%d.4s, #%d", func(by int) int { return (32 - by) << 16 })
	USHR8 = withNumber(0x6f080400, "ushr v%d.16b, v%d.16b, #%d", func(by int) int { return (8 - by) << 16 })
)

// Integers that widen.
var (
	UXTLFrom8    = unary(0x2f08a400, "uxtl v%d.8h, v%d.8b")
	UADDWFrom8   = binary(0x2e201000, "uaddw v%d.8h, v%d.8h, v%d.8b")
	UADDW2From8  = binary(0x6e201000, "uaddw2 v%d.8h, v%d.8h, v%d.16b")
	UADDWFrom16  = binary(0x2e601000, "uaddw v%d.4s, v%d.4s, v%d.4h")
	UADDW2From16 = binary(0x6e601000, "uaddw2 v%d.4s, v%d.4s, v%d.8h")
	SMULLFrom8   = binary(0x0e20c000, "smull v%d.8h, v%d.8b, v%d.8b")
	SMULL2From8  = binary(0x4e20c000, "smull2 v%d.8h, v%d.16b, v%d.16b")
	SMLALFrom8   = binary(0x0e208000, "smlal v%d.8h, v%d.8b, v%d.8b") // d += n × m
	SMLAL2From8  = binary(0x4e208000, "smlal2 v%d.8h, v%d.16b, v%d.16b")
	SADALPFrom16 = unary(0x4e606800, "sadalp v%d.4s, v%d.8h") // d += two neighbours of n

	// SDOTLane adds to each lane of d the dot product of its four bytes in n with one lane of m.
	SDOTLane = byElement(0x4f80e000, "sdot v%d.4s, v%d.16b, v%d.4b[%d]")
)

// Rearrangements.
var (
	TBL      = binary(0x4e000000, "tbl v%d.16b, {v%d.16b}, v%d.16b") // byte i is n[m[i]]
	UZP1To8  = binary(0x4e001800, "uzp1 v%d.16b, v%d.16b, v%d.16b")  // the even lanes, n's and then m's
	UZP1To16 = binary(0x4e401800, "uzp1 v%d.8h, v%d.8h, v%d.8h")
	ZIP1     = binary(0x4e803800, "zip1 v%d.4s, v%d.4s, v%d.4s") // interleaves the lower halves
	ZIP2     = binary(0x4e807800, "zip2 v%d.4s, v%d.4s, v%d.4s")
	REV64    = unary(0x4ea00800, "rev64 v%d.4s, v%d.4s") // swaps neighbours
	DUP      = withNumber(0x4e040400, "dup v%d.4s, v%d.s[%d]", func(lane int) int { return lane << 19 })
)

// EXT takes 16 bytes of n followed by m, after skipping some.
func EXT(d, n, m vec, skip int) {
	binary(0x6e000000|skip<<11, "ext v%d.16b, v%d.16b, v%d.16b, "+fmt.Sprint("#", skip))(d, n, m)
}

func MOV(d, n vec) { binary(0x4ea01c00, "orr v%d.16b, v%d.16b, v%d.16b")(d, n, n) }

// LDR and STR move one register from and to offset bytes past p.
func LDR(v vec, p, offset gp) { indexed(0x3ce06800, "ldr", v, p, offset) }
func STR(v vec, p, offset gp) { indexed(0x3ca06800, "str", v, p, offset) }

func indexed(code int, name string, v vec, p, offset gp) {
	word(code|int(offset)<<16|int(p)<<5|v.first, "%s q%d, [x%d, x%d]", name, v.first, p, offset)
}

func word(code int, notation string, operands ...any) {
	asm("WORD $0x%08x // %s", code, fmt.Sprintf(notation, operands...))
}

func unary(code int, notation string) func(d, n vec) {
	return func(d, n vec) {
		for i := range d.count {
			rd, rn := d.at(i).first, n.at(i).first
			word(code|rn<<5|rd, notation, rd, rn)
		}
	}
}

func binary(code int, notation string) func(d, n, m vec) {
	return func(d, n, m vec) {
		for i := range d.count {
			rd, rn, rm := d.at(i).first, n.at(i).first, m.at(i).first
			word(code|rm<<16|rn<<5|rd, notation, rd, rn, rm)
		}
	}
}

// byElement is binary with one lane of m standing for all.
func byElement(code int, notation string) func(d, n, m vec, lane int) {
	return func(d, n, m vec, lane int) {
		for i := range d.count {
			rd, rn, rm := d.at(i).first, n.at(i).first, m.at(i).first
			word(code|lane&1<<21|lane>>1<<11|rm<<16|rn<<5|rd, notation, rd, rn, rm, lane)
		}
	}
}

// withNumber is unary with a constant, which field encodes.
func withNumber(code int, notation string, field func(int) int) func(d, n vec, number int) {
	return func(d, n vec, number int) {
		for i := range d.count {
			rd, rn := d.at(i).first, n.at(i).first
			word(code|field(number)|rn<<5|rd, notation, rd, rn, number)
		}
	}
}
