// Package tune measures this machine's kernels, and what each effort costs and
// finds on one scope. It only reads, and only through a service, so it works the
// same on the storage and through a server. The truth is always an exact search.
package tune

import "slices"

// Depth is the number of hits over which recall is taken.
const Depth = 10

// A Report is all that one run found.
type Report struct {
	Machine Machine `json:"machine"`

	Scope  string `json:"scope"`
	Chunks int    `json:"chunks"`
	// Target is the recall that was asked for.
	Target float64 `json:"target"`
	// Curve and Choice are nil when the scope has no vectors.
	Curve  *Curve  `json:"curve"`
	Choice *Choice `json:"choice"`
	TOML   string  `json:"toml"`
}

// A Curve is recall and latency at each effort, over the same queries.
type Curve struct {
	Queries int `json:"queries"`
	// Embedded is true when the queries were text, so that latency includes
	// their embedding.
	Embedded bool `json:"embedded"`
	// Points ascend by effort.
	Points []Point `json:"points"`
	Exact  Point   `json:"exact"`
}

// A Point is one setting. Its latencies are the engine's own, in milliseconds.
type Point struct {
	Effort float64 `json:"effort,omitzero"`
	Recall float64 `json:"recall"`
	// Error is the standard error of Recall.
	Error float64 `json:"recall_error"`
	P50   float64 `json:"p50_ms"`
	P95   float64 `json:"p95_ms"`
}

// A Verdict says why an effort was chosen.
type Verdict string

// The verdicts.
const (
	// Reached marks the least effort that reaches the target.
	Reached Verdict = "reached"
	// Missed marks the highest effort, when none reaches the target.
	Missed Verdict = "missed"
	// Flat marks the default, when every effort finds everything. A lower one
	// would gain little now, and lose hits once the scope has grown.
	Flat Verdict = "flat"
)

// A Choice is the point to use.
type Choice struct {
	Point
	Verdict Verdict `json:"verdict"`
}

// Choose picks the least effort at and above which recall, minus its standard error,
// reaches the target, so that a lucky sample does not decide.
func (c *Curve) Choose(target float64) Choice {
	first, flat := len(c.Points), true
	var atDefault Point
	for i, p := range slices.Backward(c.Points) {
		if first == i+1 && p.Recall-p.Error >= target {
			first = i
		}
		if p.Effort == defaultEffort {
			atDefault = p
		}
		flat = flat && p.Recall == 1
	}
	switch {
	case flat:
		return Choice{atDefault, Flat}
	case first == len(c.Points):
		return Choice{c.Points[first-1], Missed}
	}
	return Choice{c.Points[first], Reached}
}
