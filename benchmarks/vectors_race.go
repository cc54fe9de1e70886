package main

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"searchd/benchmarks/internal/bench"
	"searchd/benchmarks/internal/vectors"
	"searchd/internal/kernel"
)

const (
	vectorTarget, filteredTarget = 1.5, 2
	// A quick heat has this many queries. Any heat sends so many of the peers' variants on to the final.
	heatQueries, finalists = 200, 3
	// So many families are started again on AVX2, since their order may differ there.
	heldFamilies = 2
)

// A vectorRace times searchd beside the peers.
type vectorRace struct {
	*vectorRun
	rivals vectors.Rivals
	curves vectors.Curves
}

func (r *vectorRun) race() (err error) {
	race := &vectorRace{vectorRun: r, curves: vectors.Curves{}}
	defer func() { err = errors.Join(err, race.rivals.Close()) }()
	if err := race.rivals.Open(r.set.Libraries()); err != nil {
		return err
	}
	for _, goal := range r.set.Goals() {
		if err := race.at(goal); err != nil {
			return fmt.Errorf("at %v: %w", goal, err)
		}
	}
	path, err := r.set.Plot(race.curves)
	if err == nil {
		r.Logf("the plot of recall against speed is %s", path)
	}
	return err
}

// at reports all the rows of one goal.
func (r *vectorRace) at(goal vectors.Goal) error {
	heat, err := r.heat(goal)
	if err != nil {
		return err
	}
	if goal == vectors.Low {
		r.plot(fastestOfEachFamily(heat))
		return nil
	}
	leaders := sidesOf(heat[1:min(1+finalists, len(heat))])
	final, err := r.final(r.compacted[goal], leaders, 1)
	if err != nil {
		return err
	}
	if goal.Share != vectors.Unfiltered {
		r.report(r.rowName(goal), filteredTarget, final[0], final[1], "; the filter repeats: the peer's is prepared before the clock starts, and searchd's is cached")
		return nil
	}
	r.report(r.rowName(goal), vectorTarget, final[0], final[1], "")
	families := r.reportFamilies(heat, final)
	r.plot(append(families, final[0]))
	if goal != vectors.Usual {
		return nil
	}
	return errors.Join(r.raceInService(final[1].Side), r.raceOnAllThreads(leaders), r.raceOnAVX2(sidesOf(families)))
}

// heat returns searchd's timing, and then that of every tuned variant with the fastest first.
func (r *vectorRace) heat(goal vectors.Goal) ([]vectors.Timing, error) {
	peers := r.rivals.For(goal)
	if len(peers) == 0 {
		return nil, errors.New("no peer reaches the goal")
	}
	rounds, count := 2, r.set.Queries
	if r.Quick {
		rounds, count = 1, heatQueries
	}
	timings, err := vectors.TimeInTurns(append([]vectors.Side{r.compacted[goal]}, peers...), rounds, count, 1)
	if err != nil {
		return nil, err
	}
	slices.SortFunc(timings[1:], byMedian)
	return timings, nil
}

// reportFamilies gives a row for each family's best, from the final if it got there. It returns those timings.
func (r *vectorRace) reportFamilies(heat, final []vectors.Timing) []vectors.Timing {
	name := r.rowName(final[0].Goal) + ", against "
	families := fastestOfEachFamily(final[1:])
	for _, t := range families {
		r.report(name+t.Family, 0, final[0], t, "")
	}
	for _, t := range fastestOfEachFamily(heat[1:]) {
		if !hasFamily(families, t.Family) {
			r.report(name+t.Family, 0, heat[0], t, "; from the heat")
			families = append(families, t)
		}
	}
	return families
}

func hasFamily(timings []vectors.Timing, family string) bool {
	return slices.ContainsFunc(timings, func(t vectors.Timing) bool { return t.Family == family })
}

func byMedian(a, b vectors.Timing) int { return cmp.Compare(a.Median(), b.Median()) }

// fastestOfEachFamily returns them with the fastest first.
func fastestOfEachFamily(timings []vectors.Timing) (fastest []vectors.Timing) {
	for _, t := range slices.SortedFunc(slices.Values(timings), byMedian) {
		if !hasFamily(fastest, t.Family) {
			fastest = append(fastest, t)
		}
	}
	return fastest
}

func sidesOf(timings []vectors.Timing) (sides []vectors.Side) {
	for _, t := range timings {
		sides = append(sides, t.Side)
	}
	return sides
}

// final times all the queries. It returns searchd's timing, and then the peers' with the fastest first.
func (r *vectorRace) final(ours vectors.Side, peers []vectors.Side, clients int) ([]vectors.Timing, error) {
	timings, err := vectors.TimeInTurns(append([]vectors.Side{ours}, peers...), vectorRounds(r.Env), r.set.Queries, clients)
	if err != nil {
		return nil, err
	}
	for _, t := range timings {
		if recall := r.set.Recall(t.Rows, t.Goal.Share); recall < t.Goal.Recall {
			return nil, fmt.Errorf("%v now has recall %.4f: for a peer, remove its .tuned file in %s", t.Side, recall, r.set.Path(""))
		}
	}
	slices.SortFunc(timings[1:], byMedian)
	return timings, nil
}

func (r *vectorRace) plot(timings []vectors.Timing) {
	for _, t := range timings {
		r.curves[t.Family] = append(r.curves[t.Family], vectors.Point{Recall: t.Recall, Microseconds: t.Median()})
	}
}

func (r *vectorRace) note(ours, peer vectors.Side) string {
	return fmt.Sprintf("%v, recall %.3f; searchd has %s; %v", peer, peer.Recall, effortOf(ours), r.set)
}

// report is for sides that both use all that the processor has.
func (r *vectorRace) report(name string, target float64, ours, peer vectors.Timing, remark string) {
	row := bench.Compare(ours.Microseconds, peer.Microseconds, "µs")
	row.Name, row.Target, row.Note = name, target, r.note(ours.Side, peer.Side)+"; "+kernel.Instructions()+remark
	r.Report(row)
}

func (r *vectorRace) raceInService(fastest vectors.Side) error {
	final, err := r.final(r.inService, []vectors.Side{fastest}, 1)
	if err != nil {
		return err
	}
	remark := fmt.Sprintf("; searchd has %d segments and a tenth deleted or replaced, and the peer a fresh index of the live vectors", r.segments)
	r.report(r.rowName(vectors.Usual)+", in service", vectorTarget, final[0], final[1], remark)
	return nil
}

func (r *vectorRace) raceOnAllThreads(leaders []vectors.Side) error {
	final, err := r.final(r.compacted[vectors.Usual], leaders, r.Threads)
	if err != nil {
		return err
	}
	// No client pauses, so each makes one query in its mean time.
	rates := func(t vectors.Timing) (perSecond bench.Latencies) {
		for _, round := range t.Microseconds {
			perSecond = append(perSecond, []float64{float64(r.Threads) * 1e6 / bench.Mean(round)})
		}
		return perSecond
	}
	ours := final[0]
	peer := slices.MaxFunc(final[1:], func(a, b vectors.Timing) int { return cmp.Compare(rates(a).Median(), rates(b).Median()) })
	row := bench.CompareRates(rates(ours), rates(peer))
	row.Name = fmt.Sprintf("%s, on %d threads", r.rowName(vectors.Usual), r.Threads)
	row.Target, row.Note = vectorTarget, r.note(ours.Side, peer.Side)+"; "+kernel.Instructions()
	r.Report(row)
	return nil
}

// raceOnAVX2 takes the families with the fastest first. The leading ones that have a switch are
// held to AVX2 too, and the fastest that has none runs as it is.
func (r *vectorRace) raceOnAVX2(families []vectors.Side) error {
	if r.onAVX2 == nil {
		return nil
	}
	var held, free []vectors.Side
	for _, side := range families {
		if !side.CanBeHeldToAVX2() {
			free = append(free, side)
		} else if len(held) < heldFamilies {
			side, err := r.rivals.OnAVX2(side)
			if err != nil {
				return err
			}
			held = append(held, side)
		}
	}
	final, err := r.final(*r.onAVX2, slices.Concat(held, free[:min(1, len(free))]), 1)
	if err != nil {
		return err
	}
	report := func(name string, target float64, peer vectors.Timing) {
		instructions := "; both on AVX2"
		if !peer.CanBeHeldToAVX2() {
			instructions = "; searchd on AVX2, and the peer, which has no switch, keeps AVX-512"
		}
		row := bench.Compare(final[0].Microseconds, peer.Microseconds, "µs")
		row.Name, row.Target, row.Note = r.rowName(vectors.Usual)+name, target, r.note(*r.onAVX2, peer.Side)+instructions
		r.Report(row)
	}
	report(", on AVX2", vectorTarget, final[1])
	if i := slices.IndexFunc(final[1:], vectors.Timing.CanBeHeldToAVX2); i >= 0 {
		report(", on AVX2, against the fastest peer that is held to it", 0, final[1+i])
	}
	return nil
}
