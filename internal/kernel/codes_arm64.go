package kernel

func scanCodes(values, peaks []float32, batches, next []byte, t *CodeTable, bias, shift float32) {
	if Active() == Portable {
		scanCodesPortable(values, peaks, batches, t, bias, shift)
		return
	}
	scanCodesNEON(&values[0], &peaks[0], &batches[0], &next[0], &t.entries[0], len(peaks), BatchSize(t.width)-batchTail, t.step, bias, shift)
}

func reaching(masks []uint32, values []float32, least float32) {
	if Active() == Portable {
		reachingPortable(masks, values, least)
		return
	}
	reachingNEON(&masks[0], &values[0], len(masks), least)
}

// Every arm64 CPU has the instruction, and it has no effect on any result.
func prefetch(v []float32) { prefetchNEON(v) }
