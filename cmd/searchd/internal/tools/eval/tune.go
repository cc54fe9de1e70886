package eval

import (
	"context"
	"errors"
	"math"

	"searchd/cmd/searchd/internal/ops"
	"searchd/core"
)

// A Tuning compares ways to rank on the same queries.
type Tuning struct {
	// Trials starts with the scope's settings as they are.
	Trials []Trial `json:"trials"`
	// Best is the index of the best trial that did not rerank.
	Best int `json:"best"`
	// NotReranked says why no trial did, although one was to.
	NotReranked string `json:"not_reranked,omitzero"`
	// TOML has the settings of the best trial. The caller sets it.
	TOML string `json:"toml"`
}

// A Trial is one way to rank. What it leaves out is as the scope's settings say.
type Trial struct {
	Fusion  core.Fusion        `json:"fusion,omitzero"`
	Weights map[string]float64 `json:"weights,omitzero"`
	Result
	// Gain is the mean of the queries' nDCG@10 over the first trial's, and Error its standard error.
	Gain  float64 `json:"gain"`
	Error float64 `json:"standard_error"`
}

// with returns a trial that differs in one weight.
func (t Trial) with(name string, weight float64) Trial {
	weights := map[string]float64{name: weight}
	for other, kept := range t.Weights {
		if other != name {
			weights[other] = kept
		}
	}
	return Trial{Fusion: t.Fusion, Weights: weights}
}

func (t Trial) query(mode core.Mode, rerank int) core.Query {
	weight := func(name string) *float64 {
		if w, set := t.Weights[name]; set {
			return &w
		}
		return nil
	}
	return core.Query{
		Mode: mode, Fusion: t.Fusion, Rerank: core.Rerank(rerank), Bare: true,
		Weights: core.Weights{Lexical: weight("lexical"), Semantic: weight("semantic"), Section: weight("section"), Title: weight("title")},
	}
}

// A round varies one thing about the best trial so far.
type round func(best Trial) []Trial

func fusions(best Trial) (trials []Trial) {
	for _, best.Fusion = range []core.Fusion{core.FuseRanks, core.FuseScores} {
		trials = append(trials, weights("semantic", 0.25, 0.5, 1, 2, 4)(best.with("lexical", 1))...)
	}
	return trials
}

func weights(name string, values ...float64) round {
	return func(best Trial) (trials []Trial) {
		for _, value := range values {
			trials = append(trials, best.with(name, value))
		}
		return trials
	}
}

// Tune tries fusions and weights in a mode, one kind after another, and then reranks so many
// hits of the best.
func (c *Collection) Tune(ctx context.Context, svc ops.Service, scope string, mode core.Mode, rerank int) (*Tuning, error) {
	t := new(Tuning)
	try := func(trial Trial, rerank int) (err error) {
		if trial.Result, err = c.measureLike(ctx, svc, scope, trial.query(mode, rerank)); err != nil {
			return err
		}
		if len(t.Trials) > 0 {
			trial.Gain, trial.Error = c.gain(trial.Result, t.Trials[0].Result)
		}
		if t.Trials = append(t.Trials, trial); rerank == 0 && trial.NDCG > t.Trials[t.Best].NDCG {
			t.Best = len(t.Trials) - 1
		}
		return nil
	}
	byWords := []round{weights("section", 0, 1), weights("title", 1, 2, 4, 8)}
	rounds := map[core.Mode][]round{core.Lexical: byWords, core.Hybrid: append([]round{fusions}, byWords...)}[mode]
	if err := try(Trial{}, 0); err != nil {
		return nil, err
	}
	for _, vary := range rounds {
		for _, trial := range vary(t.Trials[t.Best]) {
			if err := try(trial, 0); err != nil {
				return nil, err
			}
		}
	}
	if rerank == 0 {
		return t, nil
	}
	err := try(t.Trials[t.Best], rerank)
	if errors.Is(err, core.ErrEmbedderUnavailable) { // The rest is still worth having.
		t.NotReranked, err = err.Error(), nil
	}
	return t, err
}

// gain compares two results query by query, which takes out how hard each is.
func (c *Collection) gain(a, b Result) (mean, standardError float64) {
	n, squares := float64(len(c.queries)), 0.0
	for i, ranked := range a.run {
		d := ranked.query.grades.ndcg(ranked.documents, 10) - ranked.query.grades.ndcg(b.run[i].documents, 10)
		mean, squares = mean+d/n, squares+d*d
	}
	return mean, math.Sqrt(max(squares-n*mean*mean, 0) / max(n-1, 1) / n)
}
