// Package floattest has what the tests of numeric kernels share: inputs at every
// length and alignment, comparison within a tolerance, and memory that faults.
package floattest

import (
	"math"
	"math/rand/v2"
	"runtime"
	"slices"
	"testing"
	"unsafe"

	"golang.org/x/sys/unix"
)

// Seeded returns a generator that gives the same values in every run.
func Seeded() *rand.Rand { return rand.New(rand.NewPCG(1, 2)) }

// Random returns n values from -1 to 1.
func Random(r *rand.Rand, n int) []float32 {
	v := make([]float32, n)
	for i := range v {
		v[i] = 2*r.Float32() - 1
	}
	return v
}

// Near fails unless each value is within tolerance × max(1, |want|).
func Near(t *testing.T, got []float32, want []float64, tolerance float64, what ...any) {
	t.Helper()
	for i, w := range want {
		if !(math.Abs(float64(got[i])-w) <= tolerance*max(1, math.Abs(w))) {
			t.Fatalf("%v: value %d is %v, want %v", what, i, got[i], w)
		}
	}
}

// Shifted copies v to a given offset from a cache line, between NaNs that
// spoil any sum they enter, and returns a check that they are still there.
func Shifted(t *testing.T, v []float32, offset int) ([]float32, func()) {
	const margin, poison = 16, 0x7fc0dead
	all := make([]float32, 15+margin+offset+len(v)+margin)
	all = all[-uintptr(unsafe.Pointer(&all[0]))%64/4:]
	for i := range all {
		all[i] = math.Float32frombits(poison)
	}
	start, end := margin+offset, margin+offset+len(v)
	copy(all[start:], v)
	return all[start:end], func() {
		t.Helper()
		for _, x := range slices.Concat(all[:start], all[end:]) {
			if math.Float32bits(x) != poison {
				t.Fatalf("wrote outside %d values at offset %d", len(v), offset)
			}
		}
	}
}

// EveryLengthAndOffset covers each remainder of the widest unrolled loop twice.
func EveryLengthAndOffset(from int, f func(n, offset int)) {
	for offset := range 16 {
		for n := from; n <= 200; n++ {
			f(n, offset)
		}
		for _, n := range []int{384, 512, 1023, 4096} {
			f(n, offset)
		}
	}
}

// PanicOf returns what f panics with, or nil.
func PanicOf(f func()) (value any) {
	defer func() { value = recover() }()
	f()
	return nil
}

// ExactDot is the reference dot product, in float64.
func ExactDot(a, b []float32) (sum float64) {
	for i := range a {
		sum += float64(a[i]) * float64(b[i])
	}
	return sum
}

// SumTolerance allows for rounding in a float32 sum of n terms below 1.
func SumTolerance(n int) float64 { return 1e-6 + 5e-8*float64(n) }

// CPUSeconds times f by its thread's CPU clock, which other processes disturb
// less than the wall clock.
func CPUSeconds(b *testing.B, f func()) float64 {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	now := func() int64 {
		var t unix.Timespec
		if err := unix.ClockGettime(unix.CLOCK_THREAD_CPUTIME_ID, &t); err != nil {
			b.Fatal(err)
		}
		return t.Nano()
	}
	start := now()
	f()
	return float64(now()-start) / 1e9
}
