package simd

//go:generate go run -C ../internal/kernel/gen . -family vector -pkg simd -out ../../../simd/kernels_amd64.s -stubs ../../../simd/kernels_stubs_amd64.go

import (
	"github.com/viterin/vek/vek32"

	"searchd/internal/kernel"
)

// useVek gives every dot product on AVX2 to vek, so that a row has one score
// however it is reached. Our own AVX2 kernels stand in where vek turns its assembly
// off, as it does on macOS. docs/performance.md compares the two.
var useVek = vek32.Info().Acceleration

func dot(a, b []float32) (sum float32) {
	switch level := kernel.Active(); {
	case level == kernel.AVX512:
		return dotAVX512(a, b)
	case level == kernel.AVX2 && useVek:
		return vek32.Dot(a, b)
	case level == kernel.AVX2:
		dots1AVX2(&sum, &a[0], &b[0], len(a), 1)
		return sum
	}
	return dotPortable(a, b)
}

const scanStreams = 12

func dots(out, query, rows []float32) {
	level, dims := kernel.Active(), len(query)
	if level == kernel.Portable {
		dotsPortable(out, query, rows)
		return
	}
	if level == kernel.AVX2 && useVek {
		for i := range out {
			out[i] = vek32.Dot(query, rows[i*dims:][:dims])
		}
		return
	}
	for len(out) >= scanStreams {
		run := min(len(out)/scanStreams, scanBatch/dims+1)
		if level == kernel.AVX512 {
			dots12AVX512(&out[0], &query[0], &rows[0], dims, run)
		} else {
			dots12AVX2(&out[0], &query[0], &rows[0], dims, run)
		}
		out, rows = out[run*scanStreams:], rows[run*scanStreams*dims:]
	}
	switch {
	case len(out) == 0:
	case level == kernel.AVX512:
		dots1AVX512(&out[0], &query[0], &rows[0], dims, len(out))
	default:
		dots1AVX2(&out[0], &query[0], &rows[0], dims, len(out))
	}
}

func sumSquares(v []float32) float64 {
	switch kernel.Active() {
	case kernel.AVX512:
		return sumSquaresAVX512(v)
	case kernel.AVX2:
		return sumSquaresAVX2(v)
	default:
		return dotFloat64(v, v)
	}
}

func scale(v []float32, by float64) {
	switch kernel.Active() {
	case kernel.AVX512:
		scaleAVX512(v, by)
	case kernel.AVX2:
		scaleAVX2(v, by)
	default:
		scalePortable(v, by)
	}
}
