package main

// nextHalves loads 16 float16s from p as four registers of float32s, and moves p past them.
func nextHalves(p gp) vec {
	halves, x := loadNext(2, p), newVec(4)
	for i := range halves.count {
		FCVTLFrom16(x.at(2*i), halves.at(i))
		FCVTL2From16(x.at(2*i+1), halves.at(i))
	}
	return x
}

func dotsOfHalves() {
	kernel("dotsOfHalves", "func(out, query *float32, rows *uint16, dims, whole, count int)",
		"scores the first whole values, a positive multiple of 16, of count > 0 rows.")
	scores, rows, dims := arg("out"), arg("rows"), arg("dims")
	countDown(arg("count"), 1, func() {
		query, row, sums := arg("query"), copyOf(rows), zeros(4)
		countDown(arg("whole"), 16, func() { FMLA(sums, nextHalves(row), loadNext(4, query)) })
		asm("FMOVS.P %s, 4(%v)", sumOfLanes(sums).scalar(), scores)
		asm("ADD %v<<1, %v", dims, rows)
	})
	ret()
}

func widenHalves() {
	kernel("widenHalves", "func(dst *float32, src *uint16, whole int)", "converts whole values, a positive multiple of 16.")
	dst, src := arg("dst"), arg("src")
	countDown(arg("whole"), 16, func() { storeNext(nextHalves(src), dst) })
	ret()
}
