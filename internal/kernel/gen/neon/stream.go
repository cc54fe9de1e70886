package main

// stream only reads, so that it is the yardstick for kernels bound by memory.
func stream() {
	kernel("stream", "func(data *float32, streams, run, ahead int) (greatest float32)",
		"returns the greatest of 0 and streams × run values, reading the runs side by side.\n// run is a multiple of 16. It prefetches from ahead bytes on.")
	data, run, ahead, greatest := arg("data"), arg("run"), arg("ahead"), zeros(4)
	countDown(copyOf(run), cacheLine/4, func() {
		p, later := copyOf(data), newGP()
		countDown(arg("streams"), 1, func() {
			asm("ADD %v, %v, %v", ahead, p, later)
			prefetchNear(later, 0)
			// Positive floats order as integers, which compare with less latency.
			SMAX(greatest, greatest, loaded(4, p, 0))
			asm("ADD %v<<2, %v", run, p)
		})
		advance(data, cacheLine)
	})
	all := fold(SMAX, greatest)
	SMAXV(all, all)
	asm("FMOVS %s, %s", all.scalar(), onStack("greatest"))
	ret()
}
