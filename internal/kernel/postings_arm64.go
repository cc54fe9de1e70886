package kernel

func gapRows(dst *Rows, src []byte, n int, width uint, first uint32) {
	if Active() == Portable {
		gapRowsPortable(dst, src, n, width, first)
		return
	}
	gapRowsNEON(&dst[0], &src[0], n, width, first-1)
}

func bitsetRows(dst *Rows, src []byte, size int, first uint32) int {
	if Active() == Portable {
		return bitsetRowsPortable(dst, src, size, first)
	}
	return bitsetRowsNEON(&dst[0], &src[0], size, first)
}

func sumFrequencies(dst *Rows, n int, src []byte, fields []Field) {
	if Active() == Portable {
		sumFrequenciesPortable(dst, n, src, fields)
		return
	}
	sumFrequenciesNEON(&dst[0], n, &src[0], &fields[0].Offset, len(fields))
}

func scoreBlock(dst []int32, rows *Rows, n int, src []byte, fields []Field, lengths []float32, p BM25) {
	if Active() == Portable {
		scoreBlockPortable(dst, rows, n, src, fields, lengths, p)
		return
	}
	scoreBlockNEON(&dst[0], &rows[0], n, &src[0], &fields[0].Offset, len(fields), &lengths[0], uint32(len(lengths)-1), &p.Weight)
}

func leastMix(x, y, z []float32, mix *[3]float32) float32 {
	if Active() == Portable {
		return leastMixPortable(x, y, z, mix)
	}
	return leastMixNEON(x, y, z, &mix[0])
}

func keep(rows []uint32, scores []int32, n int, least int32) int {
	if Active() == Portable {
		return keepPortable(rows, scores, n, least)
	}
	return keepNEON(&rows[0], &scores[0], n, least)
}

func drain(rows []uint32, scores, sums []int32, first uint32, least int32) int {
	if Active() == Portable || len(sums) == 0 {
		return drainPortable(rows, scores, sums, first, least)
	}
	return drainNEON(&rows[0], &scores[0], &sums[0], len(sums), first, least)
}

func rank(r *Rows, row uint32) int {
	if Active() == Portable {
		return rankPortable(r, row)
	}
	return rankNEON(&r[0], row)
}

func match(pairs, rows *Rows, wanted []uint32, last uint32) (seen, found int) {
	if Active() == Portable || len(wanted) == 0 {
		return matchPortable(pairs, rows, wanted, last)
	}
	return matchNEON(&pairs[0], &rows[0], &wanted[0], len(wanted), last)
}

func inSet(found *Places, rows []uint32, set []uint64) {
	if Active() == Portable {
		inSetPortable(found, rows, set)
		return
	}
	inSetNEON(&found[0], &rows[0], len(rows), &set[0], uint32(64*len(set)-1))
}
