package kernel

//go:generate go run -C gen . -family stream -pkg kernel -out ../stream_amd64.s -stubs ../stream_stubs_amd64.go

import "slices"

func streamKernels() []streamKernel {
	none, some := []int{0}, []int{1024, 3072}
	return slices.DeleteFunc([]streamKernel{
		{"no prefetch", AVX2, streamPlainAVX2, none},
		{"L1 prefetch", AVX2, streamNearAVX2, some},
		{"L2 prefetch", AVX2, streamFarAVX2, some},
		{"no prefetch", AVX512, streamPlainAVX512, none},
		{"L1 prefetch", AVX512, streamNearAVX512, some},
		{"L2 prefetch", AVX512, streamFarAVX512, some},
	}, func(k streamKernel) bool { return k.level > highest })
}
