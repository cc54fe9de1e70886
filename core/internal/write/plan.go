package write

import (
	"searchd/core/internal/catalog"
	"searchd/core/internal/fault"
	"searchd/core/internal/filter"
)

// A plan is what a batch does to one state of its scope.
type plan struct {
	put    []*Op
	remove []string
	// filteredOut holds the sources that a filter removes and no op names.
	filteredOut map[string]bool
	// states is indexed by each source's first op.
	states []sourceState
}

// storedSources tells what a snapshot or a draft has stored, with "" for nothing.
type storedSources interface {
	Revision(source string) string
	Chunker(source string) string
	Covered(where *filter.Condition) []string
}

// A sourceState is a source as the ops so far have left it.
type sourceState struct {
	existed bool
	// revision is "" while there is no such source.
	revision string
	// last is the last op that changed it.
	last *Op
}

// plan plays the ops in order over the stored revisions, notes what each changes, and marks
// the upserts that need work. Both predict and decide call it. Pins are nil for an ended
// scope, and then all ops are deletes.
func (b *batch) plan(pins *catalog.Pins, stored storedSources) (plan, error) {
	p := plan{states: make([]sourceState, len(b.ops))}
	if b.hasFilter {
		p.filteredOut = map[string]bool{}
	}
	for i, o := range b.ops {
		if o.first == i && o.Where == nil {
			revision := stored.Revision(o.Source)
			if pins != nil && pins.Key == b.key.ID() { // Otherwise the batch only asks whether the source exists.
				revision = b.key.OpenRevision(revision)
			}
			p.states[i] = sourceState{existed: revision != "", revision: revision}
		}
	}
	for _, o := range b.ops {
		if o.Where != nil {
			o.Effect.Count = b.playFilter(o, stored, &p)
			o.Effect.Changed = o.Effect.Count > 0
		} else if err := o.play(&p.states[o.first], pins, stored); err != nil {
			return plan{}, o.locate(err)
		}
	}
	for i, o := range b.ops {
		o.needsChunks = o.needsChunks || o.Effect.Changed && !o.Delete
		switch s := p.states[o.first]; {
		case s.last == o && !o.Delete:
			o.needsTerms, p.put = true, append(p.put, o)
		case o.first == i && s.existed && s.revision == "":
			p.remove = append(p.remove, o.Source)
		}
	}
	return p, nil
}

// play applies an upsert, or the delete of one source, to the state of that source.
func (o *Op) play(s *sourceState, pins *catalog.Pins, stored storedSources) error {
	if !o.Delete {
		if err := o.checkPins(pins); err != nil {
			return err
		}
	}
	repeated := !o.Delete && o.Effect.Revision == s.revision
	if !repeated && o.Replaces != nil && *o.Replaces != s.revision {
		return conflict(s.revision)
	}
	o.Effect.Count = 0 // An earlier decision may have been thrown away with its draft.
	o.Effect.Changed = o.Effect.Revision != s.revision || repeated && o.hasNewChunker(s, stored)
	if o.Effect.Changed {
		s.revision, s.last = o.Effect.Revision, o
	}
	return nil
}

// hasNewChunker reports whether a text with the caller's own revision was last cut by another
// chunker. A derived revision would have changed with the chunker.
func (o *Op) hasNewChunker(s *sourceState, stored storedSources) bool {
	if o.chunker == nil || o.Revision == "" {
		return false
	}
	var was string
	if s.last != nil {
		was = s.last.cutBy
	} else {
		was = stored.Chunker(o.Source)
	}
	return was != "" && ParseCutBy(was).Chunker != o.chunker.Identity()
}

// playFilter applies a delete by filter, and returns how many sources it removes. Those that
// other ops name change in the states, and the rest go straight into the plan.
func (b *batch) playFilter(o *Op, stored storedSources, p *plan) (count int) {
	for _, source := range stored.Covered(o.Where) {
		if first, named := b.firstOps[source]; !named && !p.filteredOut[source] {
			p.filteredOut[source], p.remove = true, append(p.remove, source)
			count++
		} else if named && p.states[first].last == nil {
			p.states[first].revision, p.states[first].last = "", o
			count++
		}
	}
	for i := range p.states {
		if s := &p.states[i]; s.last != nil && s.last.chunked != nil && o.Where.Covers(s.last.chunked) {
			s.revision, s.last = "", o
			count++
		}
	}
	return count
}

func conflict(current string) error {
	if current == "" {
		return fault.Errorf(fault.ErrConflict, `replaces: the source does not exist: give "" or leave replaces out`)
	}
	e := fault.Errorf(fault.ErrConflict, "replaces: the source is at revision %q: start again from that one", current)
	e.Revision = &current
	return e
}
