package bench

import (
	"errors"
	"os"
	"runtime/pprof"
	"slices"
)

// Latencies has a side's times, by round and query.
type Latencies [][]float64

// Median returns the middle of all the times.
func (l Latencies) Median() float64 { return Median(slices.Concat(l...)) }

// Compare returns a row for two sides that ran the same rounds. Its ratio is that of the medians
// of all times, and its spread that of the same ratio in each round.
func Compare(ours, theirs Latencies, unit string) Row {
	var ratios []float64
	for round := range ours {
		ratios = append(ratios, Median(theirs[round])/Median(ours[round]))
	}
	a, b := slices.Concat(ours...), slices.Concat(theirs...)
	return Row{
		Ours: Median(a), OursP99: Percentile99(a), Peer: Median(b), PeerP99: Percentile99(b), Unit: unit,
		Ratio: Median(b) / Median(a), RatioOfMeans: Mean(b) / Mean(a), Spread: Spread(ratios),
	}
}

// CompareRates is Compare for rates a second, where the higher one is better.
func CompareRates(ours, theirs Latencies) Row {
	swapped := Compare(theirs, ours, "")
	return Row{Ours: swapped.Peer, Peer: swapped.Ours, Unit: "a second", Ratio: swapped.Ratio, Spread: swapped.Spread}
}

// Median returns the middle of values, which must not be empty.
func Median(values []float64) float64 {
	sorted := slices.Sorted(slices.Values(values))
	return (sorted[len(sorted)/2] + sorted[(len(sorted)-1)/2]) / 2
}

// Percentile99 returns the value that a hundredth of values exceed.
func Percentile99(values []float64) float64 {
	return slices.Sorted(slices.Values(values))[len(values)*99/100]
}

// Mean returns the mean of values, or 0 if there are none.
func Mean(values []float64) (mean float64) {
	for _, value := range values {
		mean += value / float64(len(values))
	}
	return mean
}

// Spread returns half the range of values, as a share of their median.
func Spread(values []float64) float64 {
	if len(values) < 2 || Median(values) == 0 {
		return 0
	}
	return (slices.Max(values) - slices.Min(values)) / 2 / Median(values)
}

// Profiled writes this process's CPU profile to the file e.Profile while do runs.
func (e *Env) Profiled(do func() error) error {
	file, err := os.Create(e.Profile)
	if err != nil {
		return err
	}
	if err = pprof.StartCPUProfile(file); err == nil {
		err = do()
		pprof.StopCPUProfile()
	}
	return errors.Join(err, file.Close())
}
