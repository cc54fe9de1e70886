package kernel

func outerProducts(dst strided, a, b []float32, factors *lanes) {
	if Active() == Portable {
		outerProductsPortable(dst, a, b, factors)
		return
	}
	// The last elements that the kernel touches: a mistake panics here instead.
	_, _ = dst.data[(panelWidth-1)*dst.stride+panelWidth-1], b[len(a)-1]
	outerProductsNEON(&dst.data[0], &a[0], &b[0], &factors[0], dst.stride, len(a)/panelWidth)
}

func softmax(scores, bias []float32, inverses *lanes) {
	if Active() == Portable {
		softmaxPortable(scores, bias, inverses)
		return
	}
	keys := len(scores) / panelWidth
	var first *float32
	if bias != nil {
		first = &(*lanes)(bias[keys-1:])[0]
	}
	softmaxNEON(&scores[0], first, &inverses[0], keys, softmaxFloor)
}

func rotate(x, cos, sin []float32) {
	if Active() == Portable {
		rotatePortable(x, cos, sin)
		return
	}
	rotateNEON(&x[0], cos, sin[:len(cos)], len(x)/(2*len(cos)))
}

// packSome does Matrix.pack's work for the first outputs, and returns for how many.
func (m *Matrix) packSome(w []float32, stride int) (done int) {
	if Active() == Portable || m.in%4 != 0 {
		return 0
	}
	for ; done+4 <= m.out; done += 4 {
		_ = w[(done+3)*stride+m.in-1]
		transposeNEON(&m.panel(done)[done%panelWidth], &w[done*stride], stride, m.in)
	}
	return done
}
