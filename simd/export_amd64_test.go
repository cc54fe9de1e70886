package simd

// WithoutVek runs f with our own AVX2 kernels in place of vek.
func WithoutVek(f func()) {
	defer func(was bool) { useVek = was }(useVek)
	useVek = false
	f()
}
