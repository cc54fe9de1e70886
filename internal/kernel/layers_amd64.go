package kernel

//go:generate go run -C gen . -family layers -pkg kernel -out ../layers_amd64.s -stubs ../layers_stubs_amd64.go

func layerNorm(x, gain, bias []float32, eps float32) {
	switch Active() {
	case AVX512:
		layerNormAVX512(x, gain, bias, eps)
	case AVX2:
		layerNormAVX2(x, gain, bias, eps)
	default:
		layerNormPortable(x, gain, bias, eps)
	}
}

func gelu(x []float32) {
	switch Active() {
	case AVX512:
		geluAVX512(x)
	case AVX2:
		geluAVX2(x)
	default:
		geluPortable(x)
	}
}

func add(dst, x []float32) {
	switch Active() {
	case AVX512:
		addAVX512(dst, x)
	case AVX2:
		addAVX2(dst, x)
	default:
		addPortable(dst, x)
	}
}

func roughGELU(x []float32) {
	switch Active() {
	case AVX512:
		roughGELUAVX512(x)
	case AVX2:
		roughGELUAVX2(x)
	default:
		geluPortable(x)
	}
}

func multiplyEach(dst, x, y []float32) {
	switch Active() {
	case AVX512:
		multiplyEachAVX512(dst, x, y)
	case AVX2:
		multiplyEachAVX2(dst, x, y)
	default:
		multiplyEachPortable(dst, x, y)
	}
}
