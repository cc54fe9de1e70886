package simd

import "searchd/internal/kernel"

func dot(a, b []float32) (sum float32) {
	if kernel.Active() == kernel.Portable {
		return dotPortable(a, b)
	}
	dots1NEON(&sum, &a[0], &b[0], len(a), 1)
	return sum
}

const scanStreams = 4

func dots(out, query, rows []float32) {
	if kernel.Active() == kernel.Portable {
		dotsPortable(out, query, rows)
		return
	}
	dims := len(query)
	for len(out) >= scanStreams {
		run := min(len(out)/scanStreams, scanBatch/dims+1)
		dots4NEON(&out[0], &query[0], &rows[0], dims, run)
		out, rows = out[run*scanStreams:], rows[run*scanStreams*dims:]
	}
	if len(out) > 0 {
		dots1NEON(&out[0], &query[0], &rows[0], dims, len(out))
	}
}

func sumSquares(v []float32) float64 {
	if kernel.Active() == kernel.Portable {
		return dotFloat64(v, v)
	}
	return sumSquaresNEON(v)
}

func scale(v []float32, by float64) {
	if kernel.Active() == kernel.Portable {
		scalePortable(v, by)
		return
	}
	scaleNEON(v, by)
}
