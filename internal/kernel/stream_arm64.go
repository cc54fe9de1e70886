package kernel

func streamKernels() []streamKernel {
	return []streamKernel{{"L1 prefetch", NEON, streamNEON, []int{0, 1024, 3072}}}
}
