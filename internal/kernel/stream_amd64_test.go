//go:build unix

package kernel

import (
	"math"
	"testing"
)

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
	read, how := FastestRead(rows)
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
