package kernel

func layerNorm(x, gain, bias []float32, eps float32) {
	if Active() == Portable {
		layerNormPortable(x, gain, bias, eps)
		return
	}
	layerNormNEON(x, gain, bias, eps)
}

func gelu(x []float32) {
	if Active() == Portable {
		geluPortable(x)
		return
	}
	geluNEON(x)
}

func roughGELU(x []float32) {
	if Active() == Portable {
		geluPortable(x)
		return
	}
	roughGELUNEON(x)
}

func add(dst, x []float32) {
	if Active() == Portable {
		addPortable(dst, x)
		return
	}
	addNEON(dst, x)
}

func multiplyEach(dst, x, y []float32) {
	if Active() == Portable {
		multiplyEachPortable(dst, x, y)
		return
	}
	multiplyEachNEON(dst, x, y)
}
