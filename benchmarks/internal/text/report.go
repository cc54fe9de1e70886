package text

import (
	"fmt"
	"slices"

	"searchd/benchmarks/internal/bench"
	"searchd/internal/kernel"
)

// againstTheFaster compares a side with whichever peer has the lower median, and names the other's in the note.
func (r *race) againstTheFaster(sets []*querySet, ours int) bench.Row {
	faster, slower := tantivySide, luceneSide
	if pooled(sets, slower).Median() < pooled(sets, faster).Median() {
		faster, slower = slower, faster
	}
	row := bench.Compare(pooled(sets, ours), pooled(sets, faster), "µs")
	row.Note = fmt.Sprintf("%s; %s takes %.0f µs", r.names[faster], r.names[slower], pooled(sets, slower).Median())
	// The row's second figure is held against the faster peer by that figure.
	row.RatioOfMeans = min(row.RatioOfMeans, bench.Compare(pooled(sets, ours), pooled(sets, slower), "").RatioOfMeans)
	return row
}

// report gives a row for all of a group's queries, and one for each kind.
func (r *race) report(group []*querySet, data string) {
	name := fmt.Sprintf("%s, %s, top %d", r.title, titles[group[0].match], group[0].k)
	all := r.againstTheFaster(group, searchdSide)
	all.Name, all.Target, all.Note = name, target, fmt.Sprintf("%s; %s; %v", all.Note, data, kernel.Active())
	r.Report(all)
	if len(r.sides) > avx2Side {
		row := r.againstTheFaster(group, avx2Side)
		row.Name, row.Target, row.Note = name+", on AVX2", target, row.Note+"; the peers keep AVX-512"
		r.Report(row)
	}
	for i, t := range group {
		row := r.againstTheFaster(group[i:i+1], searchdSide)
		row.Name, row.Target = name+": "+t.kind, targetOfAKind
		row.Note += fmt.Sprintf("; agreement %.3f", min(t.agreement[tantivySide], t.agreement[luceneSide]))
		r.Report(row)
	}
}

// throughput has each side work through a group's queries on all threads.
func (r *race) throughput(group []*querySet) error {
	b := batch{match: group[0].match, k: group[0].k}
	for _, t := range group {
		b.queries = append(b.queries, t.queries...)
	}
	b.queries = slices.Repeat(b.queries, 4)
	rates := make([]bench.Latencies, avx2Side)
	for round := range 1 + r.rounds() {
		for s := range rates {
			took, err := r.sides[s].searchAtOnce(b, r.Threads)
			if err != nil {
				return err
			}
			if round > 0 {
				rates[s] = append(rates[s], []float64{float64(len(b.queries)) / took.Seconds()})
			}
		}
	}
	faster := tantivySide
	if rates[luceneSide].Median() > rates[faster].Median() {
		faster = luceneSide
	}
	row := bench.CompareRates(rates[searchdSide], rates[faster])
	row.Name = fmt.Sprintf("%s, %s, top %d, on %d threads", r.title, titles[b.match], b.k, r.Threads)
	row.Target, row.Note = target, r.names[faster]
	r.Report(row)
	return nil
}
