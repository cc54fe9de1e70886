//go:build !amd64 && !arm64

package kernel

func scanCodes(values, peaks []float32, batches, _ []byte, t *CodeTable, bias, shift float32) {
	scanCodesPortable(values, peaks, batches, t, bias, shift)
}

func reaching(masks []uint32, values []float32, least float32) {
	reachingPortable(masks, values, least)
}

func prefetch([]float32) {}
