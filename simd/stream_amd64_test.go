//go:build unix

package simd

import (
	"fmt"
	"math"
	"slices"
	"testing"
)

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
	require(holds(len(data), streams, page+skew), "too little data to stream")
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

func TestStreamKernelsReadEveryValue(t *testing.T) {
	const streams, run = 3, 64
	data := newFence(t).atEnd(make([]float32, streams*run))
	for _, k := range streamKernels() {
		for i := range data {
			clear(data)
			data[i] = 7
			if got := k.read(&data[0], streams, run, 1024); got != 7 {
				t.Fatalf("%v, %s: missed value %d", k.level, k.name, i)
			}
		}
	}
}

// BenchmarkScan reports the exact scan of 600 MB as a share of one thread's
// memory bandwidth. That is the fastest way found to merely read the same
// bytes, over every level, prefetch and number of streams. Scan and read then
// take turns, and each is given its best time.
func BenchmarkScan(b *testing.B) {
	if highest == Portable {
		b.Skip("measuring bandwidth needs AVX2")
	}
	const dims, count = 384, 400_000
	rows, out, query := make([]float32, count*dims), make([]float32, count), random(seeded(), dims)
	for part, values := rows, random(seeded(), 1<<16); len(part) > 0; {
		part = part[copy(part, values):]
	}
	var read func()
	var how string
	fastest := math.Inf(1)
	for _, k := range streamKernels() {
		for _, ahead := range k.aheads {
			for _, streams := range []int{1, 4, 8, 12, 16, 24} {
				f := func() { k.readAll(rows, streams, ahead) }
				if s := min(cpuSeconds(b, f), cpuSeconds(b, f)); s < fastest {
					fastest, read = s, f
					how = fmt.Sprintf("%v, %d streams, %s, %d bytes ahead", k.level, streams, k.name, ahead)
				}
			}
		}
	}
	b.Log("fastest read:", how)
	gigabytes := float64(4*len(rows)) / 1e9
	defer Use(Active())
	for _, level := range Supported() {
		Use(level)
		b.Run(level.String(), func(b *testing.B) {
			scanTime, readTime := math.Inf(1), math.Inf(1)
			for b.Loop() {
				readTime = min(readTime, cpuSeconds(b, read))
				scanTime = min(scanTime, cpuSeconds(b, func() { Dots(out, query, rows) }))
			}
			b.ReportMetric(1e9*scanTime, "ns/op")
			b.ReportMetric(gigabytes/scanTime, "scan-GB/s")
			b.ReportMetric(gigabytes/readTime, "read-GB/s")
			b.ReportMetric(readTime/scanTime, "scan/read")
		})
	}
}
