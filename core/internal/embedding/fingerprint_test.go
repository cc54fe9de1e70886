package embedding

import (
	"crypto/sha256"
	"fmt"
	"math"
	"math/rand/v2"
	"testing"
)

func plainDistance(a, b []float32) float64 {
	var ab, aa, bb float64
	for i := range a {
		x, y := float64(a[i]), float64(b[i])
		ab, aa, bb = ab+x*y, aa+x*x, bb+y*y
	}
	return math.Sqrt(2 - 2*ab/math.Sqrt(aa*bb))
}

func TestDistanceFollowsThatOfTheWholeVectors(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 2000 {
		size, noise := 2+random.IntN(4095), math.Pow(10, -3*random.Float64())
		a, b := make([]float32, size), make([]float32, size)
		for i := range a {
			x := 1 + random.NormFloat64() // Real vectors are not centred either.
			a[i], b[i] = float32(x), float32(7*(x+noise*random.NormFloat64()))
		}
		const rounding = 4.0 / scale
		if got, want := distance(appendFingerprint(nil, a), appendFingerprint(nil, b)), plainDistance(a, b); got < want/3-rounding || got > 2*want+rounding {
			t.Fatalf("%d dimensions: got %f, want about %f", size, got, want)
		}
	}
}

func TestTheProbeThatMovedMostCounts(t *testing.T) {
	x, zero := appendFingerprint(nil, []float32{3, 0}), appendFingerprint(nil, []float32{0, 0})
	if got := distance(appendFingerprint(x, []float32{0, 1}), appendFingerprint(appendFingerprint(nil, []float32{1, 0}), []float32{0, -1})); got != 2 {
		t.Errorf("got %f for opposites", got)
	}
	if distance(zero, zero) != 0 || distance(zero, x) != 1 || !math.IsInf(distance(x, nil), 1) || !math.IsInf(distance(x[1:], x[1:]), 1) {
		t.Error("a zero vector or an odd size is misjudged")
	}
}

// Stored roots depend on both.
func TestTheProbesAndTheFoldingNeverChange(t *testing.T) {
	vector := make([]float32, 4096)
	for i := range vector {
		vector[i] = float32(i%29 - 11)
	}
	const want = "6c98b43e90dff416"
	if got := fmt.Sprintf("%.8x", sha256.Sum256(appendFingerprint(fmt.Appendf(nil, "%q%q", probeDocuments, probeQueries), vector))); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
