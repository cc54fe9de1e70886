package main

import "fmt"

// These are the kernels of the public package simd.

// dots cuts the rows into equal runs and reads them side by side, so that one load of the
// query serves several rows. A row goes through the same operations whatever the number of streams.
func dots(streams int) {
	kernel(fmt.Sprint("dots", streams), "func(out, query, rows *float32, dims, run int)",
		fmt.Sprintf("scores %d × run rows. dims and run are positive.", streams))
	const unroll = 4
	dims, run := arg("dims"), arg("run")
	rows, scores := []gp{arg("rows")}, []gp{arg("out")}
	if streams > 1 {
		stride := newGP()
		asm("MUL %v, %v, %v", dims, run, stride)
		for i := range streams - 1 {
			rows, scores = append(rows, pastValues(rows[i], stride)), append(scores, pastValues(scores[i], run))
		}
	}
	countDown(run, 1, func() {
		query, sums := arg("query"), zeros(streams*unroll)
		pass(dims, unroll, func(s step) {
			q := s.load(query)
			for i, row := range rows {
				scoped(func() { FMLA(sums.part(i*unroll, s.count), s.load(row), q) })
			}
		})
		for i, score := range scores {
			asm("FMOVS.P %s, 4(%v)", sumOfLanes(sums.part(i*unroll, unroll)).scalar(), score)
		}
	})
	ret()
}

// toFloat64 returns the lower and the upper halves of x's registers in new ones.
func toFloat64(x vec) (lower, upper vec) {
	lower, upper = newVec(x.count), newVec(x.count)
	FCVTLTo64(lower, x)
	FCVTL2To64(upper, x)
	return lower, upper
}

func sumSquares() {
	kernel("sumSquares", "func(v []float32) (sum float64)", "works in float64.")
	p, sums := base("v"), zeros(8)
	pass(length("v"), 4, func(s step) {
		lower, upper := toFloat64(s.load(p))
		FMLA64(sums.part(0, s.count), lower, lower)
		FMLA64(sums.part(4, s.count), upper, upper)
	})
	sum := fold(FADD64, sums)
	FADDP64(sum, sum, sum)
	asm("FMOVD %s, %s", sum.scalar(), onStack("sum"))
	ret()
}

func scale() {
	kernel("scale", "func(v []float32, by float64)", "works in float64.")
	src, dst, by := base("v"), base("v"), newVec(1)
	asm("VDUP %v, %v.D2", arg("by"), by)
	pass(length("v"), 4, func(s step) {
		x := s.load(src)
		lower, upper := toFloat64(x)
		FMUL64(lower, lower, by)
		FMUL64(upper, upper, by)
		FCVTNFrom64(x, lower)
		FCVTN2From64(x, upper)
		s.store(x, dst)
	})
	ret()
}
