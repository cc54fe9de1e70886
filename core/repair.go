package core

import (
	"context"

	"searchd/core/internal/registry"
	"searchd/core/internal/repair"
)

// A Repair asks for a scope's damage to be shed.
type Repair struct {
	// Confirm has the repair done. Without it nothing is changed, and the report says what would be.
	Confirm bool `json:"confirm,omitzero" doc:"Without it nothing is changed, and the answer says what would be lost."`
}

// A RepairReport is the outcome of a Repair, over all of the scope's refs.
type RepairReport struct {
	// DroppedSegments counts the damaged segments, whose readable sources move to new ones.
	DroppedSegments int `json:"dropped_segments" doc:"The damaged segments. Their readable sources move to new ones."`
	// LostSources counts the sources that any ref loses.
	LostSources int `json:"lost_sources" doc:"How many sources any ref loses."`
	// Sources has, in order, the first 10,000 of their ids that can still be read.
	Sources []string `json:"sources" doc:"The first 10,000 of their ids that can still be read, in order."`
}

// MarkIncomplete is what a Repair puts before the State of a ref's Mark, in the commit in
// which the ref loses sources. Whoever follows a log into that ref must then rebuild it.
const MarkIncomplete = repair.MarkIncomplete

// Repair verifies all of the scope's objects, copies what can be read from the damaged ones,
// and takes those out of every branch and tag in one commit. It returns once they have left
// storage. A deleted source never comes back. Searches and writes go on meanwhile, as far as
// the damage lets them. If the content of the newest root cannot be recovered, the
// error is ErrCorrupt.
func (s *Scope) Repair(ctx context.Context, r Repair) (RepairReport, error) {
	var report repair.Report
	err := s.maintain(ctx, func(open *registry.Scope, ctx context.Context) (err error) {
		ctx, cancel := s.engine.shared.Scopes.UntilClose(ctx)
		defer cancel()
		report, err = repair.Run(ctx, s.handle(), open, r.Confirm)
		return err
	})
	return RepairReport(report), err
}
