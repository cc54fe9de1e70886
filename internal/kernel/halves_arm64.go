package kernel

// widenSome converts the first values, and returns how many.
func widenSome(dst []float32, src []uint16) int {
	whole := len(src) &^ 15
	if Active() == Portable || whole == 0 {
		return 0
	}
	widenHalvesNEON(&dst[0], &src[0], whole)
	return whole
}

// dotsOfSome scores the first values of each row, and returns how many.
func dotsOfSome(out, query []float32, rows []uint16) int {
	whole := len(query) &^ 15
	if Active() == Portable || whole == 0 || len(out) == 0 {
		return 0
	}
	dotsOfHalvesNEON(&out[0], &query[0], &rows[0], len(query), whole, len(out))
	return whole
}
