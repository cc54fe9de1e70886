package main

import (
	"searchd/benchmarks/internal/bench"
	"searchd/benchmarks/internal/text"
)

func init() {
	bench.Register(text.BM25F)
	bench.Register(text.BM25)
	bench.Register(text.InService)
	bench.Register(text.Indexing)
	bench.Register(text.Typing)
}
