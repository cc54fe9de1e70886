package vectors

import (
	"fmt"

	"searchd/benchmarks/internal/bench"
)

// A Request asks each of so many clients, all at once, to run Count queries one at a time.
type Request struct {
	Setting, Count, Share, Clients int
}

// A Pass answers a Request.
type Pass struct {
	// Seconds has the time of each query, for each client in turn.
	Seconds []float64 `json:"seconds"`
	// Rows has Top base rows for each query of the first client, and -1 where one is missing.
	Rows []int `json:"rows"`
	// ProcessorSeconds is what a peer's first client used. Other work on the machine moves it little.
	ProcessorSeconds float64 `json:"processor_seconds"`
	// PythonSeconds is the part of each of Seconds that was Python's, where it is not taken off.
	PythonSeconds []float64 `json:"python_seconds"`
}

// A Variant is one way to search, with one whole-number parameter, its knob, that trades time for recall.
type Variant struct {
	Family string `json:"family"`
	Name   string `json:"name"`
	Knob   string `json:"knob"`
	Least  int    `json:"least"`
	Most   int    `json:"most"`
	// Shares are the filters that it can search with.
	Shares []int `json:"shares"`

	Run func(Request) (Pass, error) `json:"-"`
}

// A Side is a variant that is ready to be timed.
type Side struct {
	Variant
	Tuning
	// Index is nil for searchd.
	Index *Index
}

func (s Side) String() string {
	if s.Knob == "" {
		return fmt.Sprintf("%s (%s)", s.Family, s.Name)
	}
	return fmt.Sprintf("%s (%s, %s %d)", s.Family, s.Name, s.Knob, s.Setting)
}

// A Timing is what a side did in each round.
type Timing struct {
	Side
	Microseconds, PythonMicroseconds bench.Latencies
	// Rows is the last round's answer.
	Rows []int
}

// Median returns the middle of all the times.
func (t Timing) Median() float64 { return t.Microseconds.Median() }

// Add keeps a pass as a further round.
func (t *Timing) Add(pass Pass) {
	t.Microseconds = append(t.Microseconds, microseconds(pass.Seconds))
	t.PythonMicroseconds = append(t.PythonMicroseconds, microseconds(pass.PythonSeconds))
	t.Rows = pass.Rows
}

func microseconds(seconds []float64) (scaled []float64) {
	for _, s := range seconds {
		scaled = append(scaled, s*1e6)
	}
	return scaled
}

// TimeInTurns times the sides on count queries a client, in an order that rotates.
func TimeInTurns(sides []Side, rounds, count, clients int) ([]Timing, error) {
	timings := make([]Timing, len(sides))
	for round := range rounds {
		for turn := range sides {
			i := (turn + round) % len(sides)
			side := sides[i]
			pass, err := side.Run(Request{side.Setting, count, side.Goal.Share, clients})
			if err != nil {
				return nil, fmt.Errorf("%v: %w", side, err)
			}
			timings[i].Side = side
			timings[i].Add(pass)
		}
	}
	return timings, nil
}
