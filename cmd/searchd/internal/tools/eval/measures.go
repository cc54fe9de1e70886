package eval

import (
	"maps"
	"math"
	"slices"
	"time"
)

// ndcg uses the grade itself as the gain, as trec_eval does.
func (g grades) ndcg(ranking []string, depth int) float64 {
	gains := make([]int, len(ranking))
	for i, id := range ranking {
		gains[i] = g[id]
	}
	ideal := slices.Sorted(maps.Values(g))
	slices.Reverse(ideal)
	best := dcg(ideal, depth)
	if best == 0 {
		return 0
	}
	return dcg(gains, depth) / best
}

func dcg(gains []int, depth int) (sum float64) {
	for i, gain := range gains[:min(depth, len(gains))] {
		sum += float64(max(gain, 0)) / math.Log2(float64(i+2))
	}
	return sum
}

func (g grades) recall(ranking []string) float64 {
	var found, relevant float64
	for id, grade := range g {
		if grade > 0 {
			relevant++
			if slices.Contains(ranking, id) {
				found++
			}
		}
	}
	return found / max(relevant, 1)
}

func (g grades) reciprocalRank(ranking []string) float64 {
	if i := slices.IndexFunc(ranking, func(id string) bool { return g[id] > 0 }); i >= 0 {
		return 1 / float64(i+1)
	}
	return 0
}

// percentile returns the nearest-rank percentile of times, in milliseconds.
func percentile(times []time.Duration, p int) float64 {
	if len(times) == 0 {
		return 0
	}
	sorted := slices.Sorted(slices.Values(times))
	return float64(sorted[(len(sorted)*p+99)/100-1].Microseconds()) / 1000
}
