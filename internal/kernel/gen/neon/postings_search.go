package main

// rank finds the row's group by a binary search without branches, and compares all of that.
func rank() {
	kernel("rank", "func(rows *uint32, row uint32) (below int)", "is Rows.Rank.")
	rows, row := arg("rows"), arg("row")
	group, pivot, upper := copyOf(rows), newGP(), newGP()
	for half := blockSize / 2; half >= groupSize; half /= 2 {
		asm("MOVWU %d(%v), %v", 4*(half-1), group, pivot)
		asm("ADD $%d, %v, %v", 4*half, group, upper)
		asm("CMPW %v, %v", row, pivot)
		asm("CSEL LO, %v, %v, %[2]v", upper, group)
	}
	x := loaded(4, group, 0)
	CMHI(x, inLanes(row), x)
	count := fold(ADD, x)
	ADDV(count, count)
	NEG(count, count) // A true comparison is -1.
	below := laneOf(count, 0)
	asm("SUB %v, %v", rows, group)
	asm("ADD %v>>2, %v", group, below)
	setResult("below", below)
	ret()
}

// match holds one group of rows in registers, and moves on when a wanted row is past its end.
func match() {
	kernel("match", "func(pairs, rows, wanted *uint32, n int, last uint32) (seen, found int)", "is Match for n > 0.")
	pairs, rows, wanted, n, last := arg("pairs"), arg("rows"), arg("wanted"), arg("n"), arg("last")
	seen, found, want, groupEnd, pair := number(0), number(0), newGP(), newGP(), newGP()
	// A place in the group counts from 1, so that 0 can mean none. before is the index in the block of place 0.
	places := byLane("places", 1, func(lane uint32) uint32 { return 0x04030201 + lane*0x04040404 })
	before := number(-1 - groupSize)
	nextGroup, nextWanted, compare, done := newLabel("nextGroup"), newLabel("nextWanted"), newLabel("compare"), newLabel("done")

	place(nextGroup)
	asm("MOVWU %d(%v), %v", 4*(groupSize-1), rows, groupEnd)
	group := loadNext(4, rows)
	asm("ADD $%d, %v", groupSize, before)

	place(nextWanted)
	asm("MOVWU (%v)(%v<<2), %v", wanted, seen, want)
	asm("CMPW %v, %v", last, want)
	asm("BHI %s", done)
	asm("CMPW %v, %v", groupEnd, want)
	asm("BLS %s", compare)
	asm("CMP $%d, %v", blockSize-groupSize-1, before)
	asm("BLT %s", nextGroup)

	place(compare)
	equal := newVec(4)
	CMEQ(equal, group, inLanes(want))
	where := lowBytes(equal)
	AND(where, where, places)
	UMAXV8(where, where)
	at := laneOf(where, 0)
	// The pair is always written, and counts only if the row was there.
	asm("ADD %v<<7, %v, %v", seen, before, pair)
	asm("ADD %v, %v", at, pair)
	asm("MOVW %v, (%v)(%v<<2)", pair, pairs, found)
	asm("CMP $0, %v", at)
	asm("CINC NE, %v, %[1]v", found)
	asm("ADD $1, %v", seen)
	asm("CMP $%d, %v", blockSize, found)
	asm("BEQ %s", done)
	asm("CMP %v, %v", n, seen)
	asm("BLT %s", nextWanted)

	place(done)
	setResult("seen", seen)
	setResult("found", found)
	ret()
}
