package rank

// Boosted returns the score of a lexical match, times a factor. It is on the scale of FromFloat,
// which no factor overflows, and which is the same in every scope.
func Boosted(score int32, factor float64) int32 { return FromFloat(float32(float64(score) * factor)) }

// BoostedCosine is Boosted for the semantic leg. It divides a cosine below 0, so that a greater
// factor never lowers a score.
func BoostedCosine(score int32, factor float64) int32 {
	if score < 0 {
		factor = 1 / factor
	}
	return FromFloat(float32(float64(ToFloat(score)) * factor))
}

// LeastUnboosted returns a score below which no match reaches least, if its factor is within bound.
func LeastUnboosted(least int32, bound float64) int32 {
	const rounding, aboveAll = 1 - 1e-6, 1 << 30
	return int32(min(max(float64(ToFloat(least))/bound*rounding, 1), aboveAll))
}
