package main

import "searchd/internal/kernel/gen/fit"

func add() {
	kernel("add", "func(dst, x []float32)", "needs x as long as dst.")
	combine(FADD, base("dst"), base("x"))
}

func multiplyEach() {
	kernel("multiplyEach", "func(dst, x, y []float32)", "needs x and y as long as dst.")
	combine(FMUL, base("x"), base("y"))
}

// combine stores op of each value of a and b in dst, and returns.
func combine(op func(d, n, m vec), a, b gp) {
	dst := base("dst")
	pass(length("dst"), 4, func(s step) {
		x := s.load(a)
		op(x, x, s.load(b))
		s.store(x, dst)
	})
	ret()
}

// polynomial loads the terms, and returns a function that emits p(x) into new registers.
func polynomial(terms []float32) func(x vec) vec {
	var c []vec
	for _, term := range terms {
		c = append(c, float(term))
	}
	return func(x vec) vec {
		// FMLA overwrites what it adds to, so two sets of registers take turns. The last is result.
		result, sum := newVec(x.count), c[len(c)-1]
		scoped(func() {
			turns := [2]vec{result, newVec(x.count)}
			for i := len(c) - 2; i >= 0; i-- {
				MOV(turns[i%2], c[i])
				FMLA(turns[i%2], sum, x)
				sum = turns[i%2]
			}
		})
		return result
	}
}

// exp2 returns a function that emits x = 2^x, for |x| <= 126.
func exp2() func(x vec) {
	// Adding this rounds x, and leaves it as a biased exponent in the low bits.
	magic, power := float(3<<22+127), polynomial(fit.Exp2)
	return func(x vec) {
		scoped(func() {
			whole := newVec(x.count)
			FADD(whole, x, magic)
			scoped(func() {
				rounded := newVec(x.count)
				FSUB(rounded, whole, magic)
				FSUB(x, x, rounded)
			})
			SHL(whole, whole, 23)
			FMUL(x, power(x), whole)
		})
	}
}

// eachGELU emits a kernel that uses GELU(x) = max(x, 0) - t·Φ(-t), where t is |x| up to limit.
// That needs no division. subtractTail emits the subtraction.
func eachGELU(unroll int, limit float32, subtractTail func(x, t vec)) {
	src, dst, zero, most := base("x"), base("x"), zeros(1), float(limit)
	pass(length("x"), unroll, func(s step) {
		x, t := s.load(src), newVec(s.count)
		FABS(t, x)
		FMIN(t, t, most)
		FMAX(x, x, zero)
		subtractTail(x, t)
		s.store(x, dst)
	})
	ret()
}

func gelu() {
	kernel("gelu", "func(x []float32)", "is within 2e-7 of the erf form, plus the result's rounding.")
	logTail, raise := polynomial(fit.LogTail), exp2()
	eachGELU(2, fit.LogTailLimit, func(x, t vec) {
		tail := logTail(t)
		raise(tail)
		FMLS(x, t, tail)
	})
}

// roughGELU has a polynomial in place of the exponential, and half the steps.
func roughGELU() {
	kernel("roughGELU", "func(x []float32)", "is within 3e-4 of the erf form.")
	tail := polynomial(fit.RoughTail)
	eachGELU(4, fit.RoughTailLimit, func(x, t vec) { FSUB(x, x, tail(t)) })
}

// layerNorm takes the variance in a second pass, as the one-pass formula
// cancels badly when the mean is large.
func layerNorm() {
	kernel("layerNorm", "func(x, gain, bias []float32, eps float32)", "handles one row, as long as gain and bias.")
	n := length("x")
	count := inLanes(n)
	SCVTF(count, count)
	average := func(addTo func(sums, x vec, s step)) vec {
		p, sums := base("x"), zeros(4)
		pass(n, 4, func(s step) { addTo(s.of(sums), s.load(p), s) })
		sum := sumOfLanes(sums)
		FDIV(sum, sum, count)
		return sum
	}
	mean := average(func(sums, x vec, _ step) { FADD(sums, sums, x) })
	factor := average(func(sums, x vec, s step) {
		if s.single {
			// The scalar instruction leaves the other lanes zero.
			asm("FSUBS %s, %s", mean.scalar(), x.scalar())
		} else {
			FSUB(x, x, mean)
		}
		FMLA(sums, x, x)
	})
	FADD(factor, factor, argInLanes("eps"))
	FSQRT(factor, factor)
	FDIV(factor, float(1), factor)

	src, dst, gain, bias := base("x"), base("x"), base("gain"), base("bias")
	pass(n, 4, func(s step) {
		x, y := s.load(src), s.load(bias)
		FSUB(x, x, mean)
		FMUL(x, x, factor)
		FMLA(y, x, s.load(gain))
		s.store(y, dst)
	})
	ret()
}
