package catalog

import (
	"slices"
	"time"
)

// A Hold keeps the objects of an earlier root in storage while a backup reads
// them. It expires unless it is renewed, so a dead process leaves no lock.
type Hold struct {
	ID      uint64
	Until   time.Time
	Objects []ID
}

// Content returns the objects that the refs need, once each, without those that
// only a Hold keeps.
func (r *Root) Content() (ids []ID) {
	bare, seen := *r, map[ID]bool{}
	bare.Holds = nil
	for id := range bare.Objects() {
		if !seen[id] {
			ids, seen[id] = append(ids, id), true
		}
	}
	return ids
}

// Release ends the chosen holds of a root that is being edited, and reports whether
// there were any. What they alone kept must leave storage by due.
func (r *Root) Release(chosen func(Hold) bool, due time.Time) bool {
	if !slices.ContainsFunc(r.Holds, chosen) {
		return false
	}
	before := len(r.reached())
	r.Holds = slices.DeleteFunc(r.Holds, chosen)
	if len(r.reached()) < before {
		r.ScheduleErasure(due)
	}
	return true
}

// FirstHoldExpiry returns when the first hold expires, or zero.
func (r *Root) FirstHoldExpiry() (at time.Time) {
	for _, h := range r.Holds {
		at = Earlier(at, h.Until)
	}
	return at
}
