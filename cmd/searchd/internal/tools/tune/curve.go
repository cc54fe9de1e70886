package tune

import (
	"context"
	"math"
	"slices"
	"time"

	"searchd/cmd/searchd/internal/ops"
	"searchd/core"
)

const defaultEffort = 1

var efforts = []float64{0.25, 0.5, 0.75, defaultEffort, 1.5, 2, 3, 4, 8}

const (
	// Queries are added to a measurement until their searches would take timeBudget, but
	// there are at least minQueries, since fewer would say little.
	timeBudget = 8 * time.Second
	minQueries = 30
)

// A Target is the scope to measure.
type Target struct {
	Service ops.Service
	Scope   string
	Space   *core.Space
}

// Measure runs as many of the queries as fit in some seconds, one at a time. It
// returns nil if none of them has anything to find.
func (t Target) Measure(ctx context.Context, queries []Query) (*Curve, error) {
	var truths []result
	var exact samples
	var planned time.Duration
	for _, q := range queries {
		if planned > timeBudget && len(truths) >= minQueries {
			break
		}
		// This search warms the caches, and tells what the others will cost.
		atDefault, err := t.search(ctx, q, core.Query{Effort: defaultEffort})
		if err != nil {
			return nil, err
		}
		truth, err := t.search(ctx, q, core.Query{Exact: true})
		if err != nil {
			return nil, err
		}
		if len(truth.hits) == 0 {
			continue
		}
		// The first query also loads the scope, so its time predicts nothing.
		if len(truths) > 0 {
			planned += truth.took + atDefault.took*time.Duration(1+len(efforts))
		}
		truths = append(truths, truth)
		exact.add(truth, truth)
	}
	if len(truths) == 0 {
		return nil, nil
	}

	// Each pass runs every query once, and rotates the efforts among them. So other work on
	// the machine slows all efforts alike, and no search directly follows one for its query.
	byEffort := make([]samples, len(efforts))
	for pass := range efforts {
		for i, truth := range truths {
			turn := (pass + i) % len(efforts)
			found, err := t.search(ctx, truth.query, core.Query{Effort: efforts[turn]})
			if err != nil {
				return nil, err
			}
			byEffort[turn].add(found, truth)
		}
	}
	curve := &Curve{Queries: len(truths), Embedded: truths[0].query.vector == nil, Exact: exact.point(0)}
	for i, effort := range efforts {
		curve.Points = append(curve.Points, byEffort[i].point(effort))
	}
	return curve, nil
}

type result struct {
	query Query
	hits  []core.Hit
	took  time.Duration
}

// search leaves out a stored vector's own section, which any effort would find.
func (t Target) search(ctx context.Context, q Query, request core.Query) (result, error) {
	request.Mode, request.Q, request.Limit, request.Bare, request.Include = core.Semantic, q.text, Depth, true, []core.Include{core.IncludeScores}
	if q.vector != nil {
		request.Vector, request.Space, request.Limit = q.vector, t.Space, Depth+1
	}
	answer, err := ops.Search.Call(ctx, t.Service, t.Scope, request)
	hits := slices.DeleteFunc(answer.Results, func(h core.Hit) bool { return h.Source == q.source && h.Section == q.section })
	return result{q, hits[:min(Depth, len(hits))], time.Duration(answer.TookUS) * time.Microsecond}, err
}

// recall is the share of the exact search's hits that was found. A hit that ties with the last
// of them counts too.
func recall(found, truth []core.Hit) float64 {
	right := 0
	for _, hit := range found {
		same := func(h core.Hit) bool { return h.Source == hit.Source && h.Section == hit.Section }
		if slices.ContainsFunc(truth, same) || *hit.Scores.Semantic >= *truth[len(truth)-1].Scores.Semantic {
			right++
		}
	}
	return min(1, float64(right)/float64(len(truth)))
}

// A samples value holds the recall and the latency of each query at one effort.
type samples struct{ recalls, milliseconds []float64 }

func (t *samples) add(found, truth result) {
	t.recalls = append(t.recalls, recall(found.hits, truth.hits))
	t.milliseconds = append(t.milliseconds, float64(found.took.Microseconds())/1e3)
}

func (t *samples) point(effort float64) Point {
	n := len(t.recalls)
	var sum, squares float64
	for _, r := range t.recalls {
		sum += r
	}
	mean := sum / float64(n)
	for _, r := range t.recalls {
		squares += (r - mean) * (r - mean)
	}
	slices.Sort(t.milliseconds)
	return Point{
		Effort: effort, Recall: mean, Error: math.Sqrt(squares / float64(n*max(1, n-1))),
		P50: t.milliseconds[n/2], P95: t.milliseconds[n*95/100],
	}
}
