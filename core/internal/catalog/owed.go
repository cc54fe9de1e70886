package catalog

import "slices"

// An Owing says which vectors a segment lacks. Sources of different kinds never share a
// segment, so the root alone shows where there is embedding to do.
type Owing uint8

const (
	// OwesNone has every vector, or is of words only.
	OwesNone Owing = iota
	// OwesSome has sources that each have some of their vectors.
	OwesSome
	// OwesAll has no vector, and no room for any.
	OwesAll
)

func owesField(s *Segment) field {
	return field{tagOwes, s.Owes != OwesNone, func(c *coder) {
		if numbers(c, &s.Owes); s.Owes == OwesNone || s.Owes > OwesAll {
			c.fail()
		}
	}}
}

// OwesVectors reports whether a chunk of any ref waits for its vector.
func (r *Root) OwesVectors() bool {
	return slices.ContainsFunc(r.Segments, func(s Segment) bool { return s.Owes != OwesNone })
}

// AwaitsModel reports whether the pins name an embedder that has yet to describe itself. They
// then have no Space, Recipe or Probes.
func (p *Pins) AwaitsModel() bool { return p.Embedder != "" && p.Space == nil }

// awaitsModelField only keeps an earlier release from taking such pins for words only.
func awaitsModelField(p *Pins) field { return field{tagAwaitsModel, p.AwaitsModel(), func(*coder) {}} }
