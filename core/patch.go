package core

import (
	"context"
	"slices"

	"searchd/core/internal/write"
	"searchd/internal/limits"
)

// A Patch changes some fields of one source, or of all that pass a filter. It embeds
// nothing, and the revision stays, so that a retry of the old Upsert does not undo it.
type Patch struct {
	Source string `json:"source" check:"required,unless=filter" schema:"maxLength=SourceID"`
	// Filter stands in place of Source, as in a Delete.
	Filter Filter `json:"filter,omitzero"`
	// Fields are set, and the source's others stay. A nil value removes its field, and
	// those that are nested in it.
	Fields   Fields  `json:"fields" check:"required,notnull,keepnulls" doc:"The fields to set. Null removes one, and those nested in it."`
	Replaces *string `json:"replaces,omitzero" schema:"maxLength=Revision" doc:"Only if this is the current revision. Empty means only if there is none."`
}

// A PatchResult says what a Patch did.
type PatchResult struct {
	Patched bool   `json:"patched" doc:"Whether any source changed."`
	Count   int    `json:"count" doc:"How many sources it found, with those that had these values already."`
	Version uint64 `json:"version"`
}

// Patch changes fields in one commit. That it finds no source is no error.
func (s *Scope) Patch(ctx context.Context, p Patch) (PatchResult, error) {
	op, err := p.toOp(write.Alone, new(filterParser))
	if err != nil {
		return PatchResult{}, err
	}
	result, err := s.write(ctx, write.Request{Ops: []write.Op{op}})
	if err != nil {
		return PatchResult{}, err
	}
	return *result.Results[0].Patch, nil
}

// toOp checks a patch, and returns it as the write path takes it.
func (p *Patch) toOp(index int, filters *filterParser) (op write.Op, err error) {
	op = write.Op{Index: index, Source: p.Source, Replaces: p.Replaces, Patch: new(write.Patch)}
	if err := checkTarget(p.Source, p.Filter, p.Replaces, `patch every source: give one, such as {"$source": {"$exists": true}}`); err != nil {
		return op, err
	}
	fields, err := flatFields(p.Fields)
	if err != nil {
		return op, err
	}
	if len(fields) == 0 {
		return op, invalid("fields", "must name a field: give a value to set, or null to remove it")
	}
	if op.Fields, err = cleanFields("fields", fields); err != nil {
		return op, err
	}
	for name, value := range fields {
		if value == nil {
			op.Patch.Remove = append(op.Patch.Remove, name)
		}
	}
	if n := len(op.Patch.Remove); n > limits.Fields {
		return op, invalid("fields", "removes %d fields, over the limit of %d: send fewer", n, limits.Fields)
	}
	slices.Sort(op.Patch.Remove)
	op.Where, err = filters.parse(p.Filter)
	return op, err
}
