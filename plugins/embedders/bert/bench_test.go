package main

import (
	"strings"
	"testing"

	"searchd/core"
	"searchd/internal/testkit/check"
	"searchd/internal/testkit/modeltest"
	"searchd/internal/testkit/testenv"
)

// BenchmarkModels is for profiling. It embeds SciFact's abstracts, most of which fill the window.
func BenchmarkModels(b *testing.B) {
	for _, m := range [][2]string{{"minilm", miniLM}, {"granite", granite}, {"multilingual", multilingual}} {
		b.Run(m[0], func(b *testing.B) {
			testenv.Models(b, m[1])
			options, chunks := map[string]string{"model": m[1]}, modeltest.Sample(b, "scifact", 32)
			e := open(b, options)
			for _, precision := range []string{core.Int8, core.Float32} {
				embedIn(b, e, precision, false, chunks[:4]...)
				b.Run(precision+"/chunks", func(b *testing.B) {
					for b.Loop() {
						embedIn(b, e, precision, false, chunks...)
					}
					b.ReportMetric(float64(b.N*len(chunks))/b.Elapsed().Seconds(), "chunks/s")
				})
				b.Run(precision+"/query", func(b *testing.B) {
					for b.Loop() {
						embedIn(b, e, precision, true, "how does the scheduler choose the next task")
					}
				})
			}
			b.Run("count", func(b *testing.B) {
				b.SetBytes(int64(len(strings.Join(chunks, ""))))
				for b.Loop() {
					for _, chunk := range chunks {
						check.Must(e.CountTokens(b.Context(), "", chunk))
					}
				}
			})
			b.Run("start", func(b *testing.B) {
				for b.Loop() {
					embedIn(b, open(b, options), core.Int8, true, "start")
				}
			})
		})
	}
}
