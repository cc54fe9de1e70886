//go:build !amd64 && !arm64

package simd

func dot(a, b []float32) float32      { return dotPortable(a, b) }
func dots(out, query, rows []float32) { dotsPortable(out, query, rows) }
func sumSquares(v []float32) float64  { return dotFloat64(v, v) }
func scale(v []float32, by float64)   { scalePortable(v, by) }
