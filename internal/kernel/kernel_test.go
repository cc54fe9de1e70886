package kernel

import (
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

func seeded() *rand.Rand { return rand.New(rand.NewPCG(1, 2)) }

func random(r *rand.Rand, n int) []float32 {
	v := make([]float32, n)
	for i := range v {
		v[i] = 2*r.Float32() - 1
	}
	return v
}

// atEachLevel runs test at every level that the CPU has.
func atEachLevel(t *testing.T, test func(t *testing.T)) {
	defer Use(Active())
	for level := Portable; level <= AVX512; level++ {
		if !slices.Contains(Supported(), level) {
			t.Logf("this CPU lacks %v, so its kernels are not tested", level)
			continue
		}
		if Use(level); Active() != level {
			t.Fatalf("Use(%v) gave %v", level, Active())
		}
		t.Run(level.String(), test)
	}
}

// near fails unless each value is within tolerance × max(1, |want|).
func near(t *testing.T, got []float32, want []float64, tolerance float64, what ...any) {
	t.Helper()
	for i, w := range want {
		if !(math.Abs(float64(got[i])-w) <= tolerance*max(1, math.Abs(w))) {
			t.Fatalf("%v: value %d is %v, want %v", what, i, got[i], w)
		}
	}
}

// shifted copies v to a given offset from a cache line, between NaNs that
// spoil any sum they enter, and returns a check that they are still there.
func shifted(t *testing.T, v []float32, offset int) ([]float32, func()) {
	const margin, poison = 16, 0x7fc0dead
	all := resize(nil, margin+offset+len(v)+margin)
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

// everyLengthAndOffset covers each remainder of the widest unrolled loop twice.
func everyLengthAndOffset(from int, f func(n, offset int)) {
	for offset := range 16 {
		for n := from; n <= 200; n++ {
			f(n, offset)
		}
		for _, n := range []int{384, 512, 1023, 4096} {
			f(n, offset)
		}
	}
}

func TestSettingOnlyLowersTheLevel(t *testing.T) {
	for _, c := range []struct {
		setting     string
		limit, want Level
	}{
		{"", AVX512, AVX512}, {"avx512", AVX512, AVX512}, {"avx2", AVX512, AVX2}, {" AVX2 ", AVX512, AVX2},
		{"portable", AVX2, Portable}, {"avx512", AVX2, AVX2}, {"avx2", Portable, Portable},
	} {
		if got, err := choose(c.setting, c.limit); got != c.want || err != nil {
			t.Errorf("%q on %v gave %v, %v; want %v", c.setting, c.limit, got, err, c.want)
		}
	}
}

func TestUnknownSettingIsReportedAndIgnored(t *testing.T) {
	got, err := choose("sse", AVX2)
	if got != AVX2 || err == nil || !strings.Contains(err.Error(), `SEARCH_SIMD is "sse"`) {
		t.Errorf("got %v, %v", got, err)
	}
}

func TestUseNeverExceedsTheCPU(t *testing.T) {
	defer Use(Active())
	if Use(AVX512 + 1); Active() != slices.Max(Supported()) {
		t.Errorf("active level is %v", Active())
	}
}

func TestMismatchedLengthsPanicBeforeAnyKernelRuns(t *testing.T) {
	f := func(n int) []float32 { return make([]float32, n) }
	m := Pack(f(6), 2, 3)
	atEachLevel(t, func(t *testing.T) {
		for i, call := range []func(){
			func() { Dot(f(2), f(3)) },
			func() { Dots(f(2), f(3), f(5)) },
			func() { Add(f(3), f(2)) },
			func() { Pack(f(5), 2, 3) },
			func() { Pack(nil, 0, 0) },
			func() { MatMul(f(3), f(6), 2, m, nil, None) },
			func() { MatMul(f(4), f(5), 2, m, nil, None) },
			func() { MatMul(f(4), f(6), -1, m, nil, None) },
			func() { MatMul(f(4), f(6), math.MaxInt, m, nil, None) },
			func() { MatMul(f(4), f(6), 2, m, f(1), None) },
			func() { MatMul(f(4), f(6), 2, m, nil, Accumulate+1) },
			func() { LayerNorm(f(5), f(2), f(2), 0) },
			func() { LayerNorm(f(4), f(2), f(1), 0) },
			func() { Attention(f(7), f(24), 2, 2, 2, nil) },
			func() { Attention(f(8), f(23), 2, 2, 2, nil) },
			func() { Attention(f(8), f(24), 2, math.MaxInt, 2, nil) },
		} {
			if message, _ := panicOf(call).(string); !strings.HasPrefix(message, "kernel: ") {
				t.Errorf("call %d was not refused", i)
			}
		}
	})
}

func panicOf(f func()) (value any) {
	defer func() { value = recover() }()
	f()
	return nil
}

func TestKernelsDoNotAllocate(t *testing.T) {
	r := seeded()
	m, x, dst := Pack(random(r, 21*21), 21, 21), random(r, 7*63), make([]float32, 7*21)
	var scratch Scratch
	atEachLevel(t, func(t *testing.T) {
		if n := testing.AllocsPerRun(5, func() {
			var out [1]float32
			Dots(out[:], x, x)
			Dot(x, x)
			MatMul(dst, x, 7, m, nil, GELU)
			LayerNorm(dst, x[:21], x[:21], 1e-5)
			Attention(dst, x, 7, 3, 7, &scratch)
			Add(dst, dst)
			Normalize(dst)
		}); n != 0 {
			t.Errorf("%v allocations", n)
		}
	})
}
