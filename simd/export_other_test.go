//go:build !amd64

package simd

// WithoutVek runs f. Only amd64 uses vek.
func WithoutVek(f func()) { f() }
