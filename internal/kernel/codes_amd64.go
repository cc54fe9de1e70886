package kernel

//go:generate go run -C gen . -family codes -pkg kernel -out ../codes_amd64.s -stubs ../codes_stubs_amd64.go

func scanCodes(values, peaks []float32, batches, next []byte, t *CodeTable, bias, shift float32) {
	codeSize := BatchSize(t.width) - batchTail
	switch Active() {
	case AVX512:
		scanCodesAVX512(&values[0], &peaks[0], &batches[0], &next[0], &t.entries[0], len(peaks), codeSize, t.step, bias, shift)
	case AVX2:
		scanCodesAVX2(&values[0], &peaks[0], &batches[0], &next[0], &t.entries[0], len(peaks), codeSize, t.step, bias, shift)
	default:
		scanCodesPortable(values, peaks, batches, t, bias, shift)
	}
}

func reaching(masks []uint32, values []float32, least float32) {
	switch Active() {
	case AVX512:
		reachingAVX512(&masks[0], &values[0], len(masks), least)
	case AVX2:
		reachingAVX2(&masks[0], &values[0], len(masks), least)
	default:
		reachingPortable(masks, values, least)
	}
}

// Every amd64 CPU has the instruction, and it has no effect on any result.
func prefetch(v []float32) { prefetchAVX2(v) }
