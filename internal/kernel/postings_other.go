//go:build !amd64 && !arm64

package kernel

func gapRows(dst *Rows, src []byte, n int, width uint, first uint32) {
	gapRowsPortable(dst, src, n, width, first)
}

func bitsetRows(dst *Rows, src []byte, size int, first uint32) int {
	return bitsetRowsPortable(dst, src, size, first)
}

func scoreBlock(dst []int32, rows *Rows, n int, src []byte, fields []Field, lengths []float32, p BM25) {
	scoreBlockPortable(dst, rows, n, src, fields, lengths, p)
}

func keep(rows []uint32, scores []int32, n int, least int32) int {
	return keepPortable(rows, scores, n, least)
}

func drain(rows []uint32, scores, sums []int32, first uint32, least int32) int {
	return drainPortable(rows, scores, sums, first, least)
}

func match(pairs, rows *Rows, wanted []uint32, last uint32) (seen, found int) {
	return matchPortable(pairs, rows, wanted, last)
}

func rank(r *Rows, row uint32) int { return rankPortable(r, row) }

func sumFrequencies(dst *Rows, n int, src []byte, fields []Field) {
	sumFrequenciesPortable(dst, n, src, fields)
}

func leastMix(x, y, z []float32, mix *[3]float32) float32 { return leastMixPortable(x, y, z, mix) }

func inSet(found *Places, rows []uint32, set []uint64) { inSetPortable(found, rows, set) }
