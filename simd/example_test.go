package simd_test

import (
	"fmt"
	"slices"

	"searchd/simd"
)

// To score many queries against the same rows, normalise the rows once. Each
// cosine is then a dot product.
func Example() {
	const dimensions = 2
	names := []string{"east", "north", "north-east"}
	rows := []float32{
		5, 0,
		0, 2,
		3, 3,
	}
	for row := range slices.Chunk(rows, dimensions) {
		simd.Normalize(row)
	}

	query := []float32{3, 4}
	simd.Normalize(query)
	scores := make([]float32, len(names))
	simd.Dots(scores, query, rows)
	for i, name := range names {
		fmt.Printf("%s %.2f\n", name, scores[i])
	}
	// Output:
	// east 0.60
	// north 0.80
	// north-east 0.99
}

func ExampleCosine() {
	fmt.Printf("%.2f\n", simd.Cosine([]float32{3, 4}, []float32{8, 6}))
	// Output: 0.96
}
