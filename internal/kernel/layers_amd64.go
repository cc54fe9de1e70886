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

func softmax(x []float32, factor float32) {
	switch Active() {
	case AVX512:
		softmaxAVX512(x, factor, softmaxFloor)
	case AVX2:
		softmaxAVX2(x, factor, softmaxFloor)
	default:
		softmaxPortable(x, factor)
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
