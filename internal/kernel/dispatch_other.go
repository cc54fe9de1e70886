//go:build !amd64 && !arm64

package kernel

func add(dst, x []float32) { addPortable(dst, x) }

func (t *tile) multiply() { t.multiplyPortable() }

func layerNorm(x, gain, bias []float32, eps float32) { layerNormPortable(x, gain, bias, eps) }
func gelu(x []float32)                               { geluPortable(x) }

func roughGELU(x []float32)            { geluPortable(x) }
func multiplyEach(dst, x, y []float32) { multiplyEachPortable(dst, x, y) }

func (*Matrix) packSome([]float32, int) int { return 0 }
func outerProducts(dst strided, a, b []float32, factors *lanes) {
	outerProductsPortable(dst, a, b, factors)
}
func softmax(scores, bias []float32, inverses *lanes) { softmaxPortable(scores, bias, inverses) }
func rotate(x, cos, sin []float32)                    { rotatePortable(x, cos, sin) }

func (t *int8Tile) multiply()                         { t.multiplyPortable() }
func spread(dst, x []float32) float32                 { return spreadPortable(dst, x) }
func toBytes(dst []byte, x []float32, factor float32) { toBytesPortable(dst, x, factor) }

func streamKernels() []streamKernel { return nil }

func widenSome([]float32, []uint16) int         { return 0 }
func dotsOfSome(_, _ []float32, _ []uint16) int { return 0 }
