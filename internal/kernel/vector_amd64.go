package kernel

//go:generate go run -C gen . -family vector -pkg kernel -out ../vector_amd64.s -stubs ../vector_stubs_amd64.go

import "github.com/viterin/vek/vek32"

// vekAccelerated is false where vek turns its assembly off, as on macOS.
var vekAccelerated = vek32.Info().Acceleration

func dot(a, b []float32) (sum float32) {
	switch level := Active(); {
	case level == AVX512:
		return dotAVX512(a, b)
	case level == AVX2 && vekAccelerated:
		return vek32.Dot(a, b)
	case level == AVX2:
		dots1AVX2(&sum, &a[0], &b[0], len(a), 1)
		return sum
	}
	return dotPortable(a, b)
}

const (
	scanStreams = 12

	// scanBatch bounds the values that one stream reads in a call, since the
	// garbage collector cannot preempt assembly.
	scanBatch = 64 << 10
)

func dots(out, query, rows []float32) {
	level, dims := Active(), len(query)
	if level == Portable {
		dotsPortable(out, query, rows)
		return
	}
	for len(out) >= scanStreams {
		run := min(len(out)/scanStreams, scanBatch/dims+1)
		if level == AVX512 {
			dots12AVX512(&out[0], &query[0], &rows[0], dims, run)
		} else {
			dots12AVX2(&out[0], &query[0], &rows[0], dims, run)
		}
		out, rows = out[run*scanStreams:], rows[run*scanStreams*dims:]
	}
	switch {
	case len(out) == 0:
	case level == AVX512:
		dots1AVX512(&out[0], &query[0], &rows[0], dims, len(out))
	default:
		dots1AVX2(&out[0], &query[0], &rows[0], dims, len(out))
	}
}

func sumSquares(v []float32) float64 {
	switch Active() {
	case AVX512:
		return sumSquaresAVX512(v)
	case AVX2:
		return sumSquaresAVX2(v)
	default:
		return sumSquaresPortable(v)
	}
}

func scale(v []float32, by float64) {
	switch Active() {
	case AVX512:
		scaleAVX512(v, by)
	case AVX2:
		scaleAVX2(v, by)
	default:
		scalePortable(v, by)
	}
}

func add(dst, x []float32) {
	switch Active() {
	case AVX512:
		addAVX512(dst, x)
	case AVX2:
		addAVX2(dst, x)
	default:
		addPortable(dst, x)
	}
}
