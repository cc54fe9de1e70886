package kernel

//go:generate go run -C gen . -family halves -pkg kernel -out ../halves_amd64.s -stubs ../halves_stubs_amd64.go

// wholeHalves returns how many of n values the assembly takes. It needs F16C, which every
// processor with AVX2 has.
func wholeHalves(n int, level Level) int {
	if level == Portable {
		return 0
	}
	return n &^ 15
}

// widenSome converts the first values, and returns how many.
func widenSome(dst []float32, src []uint16) int {
	level := Active()
	whole := wholeHalves(len(src), level)
	switch {
	case whole == 0:
	case level == AVX512:
		widenHalvesAVX512(&dst[0], &src[0], whole)
	default:
		widenHalvesAVX2(&dst[0], &src[0], whole)
	}
	return whole
}

// dotsOfSome scores the first values of each row, and returns how many.
func dotsOfSome(out, query []float32, rows []uint16) int {
	level := Active()
	whole := wholeHalves(len(query), level)
	switch {
	case whole == 0 || len(out) == 0:
	case level == AVX512:
		dotsOfHalvesAVX512(&out[0], &query[0], &rows[0], len(query), whole, len(out))
	default:
		dotsOfHalvesAVX2(&out[0], &query[0], &rows[0], len(query), whole, len(out))
	}
	return whole
}
