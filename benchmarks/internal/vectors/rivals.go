package vectors

import (
	"errors"
	"math"
	"slices"
)

// Rivals are the running peers of a set.
type Rivals struct {
	sides     []Side
	processes []*Peer
}

// Open starts a peer on each of the tuned indexes. The Rivals must be closed even if it fails.
func (r *Rivals) Open(indexes []*Index) error {
	for _, x := range indexes {
		found, err := x.candidates()
		if err != nil {
			return err
		}
		p, err := x.serve.start(x.path())
		if err != nil {
			return err
		}
		r.processes = append(r.processes, p)
		for _, c := range found {
			r.sides = append(r.sides, Side{p.Variants[c.Variant], c.Tuning, x})
		}
	}
	return nil
}

// For returns the sides that are worth timing for a goal.
func (r *Rivals) For(goal Goal) []Side {
	sides := slices.DeleteFunc(slices.Clone(r.sides), func(s Side) bool { return s.Goal != goal })
	cheapest := math.Inf(1)
	for _, s := range sides {
		cheapest = min(cheapest, s.Cost)
	}
	return slices.DeleteFunc(sides, func(s Side) bool { return s.Cost > cheapest*goal.slowestKept() })
}

// CanBeHeldToAVX2 tells whether the side's library has a switch for that.
func (s Side) CanBeHeldToAVX2() bool { return s.Index.serveOnAVX2 != nil }

// OnAVX2 returns a side again, in a process that is held to AVX2.
func (r *Rivals) OnAVX2(side Side) (Side, error) {
	x := side.Index
	p, err := x.serveOnAVX2.start(x.path())
	if err != nil {
		return side, err
	}
	r.processes = append(r.processes, p)
	same := slices.IndexFunc(p.Variants, func(v Variant) bool { return v.Family == side.Family && v.Name == side.Name })
	held, err := x.set.Tuner(p.Variants[same]).Near(side.Tuning)
	held.Index = x
	return held, err
}

// Close ends the peers' processes.
func (r *Rivals) Close() (err error) {
	for _, p := range r.processes {
		err = errors.Join(err, p.Close())
	}
	return err
}
