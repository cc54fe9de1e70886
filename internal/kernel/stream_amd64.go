package kernel

//go:generate go run -C gen . -family stream -pkg kernel -out ../stream_amd64.s -stubs ../stream_stubs_amd64.go

import (
	"fmt"
	"slices"
)

// A streamKernel only reads.
type streamKernel struct {
	name   string
	level  Level
	read   func(data *float32, streams, run, ahead int) float32
	aheads []int
}

// readAll reads data but for under two pages a stream. A run is whole pages and
// 384 bytes: a length that the kernel takes, and that starts the streams in
// different cache sets.
func (k streamKernel) readAll(data []float32, streams, ahead int) {
	const page, skew = 1024, 96
	require(covers(len(data), streams, page+skew), "too little data to stream")
	k.read(&data[0], streams, (len(data)/streams-skew)/page*page+skew, ahead)
}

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

func readers(data []float32) (all []reader) {
	for _, k := range streamKernels() {
		for _, ahead := range k.aheads {
			for _, streams := range []int{1, 4, 8, 12, 16, 24} {
				all = append(all, reader{
					read: func() { k.readAll(data, streams, ahead) },
					how:  fmt.Sprintf("%v, %d streams, %s, %d bytes ahead", k.level, streams, k.name, ahead),
				})
			}
		}
	}
	return all
}
