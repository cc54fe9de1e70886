//go:build !amd64

package kernel

func dot(a, b []float32) float32      { return dotPortable(a, b) }
func dots(out, query, rows []float32) { dotsPortable(out, query, rows) }
func sumSquares(v []float32) float64  { return sumSquaresPortable(v) }
func scale(v []float32, by float64)   { scalePortable(v, by) }
func add(dst, x []float32)            { addPortable(dst, x) }

func (t *tile) multiply() { t.multiplyPortable() }

func layerNorm(x, gain, bias []float32, eps float32) { layerNormPortable(x, gain, bias, eps) }
func softmax(x []float32, factor float32)            { softmaxPortable(x, factor) }
func gelu(x []float32)                               { geluPortable(x) }

func readers([]float32) []reader { return nil }
