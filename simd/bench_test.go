package simd

import (
	"math"
	"testing"

	"searchd/internal/kernel"
	"searchd/internal/testkit/floattest"
)

func BenchmarkOneVector(b *testing.B) {
	r := floattest.Seeded()
	x, y, out := floattest.Random(r, 384), floattest.Random(r, 384), make([]float32, 1)
	defer kernel.Use(kernel.Active())
	for _, level := range kernel.Supported() {
		kernel.Use(level)
		run := func(name string, f func()) {
			b.Run(name+"/"+Level(), func(b *testing.B) {
				for b.Loop() {
					f()
				}
			})
		}
		run("Dot", func() { out[0] = Dot(x, y) })
		run("Dots", func() { Dots(out, x, y) })
		run("Cosine", func() { out[0] = Cosine(x, y) })
		run("Normalize", func() { x[0] = 2; Normalize(x) })
	}
}

// BenchmarkScan reports the exact scan of 600 MB as a share of one thread's
// memory bandwidth. That is the fastest way found to merely read the same
// bytes, over every level, prefetch and number of streams. Scan and read then
// take turns, and each is given its best time.
func BenchmarkScan(b *testing.B) {
	if len(kernel.Supported()) == 1 {
		b.Skip("measuring bandwidth needs AVX2 or NEON")
	}
	const dims, count = 384, 400_000
	rows, out, query := make([]float32, count*dims), make([]float32, count), floattest.Random(floattest.Seeded(), dims)
	for rest, values := rows, floattest.Random(floattest.Seeded(), 1<<16); len(rest) > 0; {
		rest = rest[copy(rest, values):]
	}
	read, how := kernel.FastestRead(rows)
	b.Log("fastest read:", how)
	gigabytes := float64(4*len(rows)) / 1e9
	defer kernel.Use(kernel.Active())
	for _, level := range kernel.Supported() {
		kernel.Use(level)
		b.Run(level.String(), func(b *testing.B) {
			scanTime, readTime := math.Inf(1), math.Inf(1)
			for b.Loop() {
				readTime = min(readTime, floattest.CPUSeconds(b, read))
				scanTime = min(scanTime, floattest.CPUSeconds(b, func() { Dots(out, query, rows) }))
			}
			b.ReportMetric(1e9*scanTime, "ns/op")
			b.ReportMetric(gigabytes/scanTime, "scan-GB/s")
			b.ReportMetric(gigabytes/readTime, "read-GB/s")
			b.ReportMetric(readTime/scanTime, "scan/read")
		})
	}
}
