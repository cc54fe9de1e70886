package main

import (
	"errors"
	"fmt"
	"slices"

	"searchd/benchmarks/internal/bench"
	"searchd/benchmarks/internal/embedding"
	"searchd/benchmarks/internal/vectors"
	"searchd/core"
	"searchd/internal/kernel"
)

const (
	hybridRow     = "hybrid top 10 from text over HTTP, with all defaults"
	hybridQueries = 250
	// The sides analyse and weigh fields differently, so their hits only overlap.
	leastOverlap = 0.4
)

// side sends the request that query makes of the number of one of the set's questions.
func (r *lanceRun) side(query func(q int) core.Query) vectors.Side {
	v := r.set.Searches("over HTTP", func(q int, _ vectors.Request) (answer core.Answer, err error) {
		if err = r.call("search", query(q), &answer); err == nil && (len(answer.Results) < vectors.Top || answer.Results[0].Snippet == "") {
			err = fmt.Errorf("too few hits, or no snippet, for %q", r.texts.Questions[q])
		}
		return answer, err
	})
	return vectors.Side{Variant: v, Tuning: vectors.Tuning{Goal: vectors.Usual}}
}

func (r *lanceRun) hybrid() (err error) {
	questions := r.texts.Questions
	// This also has the server load its model before anything is timed.
	recall, _, err := atDefaultEffort(r.set, r.side(func(q int) core.Query { return core.Query{Q: questions[q], Mode: core.Semantic} }).Variant)
	if err != nil {
		return err
	}
	note := fmt.Sprintf("searchd's vector leg has recall %.3f; %v, with their texts; %s", recall, r.set, kernel.Instructions())
	fromText := r.side(func(q int) core.Query { return core.Query{Q: questions[q]} })
	if r.Profile != "" {
		return r.server.profile(r.Profile, profileSpan, func() error {
			times, err := repeatFor(profileSpan, fromText, hybridQueries, 1)
			if err == nil {
				r.Report(aloneRow(hybridRow, times, note))
			}
			return err
		})
	}

	graph, err := embedding.FusedInt8Graph(r.Env)
	if err != nil {
		return err
	}
	peer, hybrids, err := r.set.LanceDBHybrids(graph)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, peer.Close()) }()
	heat, err := vectors.TimeInTurns(hybrids, 2, hybridQueries/5, 1)
	if err != nil {
		return err
	}
	fastest := map[string]vectors.Side{}
	for _, t := range fastestOfEachFamily(heat) {
		fastest[t.Family] = t.Side
	}
	shared, err := r.overlap(fastest[vectors.FromText])
	if err != nil {
		return err
	}
	givenVector := r.side(func(q int) core.Query { return core.Query{Q: questions[q], Vector: r.set.Query(q), Space: r.space} })
	count := r.set.Queries
	if r.Quick {
		count = hybridQueries
	}
	final, err := vectors.TimeInTurns([]vectors.Side{fromText, fastest[vectors.FromText], givenVector, fastest[vectors.GivenVector]}, vectorRounds(r.Env), count, 1)
	if err != nil {
		return err
	}
	describe := func(t vectors.Timing) string {
		return fmt.Sprintf("%v, recall %.3f; %s; %.0f%% of hits shared", t.Side, t.Recall, note, 100*shared)
	}
	r.compare(hybridRow+", against LanceDB in process with ONNX Runtime int8", 4, final[0], final[1], describe(final[1]))
	r.compare("hybrid top 10 with the vector given, against LanceDB in process", 0, final[2], final[3], describe(final[3]))
	return nil
}

// overlap returns the part of its hits that LanceDB shares with searchd, when both fuse Top hits a leg.
func (r *lanceRun) overlap(peer vectors.Side) (float64, error) {
	shallow := r.side(func(q int) core.Query { return core.Query{Q: r.texts.Questions[q], Depth: vectors.Top} })
	answers, err := vectors.TimeInTurns([]vectors.Side{shallow, peer}, 1, hybridQueries, 1)
	if err != nil {
		return 0, err
	}
	ours, theirs := answers[0].Rows, answers[1].Rows
	shared := make([]float64, len(ours))
	for i, row := range ours {
		if slices.Contains(theirs[i-i%vectors.Top:][:vectors.Top], row) {
			shared[i] = 1
		}
	}
	part := bench.Mean(shared)
	if part < leastOverlap {
		return part, fmt.Errorf("the sides share only %.0f%% of their hybrid hits", 100*part)
	}
	return part, nil
}
