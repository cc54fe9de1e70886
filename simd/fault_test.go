package simd

import (
	"testing"

	"searchd/internal/testkit/floattest"
)

var kernelCalls = floattest.Calls{
	"Dot":       func(n int, p func(int) []float32) { Dot(p(n), p(n)) },
	"Dots":      func(n int, p func(int) []float32) { Dots(p(n%27+1), p(n), p((n%27+1)*n)) },
	"Normalize": func(n int, p func(int) []float32) { Normalize(p(n)) },
	"Cosines":   func(n int, p func(int) []float32) { Cosines(p(n%27+1), p(n), p((n%27+1)*n)) },
}

func TestKernelsStayBetweenGuardPages(t *testing.T) {
	atEachLevel(t, func(t *testing.T) { floattest.CheckBounds(t, kernelCalls) })
}

func TestFaultOnATruncatedMappingUnwinds(t *testing.T) {
	atEachLevel(t, func(t *testing.T) { floattest.CheckFaultsUnwind(t, kernelCalls) })
}
