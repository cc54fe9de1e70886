package kernel

import "github.com/x448/float16"

// NarrowToHalves rounds each value of src to the nearest float16.
func NarrowToHalves(dst []uint16, src []float32) {
	require(len(dst) == len(src), "the vectors differ in length")
	for i, x := range src {
		dst[i] = float16.Fromfloat32(x).Bits()
	}
}

// WidenHalves converts float16 to float32, which is exact.
func WidenHalves(dst []float32, src []uint16) {
	require(len(dst) == len(src), "the vectors differ in length")
	for i := widenSome(dst, src); i < len(src); i++ {
		dst[i] = float16.Frombits(src[i]).Float32()
	}
}

// DotsOfHalves sets out[i] to the dot product of query and row i, which is in float16. At
// one level, a product does not depend on the row's place among the others.
func DotsOfHalves(out, query []float32, rows []uint16) {
	require(len(rows) == len(out)*len(query), "rows does not hold len(out) × len(query) values")
	done := dotsOfSome(out, query, rows)
	if done == 0 {
		clear(out)
	}
	rest := query[done:]
	for i := 0; i < len(out) && len(rest) > 0; i++ {
		sum := out[i]
		for j, half := range rows[i*len(query)+done:][:len(rest)] {
			sum += rest[j] * float16.Frombits(half).Float32()
		}
		out[i] = sum
	}
}
