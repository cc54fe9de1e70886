package write

import (
	"slices"

	"searchd/core/internal/catalog"
	"searchd/core/internal/fault"
	"searchd/core/internal/filter"
	"searchd/core/internal/segment"
	"searchd/core/internal/writer"
)

// A plan is what a batch does to one state of its scope.
type plan struct {
	put    []*Op
	remove []string
	// filteredOut holds the sources that a filter removes and no op names.
	filteredOut map[string]bool
	// states is indexed by each source's first op.
	states []sourceState
	// patcher is nil unless patches are played.
	patcher *patcher
	text    segment.TextReader
}

// toStore returns the sources that the plan writes.
func (p *plan) toStore() ([]*segment.Analysed, error) {
	patched, err := p.patcher.analysed()
	put := make([]*segment.Analysed, 0, len(p.put)+len(patched))
	for _, o := range p.put {
		if !p.patcher.has(o.Source) {
			put = append(put, o.analysed)
		}
	}
	return append(put, patched...), err
}

// storedSources tells what a snapshot or a draft has stored.
type storedSources interface {
	Locate(source string) writer.Stored
	Stamp(source string) writer.Stamp
	Covered(where *filter.Condition) []string
}

// A sourceState is a source as the ops so far have left it.
type sourceState struct {
	// stored is zero unless it existed before them.
	stored writer.Stored
	// revision is "" while there is no such source.
	revision string
	// last is the last upsert or delete that changed it.
	last *Op
}

// plan plays the ops in order over the stored revisions, notes what each changes, and marks
// the upserts that need work. Both predict and decide call it. Pins are nil for an ended
// scope, and then all ops are deletes. Without a patcher it passes over the patches.
func (b *batch) plan(pins *catalog.Pins, stored storedSources, patcher *patcher) (plan, error) {
	p := plan{states: make([]sourceState, len(b.ops)), patcher: patcher}
	if b.hasFilter {
		p.filteredOut = map[string]bool{}
	}
	for i, o := range b.ops {
		if o.first == i && o.Where == nil {
			at := stored.Locate(o.Source)
			revision := at.Revision()
			if pins != nil && pins.Key == b.key.ID() { // Otherwise the batch only asks whether the source exists.
				revision = b.key.OpenRevision(revision)
			}
			p.states[i] = sourceState{stored: at, revision: revision}
		}
	}
	for _, o := range b.ops {
		var err error
		switch {
		case o.Patch == nil && o.Where == nil:
			err = b.play(o, pins, stored, &p)
		case o.Patch == nil:
			b.playFilter(o, stored, &p)
		case patcher != nil:
			err = b.playPatch(o, &p)
		}
		if err != nil {
			return plan{}, o.locate(err)
		}
	}
	for i, o := range b.ops {
		o.needsChunks = o.needsChunks || o.Effect.Changed && o.Upsert != nil
		switch s := p.states[o.first]; {
		case s.last == o && o.Upsert != nil:
			o.needsTerms, p.put = true, append(p.put, o)
		case o.first == i && s.stored != (writer.Stored{}) && s.revision == "":
			p.remove = append(p.remove, o.Source)
		}
	}
	return p, nil
}

// play applies an upsert, or the delete of one source, to the state of that source.
func (b *batch) play(o *Op, pins *catalog.Pins, stored storedSources, p *plan) error {
	s := &p.states[o.first]
	if o.Upsert != nil {
		if err := o.Upsert.Read().checkPins(pins); err != nil {
			return err
		}
	}
	repeated := o.Upsert != nil && o.Effect.Revision == s.revision
	if !repeated && o.Replaces != nil && *o.Replaces != s.revision {
		return conflict(s.revision)
	}
	o.Effect.Count, o.Effect.Differs = 0, false // An earlier decision may have been thrown away with its draft.
	o.Effect.Changed = o.Effect.Revision != s.revision || repeated && o.hasNewChunker(s, stored)
	if o.Effect.Changed {
		s.revision, s.last = o.Effect.Revision, o
		p.patcher.forget(o.Source)
		o.dropOutdatedCopy(s.stored)
	} else if repeated {
		return b.checkRepeat(o, p)
	}
	return nil
}

// hasNewChunker reports whether a text with the current revision was last cut by another chunker,
// or for a longer window.
func (o *Op) hasNewChunker(s *sourceState, stored storedSources) bool {
	if o.chunker == nil {
		return false
	}
	var was string
	if s.last != nil {
		was = s.last.cutBy
	} else {
		was = stored.Stamp(o.Source).Chunker
	}
	return was != "" && ParseCutBy(was).Chunker != o.chunker.Identity()
}

// playFilter applies a delete by filter. The sources that other ops name change in the states,
// and the rest go straight into the plan.
func (b *batch) playFilter(o *Op, stored storedSources, p *plan) {
	sources := b.passing(o.Where, stored, p)
	for _, source := range sources {
		if first, named := b.firstOps[source]; named {
			p.states[first].revision, p.states[first].last = "", o
		} else {
			p.filteredOut[source], p.remove = true, append(p.remove, source)
		}
		p.patcher.forget(source)
	}
	o.Effect.Count, o.Effect.Changed = len(sources), len(sources) > 0
}

// passing returns the sources that pass a filter, as the ops so far have left them.
func (b *batch) passing(where *filter.Condition, stored storedSources, p *plan) []string {
	sources := slices.DeleteFunc(stored.Covered(where), func(source string) bool {
		first, named := b.firstOps[source]
		return p.filteredOut[source] || named && p.states[first].last != nil || p.patcher.has(source)
	})
	for i := range p.states {
		if last := p.states[i].last; last != nil && last.chunked != nil && !p.patcher.has(last.Source) && where.Covers(last.chunked) {
			sources = append(sources, last.Source)
		}
	}
	if p.patcher != nil {
		for source, patched := range p.patcher.patched {
			if patched.Passes(where, &p.text) {
				sources = append(sources, source)
			}
		}
	}
	return sources
}

func conflict(current string) error {
	if current == "" {
		return fault.Errorf(fault.ErrConflict, `replaces: the source does not exist: give "" or leave replaces out`)
	}
	e := fault.Errorf(fault.ErrConflict, "replaces: the source is at revision %q: start again from that one", current)
	e.Revision = &current
	return e
}
