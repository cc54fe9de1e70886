package kernel

import (
	"fmt"
	"os"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"

	"golang.org/x/sys/cpu"
)

// Level is an instruction set. A higher one has wider registers, and a CPU that has one
// has all of its architecture that are lower.
type Level int

const (
	Portable Level = iota // plain Go
	NEON                  // of every arm64
	AVX2                  // with FMA, BMI1, BMI2 and POPCNT
	AVX512                // F, BW, DQ and VL
)

var levelNames = []string{"portable", "neon", "avx2", "avx512"}

// String returns the level's name as SEARCH_SIMD spells it.
func (l Level) String() string {
	if l < Portable || l > AVX512 {
		return fmt.Sprintf("Level(%d)", int(l))
	}
	return levelNames[l]
}

var (
	highest     = detect()
	active      atomic.Int32
	withByteDot atomic.Bool
	errSetting  error
)

func init() {
	var level Level
	level, errSetting = choose(os.Getenv("SEARCH_SIMD"), highest)
	Use(level)
}

func detect() Level {
	x := &cpu.X86
	switch {
	case runtime.GOARCH == "arm64":
		return NEON
	case runtime.GOARCH != "amd64" || !x.HasAVX2 || !x.HasFMA || !x.HasBMI1 || !x.HasBMI2 || !x.HasPOPCNT:
		return Portable
	case x.HasAVX512F && x.HasAVX512BW && x.HasAVX512DQ && x.HasAVX512VL:
		return AVX512
	}
	return AVX2
}

// choose applies a value of SEARCH_SIMD on a CPU that reaches limit.
func choose(setting string, limit Level) (Level, error) {
	name := strings.ToLower(strings.TrimSpace(setting))
	if name == "" {
		return limit, nil
	}
	i := slices.Index(levelNames, name)
	if i < 0 {
		return limit, fmt.Errorf("SEARCH_SIMD is %q: set it to avx512, avx2, neon or portable, or unset it", setting)
	}
	return min(Level(i), limit), nil
}

// Active returns the level that kernels run at: the CPU's highest, unless
// SEARCH_SIMD or Use has lowered it.
func Active() Level { return Level(active.Load()) }

// Supported returns the levels that this CPU has, lowest first, whatever
// SEARCH_SIMD says.
func Supported() []Level {
	switch highest {
	case Portable:
		return []Level{Portable}
	case AVX512:
		return []Level{Portable, AVX2, AVX512}
	}
	return []Level{Portable, highest}
}

// Use switches the whole process to the CPU's highest level that is not above
// l. It is for tests and tuning: kernels running meanwhile stay
// correct, but may mix the rounding of two levels.
func Use(l Level) {
	withByteDot.Store(false)
	level := Portable
	for _, supported := range Supported() {
		if supported <= l {
			level = supported
		}
	}
	active.Store(int32(level))
	// A lowered level stands for an older processor, so it goes without.
	withByteDot.Store(l >= highest && hasByteDot(highest))
}

// hasByteDot reports whether the CPU multiplies and adds bytes in one instruction at a level:
// VNNI on amd64, and SDOT on arm64.
func hasByteDot(l Level) bool {
	return l == AVX512 && cpu.X86.HasAVX512VNNI || l == AVX2 && cpu.X86.HasAVXVNNI || l == NEON && cpu.ARM64.HasASIMDDP
}

// Instructions names the active level, with "+vnni" or "+sdot" if int8 products use that.
func Instructions() string {
	switch level := Active(); {
	case !withByteDot.Load():
		return level.String()
	case level == NEON:
		return "neon+sdot"
	default:
		return level.String() + "+vnni"
	}
}

// Err reports a value of SEARCH_SIMD that names no level, and so was ignored.
func Err() error { return errSetting }

// require panics unless a kernel's arguments fit together.
func require(ok bool, broken string) {
	if !ok {
		panic("kernel: " + broken)
	}
}

// covers reports whether length elements cover rows × width, without overflow.
func covers(length, rows, width int) bool {
	return rows >= 0 && width > 0 && rows <= length/width
}
