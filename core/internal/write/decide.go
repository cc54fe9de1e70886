package write

import (
	"context"
	"encoding/hex"
	"slices"

	"searchd/core/internal/catalog"
	"searchd/core/internal/fault"
	"searchd/core/internal/segment"
	"searchd/core/internal/writer"
)

// decide runs on the scope's writer, and has the last word on the batch. It changes the
// draft only after every check has passed. Stopped tells when the caller has gone.
func (b *batch) decide(ctx context.Context, stopped func() error, d *writer.Draft) error {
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
	patcher := b.newPatcher(d, pins, stopped)
	defer patcher.done()
	p, err := b.plan(pins, d, patcher)
	if err != nil {
		return err
	}
	if slices.ContainsFunc(b.ops, func(o *Op) bool { return o.lacksChunks() || o.lacksTerms() }) {
		return errUnprepared
	}
	put, err := p.toStore()
	if err != nil {
		return err
	}
	if err := b.checkQuotas(d, put, p.remove); err != nil {
		return err
	}
	if err := b.fillRemainingGaps(d, p.put); err != nil {
		return err
	}
	b.apply(d, pins, put, p.remove)
	patcher.mirror()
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
		if !b.canMakeScope() && !b.hasPatch {
			return nil, nil
		}
		return nil, b.scope.Ended()
	}
	pins, generation := &b.target.pins, uint64(0)
	if ref := d.Ref(); ref != nil && !ref.Pins.Provisional {
		pins, generation = &ref.Pins, ref.Generation
	} else if b.canMakeScope() && b.target.language != d.Root.StoredLanguage() {
		return nil, errUnprepared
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
// always passes, so that a scope which is over can be brought back under.
func (b *batch) checkQuotas(d *writer.Draft, put []*segment.Analysed, remove []string) error {
	if len(put) == 0 {
		return nil
	}
	settings := b.scope.Settings(b.scope.Name)
	if most := settings.MaxSources; most > 0 {
		more := -int64(len(remove))
		for _, a := range put {
			if d.Revision(a.Source.ID) == "" {
				more++
			}
		}
		if after := d.Count() + more; more > 0 && after > most {
			return overQuota("scope %q would have %d sources, and its max_sources is %d, so nothing was written: delete some, or raise the quota", b.scope.Name, after, most)
		}
	}
	if most := settings.MaxBytes; most > 0 {
		after := d.Bytes()
		for _, a := range put {
			after += a.Source.RawSize()
		}
		if after > most {
			return overQuota("scope %q would have about %d bytes, and its max_bytes is %d, so nothing was written: delete sources or refs and compact, or raise the quota", b.scope.Name, after, most)
		}
	}
	return nil
}

// overQuota has a reason, by which a caller tells a quota from a full disk.
func overQuota(format string, args ...any) error {
	e := fault.Errorf(fault.ErrFull, format, args...)
	e.Reason = "over_quota"
	return e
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
func (b *batch) apply(d *writer.Draft, pins *catalog.Pins, put []*segment.Analysed, remove []string) {
	for _, o := range b.ops {
		if o.Upsert != nil && o.Effect.Changed {
			o.Effect.Count = o.chunked.CountChunks()
		}
	}
	b.result = Result{noChange, d.Root.Version}
	if ref := d.Ref(); ref != nil {
		b.result.Version = ref.Version
	}
	if len(put)+len(remove) > 0 {
		if ref := d.Ref(); ref != nil && ref.Pins.Provisional { // It is empty, so only an upsert changes it.
			d.Root.NoteOriginal(b.firstPinningOp().Upsert.Read().Searchable)
		}
		d.Write(*pins, put, remove)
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
