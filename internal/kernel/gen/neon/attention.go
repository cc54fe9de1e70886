package main

import "math"

// outerProducts makes four rows at a time, since one register of a has a value for each.
func outerProducts() {
	kernel("outerProducts", "func(dst, a, b, factors *float32, dstStride, depth int)", "needs a positive depth.")
	dst, stride, strip, factors := arg("dst"), arg("dstStride"), arg("a"), arg("factors")
	countDown(number(panelWidth), lanes, func() {
		a, b, sums := copyOf(strip), arg("b"), zeros(lanes*across)
		countDown(arg("depth"), 1, func() {
			x := newVec(1)
			asm("FMOVQ.P %d(%v), %s", cacheLine, a, x.scalar())
			y := loadNext(across, b)
			for r := range lanes {
				FMLALane(rowOf(sums, r), y, x, r)
			}
		})
		factor := loadNext(1, factors)
		for r := range lanes {
			FMULLane(rowOf(sums, r), rowOf(sums, r), factor, r)
			store(rowOf(sums, r), dst, 0)
			asm("ADD %v<<2, %v", stride, dst)
		}
		advance(strip, vecBytes)
	})
	ret()
}

// softmax works down the lanes, so it never has to combine the lanes of a register.
func softmax() {
	kernel("softmax", "func(scores, bias, inverses *float32, keys int, floor float32)",
		"needs a positive number of keys.\n// bias is nil, or the first key's. That of each later key starts one value earlier.")
	eachKey := func(body func(x vec, scores gp)) {
		scores := arg("scores")
		countDown(arg("keys"), 1, func() { body(loadNext(across, scores), scores) })
	}
	bias, unbiased := arg("bias"), newLabel("unbiased")
	asm("CBZ %v, %s", bias, unbiased)
	eachKey(func(x vec, scores gp) {
		FADD(x, x, loaded(across, bias, 0))
		store(x, scores, -cacheLine)
		asm("SUB $4, %v", bias)
	})
	place(unbiased)

	top := loaded(across, arg("scores"), 0)
	eachKey(func(x vec, _ gp) { FMAX(top, top, x) })

	sums, floor, log2E, raise := zeros(across), argInLanes("floor"), float(math.Log2E), exp2()
	eachKey(func(x vec, scores gp) {
		FSUB(x, x, top)
		FMAX(x, x, floor)
		FMUL(x, x, log2E)
		// All four at once would need more registers than there are.
		raise(x.part(0, 2))
		raise(x.part(2, 2))
		store(x, scores, -cacheLine)
		FADD(sums, sums, x)
	})
	FDIV(sums, float(1), sums)
	store(sums, arg("inverses"), 0)
	ret()
}

func rotate() {
	kernel("rotate", "func(x *float32, cos, sin []float32, heads int)", "needs a positive number of heads, each twice as long as cos.")
	first, half := arg("x"), length("cos")
	countDown(arg("heads"), 1, func() {
		second, cos, sin := pastValues(first, half), base("cos"), base("sin")
		firstOut, secondOut := copyOf(first), copyOf(second)
		pass(half, 4, func(at step) {
			a, b, c, s, turned := at.load(first), at.load(second), at.load(cos), at.load(sin), newVec(at.count)
			FMUL(turned, a, c)
			FMLS(turned, b, s)
			at.store(turned, firstOut)
			FMUL(turned, b, c)
			FMLA(turned, a, s)
			at.store(turned, secondOut)
		})
		asm("MOVD %v, %v", second, first)
	})
	ret()
}

func transpose() {
	kernel("transpose", "func(lanes, src *float32, srcStride, columns int)",
		"copies four rows into four lanes of a panel.\n// It needs a positive multiple of four columns.")
	dst, rows := arg("lanes"), rowPointers(arg("src"), arg("srcStride"), lanes)
	countDown(arg("columns"), lanes, func() {
		x, y := nextOfEach(step{count: 1}, rows), newVec(lanes)
		// Interleaving the first two registers with the last two, twice over, transposes them.
		for range 2 {
			for i := range 2 {
				ZIP1(y.at(2*i), x.at(i), x.at(i+2))
				ZIP2(y.at(2*i+1), x.at(i), x.at(i+2))
			}
			x, y = y, x
		}
		for column := range lanes {
			asm("FMOVQ.P %s, %d(%v)", x.at(column).scalar(), cacheLine, dst)
		}
	})
	ret()
}
