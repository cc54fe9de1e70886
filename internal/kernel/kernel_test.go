package kernel

import (
	"math"
	"slices"
	"strings"
	"testing"

	"searchd/internal/testkit/floattest"
)

// atEachLevel runs test at every level that the CPU has.
func atEachLevel(t *testing.T, test func(t *testing.T)) {
	defer Use(Active())
	for level := Portable; level <= AVX512; level++ {
		if !slices.Contains(Supported(), level) {
			t.Logf("this CPU lacks %v, so its kernels are not tested", level)
			continue
		}
		Use(level)
		if Active() != level {
			t.Fatalf("Use(%v) gave %v", level, Active())
		}
		t.Run(level.String(), test)
	}
}

func TestSettingOnlyLowersTheLevel(t *testing.T) {
	for _, c := range []struct {
		setting     string
		limit, want Level
	}{
		{"", AVX512, AVX512}, {"avx512", AVX512, AVX512}, {"avx2", AVX512, AVX2}, {" AVX2 ", AVX512, AVX2},
		{"portable", AVX2, Portable}, {"avx512", AVX2, AVX2}, {"avx2", Portable, Portable},
		{"", NEON, NEON}, {"neon", NEON, NEON}, {"portable", NEON, Portable}, {"avx2", NEON, NEON},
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
	Use(AVX512 + 1)
	if Active() != slices.Max(Supported()) {
		t.Errorf("active level is %v", Active())
	}
}

func TestUseNeverChoosesALevelOfAnotherArchitecture(t *testing.T) {
	defer Use(Active())
	for level := Portable; level <= AVX512; level++ {
		Use(level)
		if Active() > level || !slices.Contains(Supported(), Active()) {
			t.Errorf("Use(%v) gave %v", level, Active())
		}
	}
}

func TestMismatchedLengthsPanicBeforeAnyKernelRuns(t *testing.T) {
	f := func(n int) []float32 { return make([]float32, n) }
	m := Pack(f(6), 2, 3)
	atEachLevel(t, func(t *testing.T) {
		for i, call := range []func(){
			func() { Add(f(3), f(2)) },
			func() { Pack(f(5), 2, 3) },
			func() { Pack(nil, 0, 0) },
			func() { MatMul(f(3), f(6), 2, m, nil, None) },
			func() { MatMul(f(4), f(5), 2, m, nil, None) },
			func() { MatMul(f(4), f(6), -1, m, nil, None) },
			func() { MatMul(f(4), f(6), math.MaxInt, m, nil, None) },
			func() { MatMul(f(4), f(6), 2, m, f(1), None) },
			func() { MatMul(f(4), f(6), 2, m, nil, Accumulate+1) },
			func() { MatMulInt8(f(3), f(6), 2, quantised(f(6), 2, 3), nil, None, nil) },
			func() { QuantiseInto(make([]byte, 6), 2, 3, nil) },
			func() { GatedGELU(f(4), f(7), 2, false) },
			func() { new(Rotary).Rotate(f(23), 2, 2, 2, 10) },
			func() { new(Rotary).Rotate(f(36), 2, 2, 3, 10) },
			func() { Attention(f(8), f(24), 2, 2, 2, Relative{Bias: f(4)}, nil) },
			func() { LayerNorm(f(5), f(2), f(2), 0) },
			func() { LayerNorm(f(4), f(2), f(1), 0) },
			func() { Attention(f(7), f(24), 2, 2, 2, Relative{}, nil) },
			func() { Attention(f(8), f(23), 2, 2, 2, Relative{}, nil) },
			func() { Attention(f(8), f(24), 2, math.MaxInt, 2, Relative{}, nil) },
		} {
			if message, _ := floattest.PanicOf(call).(string); !strings.HasPrefix(message, "kernel: ") {
				t.Errorf("call %d was not refused", i)
			}
		}
	})
}

func TestKernelsDoNotAllocate(t *testing.T) {
	r := floattest.Seeded()
	m, x, dst := Pack(floattest.Random(r, 21*21), 21, 21), floattest.Random(r, 7*63), make([]float32, 7*21)
	var scratch Scratch
	small := quantised(floattest.Random(r, 21*21), 21, 21)
	atEachLevel(t, func(t *testing.T) {
		if n := testing.AllocsPerRun(5, func() {
			MatMul(dst, x, 7, m, nil, GELU)
			LayerNorm(dst, x[:21], x[:21], 1e-5)
			Attention(dst, x, 7, 3, 7, Relative{Reach: 2}, &scratch)
			MatMulInt8(dst, x, 7, small, nil, GELU, &scratch)
			Add(dst, dst)
		}); n != 0 {
			t.Errorf("%v allocations", n)
		}
	})
}
