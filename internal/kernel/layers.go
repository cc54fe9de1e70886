package kernel

import "math"

// Add adds x to dst, which has the same length.
func Add(dst, x []float32) {
	require(len(dst) == len(x), "Add: lengths differ")
	add(dst, x)
}

// LayerNorm gives each row of x, len(gain) long, mean 0 and variance 1, then
// multiplies it by gain and adds bias. eps is added to the variance.
func LayerNorm(x []float32, gain, bias []float32, eps float32) {
	width := len(gain)
	require(width > 0 && len(bias) == width, "LayerNorm: gain and bias are empty or differ in length")
	require(len(x)%width == 0, "LayerNorm: x is not whole rows")
	for ; len(x) > 0; x = x[width:] {
		layerNorm(x[:width], gain, bias, eps)
	}
}

// GatedGELU stores, for each row of x, the GELU of its first half times its second half,
// which is as long as a row of dst. It overwrites x. rough asks for MatMulInt8's GELU.
func GatedGELU(dst, x []float32, width int, rough bool) {
	require(width > 0 && len(dst)%width == 0 && len(x) == 2*len(dst), "GatedGELU: dst is not whole rows, or x is not twice as long")
	for ; len(dst) > 0; dst, x = dst[width:], x[2*width:] {
		if rough {
			roughGELU(x[:width])
		} else {
			gelu(x[:width])
		}
		multiplyEach(dst[:width], x[:width], x[width:2*width])
	}
}

func multiplyEachPortable(dst, x, y []float32) {
	for i := range dst {
		dst[i] = x[i] * y[i]
	}
}

func addPortable(dst, x []float32) {
	for i, v := range x {
		dst[i] += v
	}
}

func layerNormPortable(x, gain, bias []float32, eps float32) {
	var mean, variance float64
	for _, v := range x {
		mean += float64(v)
	}
	mean /= float64(len(x))
	for _, v := range x {
		variance += (float64(v) - mean) * (float64(v) - mean)
	}
	factor := 1 / math.Sqrt(variance/float64(len(x))+float64(eps))
	for i, v := range x {
		x[i] = float32((float64(v)-mean)*factor)*gain[i] + bias[i]
	}
}

func geluPortable(x []float32) {
	for i, v := range x {
		x[i] = v * float32(0.5+0.5*math.Erf(float64(v)/math.Sqrt2))
	}
}
