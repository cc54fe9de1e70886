package kernel

//go:generate go run -C gen . -family postings -pkg kernel -out ../postings_amd64.s -stubs ../postings_stubs_amd64.go

import "math"

func gapRows(dst *Rows, src []byte, n int, width uint, first uint32) {
	switch Active() {
	case AVX512:
		gapRowsAVX512(&dst[0], &src[0], n, width, first-1)
	case AVX2:
		gapRowsAVX2(&dst[0], &src[0], n, width, first-1)
	default:
		gapRowsPortable(dst, src, n, width, first)
	}
}

func bitsetRows(dst *Rows, src []byte, size int, first uint32) int {
	switch Active() {
	case AVX512:
		return bitsetRowsAVX512(&dst[0], &src[0], size, first)
	case AVX2:
		return bitsetRowsAVX2(&dst[0], &src[0], size, first)
	}
	return bitsetRowsPortable(dst, src, size, first)
}

func sumFrequencies(dst *Rows, n int, src []byte, fields []Field) {
	switch Active() {
	case AVX512:
		sumFrequenciesAVX512(&dst[0], n, &src[0], &fields[0].Offset, len(fields))
	case AVX2:
		sumFrequenciesAVX2(&dst[0], n, &src[0], &fields[0].Offset, len(fields))
	default:
		sumFrequenciesPortable(dst, n, src, fields)
	}
}

func scoreBlock(dst []int32, rows *Rows, n int, src []byte, fields []Field, lengths []float32, p BM25) {
	switch Active() {
	case AVX512:
		scoreBlockAVX512(&dst[0], &rows[0], n, &src[0], &fields[0].Offset, len(fields), &lengths[0], uint32(len(lengths)-1), &p.Weight)
	case AVX2:
		scoreBlockAVX2(&dst[0], &rows[0], n, &src[0], &fields[0].Offset, len(fields), &lengths[0], uint32(len(lengths)-1), &p.Weight)
	default:
		scoreBlockPortable(dst, rows, n, src, fields, lengths, p)
	}
}

func leastMix(x, y, z []float32, mix *[3]float32) float32 {
	switch level := Active(); {
	case level == AVX512 && len(x) >= 16:
		return leastMixAVX512(&x[0], &y[0], &z[0], len(x), &mix[0])
	case level >= AVX2 && len(x) >= 8:
		return leastMixAVX2(&x[0], &y[0], &z[0], len(x), &mix[0])
	}
	return leastMixPortable(x, y, z, mix)
}

func keep(rows []uint32, scores []int32, n int, least int32) int {
	switch level := Active(); {
	case level == Portable || n == 0 || least == math.MinInt32:
		return keepPortable(rows, scores, n, least)
	case level == AVX512:
		return keepAVX512(&rows[0], &scores[0], n, least-1)
	}
	return keepAVX2(&rows[0], &scores[0], n, least-1)
}

func drain(rows []uint32, scores, sums []int32, first uint32, least int32) int {
	switch level := Active(); {
	case level == Portable || len(sums) == 0 || least == math.MinInt32:
		return drainPortable(rows, scores, sums, first, least)
	case level == AVX512:
		return drainAVX512(&rows[0], &scores[0], &sums[0], len(sums), first, least-1)
	}
	return drainAVX2(&rows[0], &scores[0], &sums[0], len(sums), first, least-1)
}

func rank(r *Rows, row uint32) int {
	if Active() == Portable {
		return rankPortable(r, row)
	}
	return rankAVX2(&r[0], row)
}

func match(pairs, rows *Rows, wanted []uint32, last uint32) (seen, found int) {
	switch level := Active(); {
	case level == Portable || len(wanted) == 0:
		return matchPortable(pairs, rows, wanted, last)
	case level == AVX512 && len(wanted) > 3 && wanted[3] <= last:
		return matchAVX512(&pairs[0], &rows[0], &wanted[0], len(wanted), last)
	}
	return matchAVX2(&pairs[0], &rows[0], &wanted[0], len(wanted), last)
}

func inSet(found *Places, rows []uint32, set []uint64) {
	switch Active() {
	case AVX512:
		inSetAVX512(&found[0], &rows[0], len(rows), &set[0], uint32(64*len(set)-1))
	case AVX2:
		inSetAVX2(&found[0], &rows[0], len(rows), &set[0], uint32(64*len(set)-1))
	default:
		inSetPortable(found, rows, set)
	}
}
