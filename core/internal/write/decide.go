package write

import (
	"context"
	"encoding/hex"
	"slices"

	"searchd/core/internal/catalog"
	"searchd/core/internal/fault"
	"searchd/core/internal/filter"
	"searchd/core/internal/segment"
	"searchd/core/internal/writer"
)

// decide runs on the scope's writer, and has the last word on the batch. It changes the
// draft only after every check has passed.
func (b *batch) decide(ctx context.Context, d *writer.Draft) error {
	if err := b.scope.CheckWritable(d.Root); err != nil {
		return err
	}
	d = d.At(b.scope.Ref)
	if b.Everywhere {
		return b.deleteEverywhere(d, b.ops[0])
	}
	if err := b.checkRef(d); err != nil {
		return err
	}
	receipt, err := b.findReceipt(d.Ref())
	if err != nil {
		return err
	}
	if receipt != nil {
		return b.answerFromReceipt(ctx, d, receipt)
	}
	pins, err := b.pinsAt(d)
	if err != nil {
		return err
	}
	p, err := b.plan(pins, d)
	if err != nil {
		return err
	}
	if slices.ContainsFunc(b.ops, func(o *Op) bool { return o.lacksChunks() || o.lacksTerms() }) {
		return errUnprepared
	}
	if err := b.checkQuotas(d, p); err != nil {
		return err
	}
	if err := b.fillRemainingGaps(d, p.put); err != nil {
		return err
	}
	b.apply(d, pins, p)
	return nil
}

// checkRef refuses a ref that takes no writes, or none under the batch's key.
func (b *batch) checkRef(d *writer.Draft) error {
	ref := d.Ref()
	if err := b.checkBranch(ref); err != nil {
		return err
	}
	if ref != nil && ref == d.Root.ReindexBranch() {
		return fault.Errorf(fault.ErrReadOnly, "ref: %q belongs to a reindex, which copies main: write to main", ref.Name)
	}
	return b.checkKey(ref)
}

// checkBranch refuses a write to a tag, or to another branch than had the name when the write
// began. If none had it then, the write is tied to the first that it meets.
func (b *batch) checkBranch(ref *catalog.Ref) error {
	switch name := b.scope.Ref; {
	case name == catalog.Main:
		return nil
	case ref == nil:
		return b.scope.NoRef("ref", name)
	case b.branch != 0 && b.branch != ref.Generation:
		return fault.Errorf(fault.ErrNotFound, "ref: %q was deleted while the write was on its way, and nothing was written: send it again if it is meant for the new ref of that name", name)
	case ref.Tag:
		return fault.Errorf(fault.ErrReadOnly, "ref: %q is a tag, which takes no writes: make a branch from it", name)
	}
	b.branch = ref.Generation
	return nil
}

// pinsAt returns the pins that the batch meets in a draft, provided that it expects the
// draft's mark and was prepared for those pins. They are nil for deletes in an ended scope.
func (b *batch) pinsAt(d *writer.Draft) (*catalog.Pins, error) {
	if d.Root.State == catalog.Ended {
		if !b.canMakeScope() {
			return nil, nil
		}
		return nil, b.scope.Ended()
	}
	pins, generation := &b.target.pins, uint64(0)
	if ref := d.Ref(); ref != nil {
		pins, generation = &ref.Pins, ref.Generation
	}
	if b.Mark != nil {
		if err := b.scope.CheckMark(d.Ref(), b.Mark.From); err != nil {
			return nil, err
		}
	}
	b.markForFilters()
	if b.canMakeScope() && (!b.target.fits(pins, generation) || pins.AwaitsModel() && b.needsModel()) || b.hasFilter && slices.ContainsFunc(b.ops, (*Op).lacksChunks) {
		return nil, errUnprepared
	}
	return pins, nil
}

// checkQuotas refuses a plan that would take the scope past a quota. One that only removes
// always passes, so that a scope which is over can be brought back under. So does one that
// follows a log, whose later removals must not wait behind it.
func (b *batch) checkQuotas(d *writer.Draft, p plan) error {
	if len(p.put) == 0 || b.Mark != nil {
		return nil
	}
	settings := b.scope.Settings(b.scope.Name)
	if most := settings.MaxSources; most > 0 {
		more := -int64(len(p.remove))
		for _, o := range p.put {
			if d.Revision(o.Source) == "" {
				more++
			}
		}
		if after := d.Count() + more; more > 0 && after > most {
			return fault.Errorf(fault.ErrFull, "scope %q would have %d sources, and its max_sources is %d, so nothing was written: delete some, or raise the quota", b.scope.Name, after, most)
		}
	}
	if most := settings.MaxBytes; most > 0 {
		after := d.Bytes()
		for _, o := range p.put {
			after += o.analysed.Source.RawSize()
		}
		if after > most {
			return fault.Errorf(fault.ErrFull, "scope %q would have about %d bytes, and its max_bytes is %d, so nothing was written: delete sources or refs and compact, or raise the quota", b.scope.Name, after, most)
		}
	}
	return nil
}

// fillRemainingGaps is for a scope with vectors and no embedder, where a chunk that came
// without a vector must find one in the request or on a live chunk.
func (b *batch) fillRemainingGaps(d *writer.Draft, put []*Op) error {
	var gaps []gap
	for _, o := range put {
		gaps = append(gaps, o.gaps...)
	}
	if len(gaps) == 0 {
		return nil
	}
	var hashes []string
	for _, g := range b.reuseVectors(gaps, d.Vectors()) {
		hashes = append(hashes, hex.EncodeToString(g.Hash[:]))
	}
	if hashes == nil {
		return nil
	}
	slices.Sort(hashes)
	hashes = slices.Compact(hashes)
	e := fault.Errorf(fault.ErrMissingVectors, "the scope has no embedder, and no vector for %d of the chunks' hashes: send the request again with those vectors", len(hashes))
	e.Hashes = hashes
	return e
}

// apply changes the draft as planned, and sets the result.
func (b *batch) apply(d *writer.Draft, pins *catalog.Pins, p plan) {
	for _, o := range b.ops {
		if o.Upsert != nil && o.Effect.Changed {
			o.Effect.Count = o.chunked.CountChunks()
		}
	}
	b.result = Result{noChange, d.Root.Version}
	if ref := d.Ref(); ref != nil {
		b.result.Version = ref.Version
	}
	if len(p.put)+len(p.remove) > 0 {
		put := make([]*segment.Analysed, len(p.put))
		for i, o := range p.put {
			put[i] = o.analysed
		}
		d.Write(*pins, put, p.remove)
		b.recordReceipt(d)
		b.result = Result{committed, d.Root.Version}
	}
	if b.Mark != nil && b.Mark.From != b.Mark.To {
		d.SetMark(*pins, catalog.Mark{Position: b.Mark.To.Position, State: b.key.SealState(b.Mark.To.State)})
		b.result.Outcome = committed
	}
}

// deleteEverywhere removes from all refs, tags too, the source that an op names, or those
// that pass its filter in any ref.
func (b *batch) deleteEverywhere(d *writer.Draft, o *Op) error {
	if b.scope.Ref != catalog.Main && d.Ref() == nil {
		return b.scope.NoRef("ref", b.scope.Ref)
	}
	if err := b.checkKey(d.Ref()); err != nil {
		return err
	}
	if o.Replaces != nil {
		if revision := b.key.OpenRevision(d.Revision(o.Source)); revision != *o.Replaces {
			return conflict(revision)
		}
	}
	sources := []string{o.Source}
	if o.Where != nil {
		sources = nil
		for _, ref := range d.Root.Refs {
			sources = append(sources, d.At(ref.Name).Covered(o.Where)...)
			slices.Sort(sources)
			sources = slices.Compact(sources)
		}
	}
	count := d.RemoveEverywhere(sources)
	o.Effect = Effect{Changed: count > 0, Count: count}
	return nil
}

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
	Stamp(source string) writer.Stamp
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
		o.needsChunks = o.needsChunks || o.Effect.Changed && o.Upsert != nil
		switch s := p.states[o.first]; {
		case s.last == o && o.Upsert != nil:
			o.needsTerms, p.put = true, append(p.put, o)
		case o.first == i && s.existed && s.revision == "":
			p.remove = append(p.remove, o.Source)
		}
	}
	return p, nil
}

// play applies an upsert, or the delete of one source, to the state of that source.
func (o *Op) play(s *sourceState, pins *catalog.Pins, stored storedSources) error {
	if o.Upsert != nil {
		if err := o.Upsert.Read().checkPins(pins); err != nil {
			return err
		}
	}
	repeated := o.Upsert != nil && o.Effect.Revision == s.revision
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
