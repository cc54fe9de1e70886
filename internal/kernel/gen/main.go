// Command gen writes the amd64 assembly of packages kernel and simd, one
// family of kernels a run. It is a module of its own so that the product
// does not depend on avo. The command in neon does the same for arm64.
//
// To add a family, register it from a file NAME.go here, and give
// ../NAME_amd64.go a go:generate line like the other families'.
//
// A kernel must be a leaf that leaves SP and BP alone, so that a fault inside
// it unwinds. It may prefetch past its slices, since that never faults.
package main

import (
	"flag"
	"log"
	"maps"
	"slices"

	. "github.com/mmcloughlin/avo/build"
)

// families maps a name to the function that emits its kernels for one level.
var families = map[string]func(*isa){}

func main() {
	name := flag.String("family", "", "the family of kernels to generate")
	flag.Parse()
	emit, ok := families[*name]
	if !ok {
		log.Fatalf("-family must be one of %v", slices.Sorted(maps.Keys(families)))
	}
	ConstraintExpr("amd64")
	emit(&isa{name: "AVX2", lanes: 8})
	emit(&isa{name: "AVX512", lanes: 16})
	Generate()
}
