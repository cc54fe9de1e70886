// Package fit has the polynomials that the kernels of every instruction set evaluate.
// They are minimax fits, lowest power first. Φ is the normal distribution.
package fit

var (
	// Exp2 is 2^f for |f| <= 1/2, to a relative 1e-7.
	Exp2 = []float32{1, 0.693147, 0.24022242, 0.055507336, 0.009671518, 0.0013264742}

	// LogTail is log2 Φ(-t) for 0 <= t <= LogTailLimit, weighted so that t·Φ(-t) is within 7e-8.
	LogTail = []float32{-1, -1.1511117, -0.45913625, -0.052752938, 0.00747755, -0.0004794673, -3.618354e-05, 6.4673054e-06}

	// RoughTail is t·Φ(-t) itself for 0 <= t <= RoughTailLimit, within 2.1e-4, and zero at both ends.
	RoughTail = []float32{0, 0.500637844, -0.391533462, -0.0416160007, 0.139046072, -0.0572020293, 0.00985085727, -0.000637488989}
)

const (
	// LogTailLimit is where t·Φ(-t) has fallen below 1e-8.
	LogTailLimit = 6
	// RoughTailLimit is where it has fallen below the error of RoughTail.
	RoughTailLimit = 4
)
