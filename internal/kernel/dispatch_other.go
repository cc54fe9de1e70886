//go:build !amd64

package kernel

func add(dst, x []float32) { addPortable(dst, x) }

func (t *tile) multiply() { t.multiplyPortable() }

func layerNorm(x, gain, bias []float32, eps float32) { layerNormPortable(x, gain, bias, eps) }
func softmax(x []float32, factor float32)            { softmaxPortable(x, factor) }
func gelu(x []float32)                               { geluPortable(x) }

func readers([]float32) []reader { return nil }

func widenSome([]float32, []uint16) int         { return 0 }
func dotsOfSome(_, _ []float32, _ []uint16) int { return 0 }
