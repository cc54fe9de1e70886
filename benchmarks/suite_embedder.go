package main

import (
	"searchd/benchmarks/internal/bench"
	"searchd/benchmarks/internal/embedding"
)

func init() {
	bench.Register(bench.Suite{Name: "embedder", Order: 80, Setup: embedding.Setup, Run: embedding.Run})
}
