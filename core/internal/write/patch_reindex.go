package write

import (
	"searchd/core/internal/catalog"
	"searchd/core/internal/segment"
	"searchd/core/internal/writer"
)

// A write to main takes its sources off the branch of a running reindex, which then converts them
// again. That would embed what was only patched, so the branch's own copy is patched too.

// copiesForReindex returns those of the patched sources that the branch has, with their new fields.
func (t *patcher) copiesForReindex(patched []*segment.Source) ([]*segment.Analysed, error) {
	if t.draft.Name != catalog.Main || !t.draft.Root.Reindexing() {
		return nil, nil
	}
	branch := t.draft.At(catalog.ReindexRef)
	if branch.Damage != nil {
		return nil, nil
	}
	var copies []*segment.Source
	for _, source := range patched {
		if !branch.Stamp(source.ID).SameWrite(writer.StampOf(source)) {
			continue
		}
		own, err := t.copyOf(branch.Locate(source.ID), &branch.Ref().Pins)
		if err != nil {
			return nil, err
		}
		own.Fields, copies = source.Fields, append(copies, own)
	}
	return t.memory.analyse(&branch.Ref().Pins, copies, t.stopped)
}

// mirror follows the draft's Write, whose version the copies take.
func (t *patcher) mirror() {
	if t == nil || len(t.forReindex) == 0 {
		return
	}
	for _, a := range t.forReindex {
		a.Source.Version = t.draft.Root.Version
	}
	t.draft.At(catalog.ReindexRef).Mirror(t.forReindex, nil)
}
