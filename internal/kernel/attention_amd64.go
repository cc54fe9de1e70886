package kernel

//go:generate go run -C gen . -family attention -pkg kernel -out ../attention_amd64.s -stubs ../attention_stubs_amd64.go

func outerProducts(dst strided, a, b []float32, factors *lanes) {
	// The last elements that a kernel touches: a mistake panics here instead.
	_, _ = dst.data[(panelWidth-1)*dst.stride+panelWidth-1], b[len(a)-1]
	switch Active() {
	case AVX512:
		outerProductsAVX512(&dst.data[0], &a[0], &b[0], &factors[0], dst.stride, len(a)/panelWidth)
	case AVX2:
		outerProductsAVX2(&dst.data[0], &a[0], &b[0], &factors[0], dst.stride, len(a)/panelWidth)
	default:
		outerProductsPortable(dst, a, b, factors)
	}
}

func softmax(scores, bias []float32, inverses *lanes) {
	keys := len(scores) / panelWidth
	var first *float32
	if bias != nil {
		first = &(*lanes)(bias[keys-1:])[0]
	}
	switch Active() {
	case AVX512:
		softmaxAVX512(&scores[0], first, &inverses[0], keys, softmaxFloor)
	case AVX2:
		softmaxAVX2(&scores[0], first, &inverses[0], keys, softmaxFloor)
	default:
		softmaxPortable(scores, bias, inverses)
	}
}

func rotate(x, cos, sin []float32) {
	switch heads := len(x) / (2 * len(cos)); Active() {
	case AVX512:
		rotateAVX512(&x[0], cos, sin, heads)
	case AVX2:
		rotateAVX2(&x[0], cos, sin, heads)
	default:
		rotatePortable(x, cos, sin)
	}
}

// packSome does Matrix.pack's work for the first outputs, and returns for how many.
func (m *Matrix) packSome(w []float32, stride int) (done int) {
	if Active() == Portable || m.in%4 != 0 {
		return 0
	}
	for ; done+8 <= m.out; done += 8 {
		_ = w[(done+7)*stride+m.in-1]
		transposeAVX2(&m.panel(done)[done%panelWidth], &w[done*stride], stride, m.in)
	}
	return done
}
