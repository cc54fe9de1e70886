package main

// A compactor appends chosen lanes to the arguments rows and scores.
type compactor struct {
	rows, scores, written gp // written counts bytes
	// orders has, for each choice of four lanes, the shuffle that moves them to the front.
	orders gp
	// The sum of the chosen lanes' marks has the offset of their order in its low byte, and
	// above that the bytes that they take.
	marks vec
}

func newCompactor() compactor {
	var orders [1 << lanes * lanes]uint32
	for choice := range 1 << lanes {
		next := choice * lanes
		for lane := range uint32(lanes) {
			if choice>>lane&1 != 0 {
				orders[next] = 0x03020100 + lane*0x04040404
				next++
			}
		}
	}
	marks := byLane("marks", 1, func(lane uint32) uint32 { return 4<<8 | vecBytes<<lane })
	return compactor{arg("rows"), arg("scores"), number(0), table("orders", orders[:]), marks}
}

// append takes a group, and overwrites it. chosen is the result of a comparison.
func (c compactor) append(rows, scores, chosen vec) {
	AND(chosen, chosen, c.marks)
	sums := chosen.at(0)
	ADDP(sums, chosen.at(0), chosen.at(1))
	ADDP(chosen.at(2), chosen.at(2), chosen.at(3))
	ADDP(sums, sums, chosen.at(2))
	for i := range chosen.count {
		scoped(func() {
			sum, offset, order := laneOf(sums, i), newGP(), newVec(1)
			asm("AND $0xff, %v, %v", sum, offset)
			LDR(order, c.orders, offset)
			TBL(rows.at(i), rows.at(i), order)
			TBL(scores.at(i), scores.at(i), order)
			STR(rows.at(i), c.rows, c.written)
			STR(scores.at(i), c.scores, c.written)
			asm("ADD %v>>8, %v", sum, c.written)
		})
	}
}

// finish returns the number appended.
func (c compactor) finish() {
	asm("LSR $2, %v", c.written)
	setResult("kept", c.written)
	ret()
}

func keep() {
	kernel("keep", "func(rows *uint32, scores *int32, n int, least int32) (kept int)", "is Keep.")
	rows, scores, left, least := arg("rows"), arg("scores"), arg("n"), argInLanes("least")
	kept, numbers := newCompactor(), laneNumbers()
	countDown(left, groupSize, func() {
		group, chosen, inRange := loadNext(4, scores), newVec(4), newVec(4)
		CMGE(chosen, group, least)
		CMHI(inRange, inLanes(left), numbers)
		AND(chosen, chosen, inRange)
		kept.append(loadNext(4, rows), group, chosen)
	})
	kept.finish()
}

func drain() {
	kernel("drain", "func(rows *uint32, scores, sums *int32, n int, first uint32, least int32) (kept int)",
		"is Drain for a positive multiple of 16 sums.")
	sums, first, least := arg("sums"), arg("first"), arg("least")
	kept, numbers, leastInLanes, zero := newCompactor(), laneNumbers(), inLanes(least), zeros(4)
	countDown(arg("n"), groupSize, func() {
		group, pairs, none := loaded(4, sums, 0), newVec(2), newLabel("none")
		storeNext(zero, sums)
		// Most groups have nothing to keep.
		SMAX(pairs, group.part(0, 2), group.part(2, 2))
		most := fold(SMAX, pairs)
		SMAXV(most, most)
		asm("CMPW %v, %v", least, laneOf(most, 0))
		asm("BLT %s", none)
		rows, chosen := newVec(4), newVec(4)
		ADD(rows, numbers, inLanes(first))
		CMGE(chosen, group, leastInLanes)
		kept.append(rows, group, chosen)
		place(none)
		asm("ADD $%d, %v", groupSize, first)
	})
	kept.finish()
}

func inSet() {
	kernel("inSet", "func(found *uint64, rows *uint32, n int, set *uint64, lastRow uint32)", "is InSet for n > 0, but leaves stray bits after the nth.")
	found, rows, set, lastRow := arg("found"), arg("rows"), arg("set"), argInLanes("lastRow")
	one, lowBits := integer(1), integer(31)
	places := byLane("laneBits", 4, func(lane uint32) uint32 { return 1 << lane })
	countDown(arg("n"), groupSize, func() {
		x, words := loadNext(4, rows), newVec(4)
		UMIN(x, x, lastRow)
		USHR(words, x, 5)
		gather(words, set)
		AND(x, x, lowBits)
		USHL(x, one, x)
		CMTST(x, x, words)
		AND(x, x, places)
		all := fold(ADD, x)
		ADDV(all, all)
		asm("MOVH.P %v, 2(%v)", laneOf(all, 0), found)
	})
	ret()
}
