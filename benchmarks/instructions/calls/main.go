// Command calls calls each kernel once between two marks, at the level that its argument
// names, and prints a name for each call. The command above it counts their instructions.
package main

import (
	"fmt"
	"log"
	"math/rand/v2"
	"os"
	"runtime"
	"slices"

	"searchd/internal/kernel"
	"searchd/simd"
)

// dims is the width of the default model, and of its vectors.
const dims = 384

var random = rand.New(rand.NewPCG(1, 2))

// Only the main thread's instructions are counted.
func init() { runtime.LockOSThread() }

type call struct {
	name string
	run  func()
}

func main() {
	// The inputs are made at the highest level, since every instruction is logged.
	calls := slices.Concat(vectorCalls(), postingCalls(), modelCalls())
	levels := kernel.Supported()
	i := slices.IndexFunc(levels, func(l kernel.Level) bool { return l.String() == os.Args[len(os.Args)-1] })
	if i < 0 {
		log.Fatalf("name one of the levels %v", levels)
	}
	kernel.Use(levels[i])
	for _, c := range calls {
		fmt.Println(c.name)
		begin()
		c.run()
		end()
	}
}

// begin and end do nothing but appear in the log, with one instruction each.
//
//go:noinline
func begin() {}

//go:noinline
func end() {}

// floats returns n values from -1 to 1. They repeat, since drawing them all would fill the log.
func floats(n int) []float32 {
	some := make([]float32, 251)
	for i := range some {
		some[i] = 2*random.Float32() - 1
	}
	return slices.Repeat(some, n/len(some)+1)[:n]
}

func vectorCalls() []call {
	const rows = kernel.BatchSlots
	query, vectors, halves, scores := floats(dims), floats(rows*dims), make([]uint16, dims), make([]float32, rows)
	kernel.NarrowToHalves(halves, query)
	halves = slices.Repeat(halves, rows)
	var table kernel.CodeTable
	table.Set(query)
	batch, peak := make([]byte, kernel.BatchSize(dims)), make([]float32, 1)
	return []call{
		{"Dot products, 32 vectors", func() { simd.Dots(scores, query, vectors) }},
		{"The same in float16", func() { kernel.DotsOfHalves(scores, query, halves) }},
		{"Scan the codes of 32 vectors", func() { kernel.ScanCodes(scores, peak, batch, nil, &table, 0, 0) }},
		{"Normalise a vector", func() { simd.Normalize(query) }},
	}
}

// postingCalls work on one block, in the order of a search.
func postingCalls() []call {
	const n, window = kernel.BlockSize, 4096
	packed := make([]byte, n+kernel.Slack)
	for i := range packed {
		packed[i] = byte(random.Uint32())
	}
	var rows, other kernel.Rows
	kernel.GapRows(&rows, packed, n, 5, 0)
	var wanted []uint32
	for i := 0; i < n; i += 4 {
		wanted = append(wanted, rows[i]+random.Uint32N(2))
	}
	fields := []kernel.Field{{Width: 1, Weight: 3}, {Offset: n / 8, Width: 3, Weight: 1}}
	lengths, set := slices.Repeat([]float32{40}, window), make([]uint64, window/64)
	found, scores, sums := make([]uint32, window+kernel.Slack), make([]int32, window+kernel.Slack), make([]int32, window)
	for _, row := range wanted {
		sums[row] = 1
	}
	bm25 := kernel.BM25{Weight: 1000, Base: 0.3, Slope: 0.02}
	return []call{
		{"Unpack 128 rows from gaps", func() { kernel.GapRows(&rows, packed, n, 5, 0) }},
		{"Unpack a bitset of 28 bytes, half full", func() { kernel.BitsetRows(&other, packed, 28, 0) }},
		{"Sum 128 frequencies of two fields", func() { kernel.SumFrequencies(&other, n, packed, fields) }},
		{"Score 128 postings of two fields", func() { kernel.ScoreBlock(scores, &rows, n, packed, fields, lengths, bm25) }},
		{"Find a row in a block", func() { rows.Rank(wanted[9]) }},
		{"Look up 32 rows in a block", func() { kernel.Match(&other, &rows, wanted, rows[n-1]) }},
		{"Test 128 rows against a filter", func() { kernel.InSet(&rows, 0, n, set, false) }},
		{"Keep the best of 128 scores", func() { kernel.Keep(found, scores, n, 850) }},
		{"Collect 32 of 4,096 sums", func() { kernel.Drain(found, scores, sums, 0, 1) }},
	}
}

func modelCalls() []call {
	const tokens, heads = 12, 12
	weights, x, dst := floats(dims*dims), floats(3*tokens*dims), make([]float32, tokens*dims)
	bias := floats(dims)
	matrix := kernel.Pack(weights, dims, dims)
	small := kernel.QuantiseInto(make([]byte, kernel.Int8Size(dims, dims)), dims, dims, func(row []float32, output int) {
		copy(row, weights[output*dims:])
	})
	// These leave the scratch large enough for the calls that are counted.
	var scratch kernel.Scratch
	kernel.MatMulInt8(dst, x, tokens, small, bias, kernel.None, &scratch)
	kernel.Attention(dst, x, tokens, 1, dims/heads, kernel.Relative{}, &scratch)
	return []call{
		{"12 tokens × a 384 × 384 matrix", func() { kernel.MatMul(dst, x, tokens, matrix, bias, kernel.None) }},
		{"The same in int8, with quantising", func() { kernel.MatMulInt8(dst, x, tokens, small, bias, kernel.None, &scratch) }},
		{"Attention, 12 tokens and 12 heads", func() { kernel.Attention(dst, x, tokens, heads, dims/heads, kernel.Relative{}, &scratch) }},
		{"Layer norm, a token", func() { kernel.LayerNorm(dst[:dims], bias, bias, 1e-12) }},
		{"Gated GELU, a token", func() { kernel.GatedGELU(dst[:dims], x[:2*dims], dims, false) }},
	}
}
