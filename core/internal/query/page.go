package query

import "searchd/core/internal/rank"

// fuse joins the legs' rankings.
func (s *search) fuse(legs [rank.Legs][]rank.Entry) []*rank.Fused {
	s.setFloors(legs)
	return s.fuser.Fuse(s.leaves, legs, &s.Fusion, s.Offset+s.Limit)
}

// setFloors completes the Fusion.
//
// For fusion by score, a leg's floor is its last score, so that a section which
// it just missed loses little. The floor is the least possible score where the
// lexical leg missed no match, and where one leg runs: its depth follows the
// offset, and a score must be the same on any page.
func (r *Request) setFloors(legs [rank.Legs][]rank.Entry) {
	r.Fusion.Floors = [rank.Legs]int32{rank.Semantic: rank.FromFloat(-1)}
	if r.Lexical && r.Vector != nil {
		for leg, entries := range legs {
			if n := len(entries); n == r.Depth || n > 0 && leg == rank.Semantic {
				r.Fusion.Floors[leg] = entries[n-1].Score
			}
		}
	}
}

// page returns the part of a whole ranking that was asked for.
func (s *search) page(all []*rank.Fused) Hits {
	return Hits{search: s, fused: all[min(len(all), s.Offset):min(len(all), s.Offset+s.Limit)]}
}
