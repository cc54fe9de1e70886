package core

import (
	"context"
	"encoding/hex"
	"slices"

	"searchd/core/internal/catalog"
	"searchd/core/internal/embedding"
	"searchd/core/internal/filter"
	"searchd/core/internal/prepare"
	"searchd/core/internal/segment"
	"searchd/core/internal/writer"
)

// A plan is what a batch does to one state of its scope.
type plan struct {
	// effective says for each op whether it writes or deletes.
	effective []bool
	put       []*op
	remove    []string
	// swept holds the sources that only filters remove, and counts says for each
	// op how many sources its filter does. Both are nil without a filter.
	swept  map[string]bool
	counts []int
}

// sources tells what one state of a scope has stored, with "" for nothing.
type sources interface {
	Revision(source string) string
	Chunker(source string) string
	Covered(where *filter.Condition) []string
}

// A sourceState is a source as the ops so far have left it.
type sourceState struct {
	existed  bool
	revision string
	// last is the last op that changed it.
	last *op
}

// decide plays the ops in order over the sources' revisions, where "" is no
// source, and marks the upserts that need preparing. Pins are nil for an ended
// scope.
func (b *batch) decide(pins *catalog.Pins, stored sources) (plan, error) {
	p := plan{effective: make([]bool, len(b.ops))}
	if b.filtered {
		p.swept, p.counts = map[string]bool{}, make([]int, len(b.ops))
	}
	states := make([]sourceState, len(b.ops)) // by each source's first op
	for i, o := range b.ops {
		if o.first == i && o.where == nil {
			revision := stored.Revision(o.source)
			if pins != nil && pins.Key == b.key.ID() { // Else the batch only asks whether the source exists.
				revision = openRevision(b.key, revision)
			}
			states[i] = sourceState{existed: revision != "", revision: revision}
		}
	}
	for i, o := range b.ops {
		if err := b.checkPins(o, pins); err != nil {
			return plan{}, err
		}
		if o.where != nil {
			p.counts[i] = b.sweep(o, stored, states, &p)
			continue
		}
		s := &states[o.first]
		replay := o.upsert != nil && o.revision == s.revision
		// A caller's own revision does not cover the chunker, as a derived one does.
		recut := false
		if replay && o.chunker != nil && o.upsert.Revision != "" {
			var was string
			if s.last != nil {
				was = s.last.cutBy
			} else {
				was = stored.Chunker(o.source)
			}
			recut = was != "" && parseCutBy(was).Chunker != o.chunker.Identity()
		}
		if !replay && o.replaces != nil && *o.replaces != s.revision {
			return plan{}, o.locate(conflict(s.revision))
		}
		if p.effective[i] = o.revision != s.revision || recut; p.effective[i] {
			s.revision, s.last = o.revision, o
		}
	}
	for i, o := range b.ops {
		o.written = o.written || p.effective[i] && o.upsert != nil
		switch s := states[o.first]; {
		case s.last == o && o.upsert != nil:
			o.stored, p.put = true, append(p.put, o)
		case o.first == i && s.existed && s.revision == "":
			p.remove = append(p.remove, o.source)
		}
	}
	return p, nil
}

func (b *batch) checkPins(o *op, pins *catalog.Pins) error {
	u := o.upsert
	if u == nil {
		return nil
	}
	if pins == nil {
		return errorf(ErrEnded, "scope %q was ended, and takes no more writes: use another scope", b.scope.name)
	}
	const fix = "keep to the scope's, use another scope, or drop this one"
	pinned := (*Space)(pins.Space)
	switch {
	case (u.Space != nil || u.wordsOnly()) && !pinned.Equal(u.Space):
		return o.locate(spaceChanged(*pins, "space: the request has %s, but the scope has %s: %s", describeSpace(u.Space), describeSpace(pinned), fix))
	case u.foreignTo(pins):
		return o.locate(spaceChanged(*pins, "origin.record: embedder %q made other vectors there than it did for this scope: %s", u.Embedder, fix))
	case u.Embedder == "" || u.Embedder == NoEmbedder || u.Embedder == pins.Embedder:
		return nil
	case pins.Embedder == "":
		return o.locate(spaceChanged(*pins, "embedder: the request names %q, but the scope has none: %s", u.Embedder, fix))
	}
	return o.locate(spaceChanged(*pins, "embedder: the request names %q, but the scope has %q: %s", u.Embedder, pins.Embedder, fix))
}

func conflict(current string) error {
	if current == "" {
		return errorf(ErrConflict, `replaces: the source does not exist: give "" or leave replaces out`)
	}
	e := errorf(ErrConflict, "replaces: the source is at revision %q: start again from that one", current)
	e.Revision = &current
	return e
}

// pinsAt returns the pins that the batch meets at a root, and the generation
// that has them.
func (b *batch) pinsAt(root *catalog.Root) (*catalog.Pins, uint64) {
	switch root.State {
	case catalog.Ended:
		return nil, 0
	case catalog.Live:
		ref := root.Ref(b.scope.refName())
		return &ref.Pins, ref.Generation
	}
	return &b.basis.pins, 0
}

// fits reports whether work done for the basis is good under these pins. That
// for a new scope also fits one that another request has just made alike.
func (basis basis) fits(pins *catalog.Pins, generation uint64) bool {
	if basis.generation != 0 {
		return basis.generation == generation
	}
	own := basis.pins
	return own.Language != "" && own.Language == pins.Language && own.Analysis == pins.Analysis && own.Key == pins.Key &&
		embedding.SameVectors(&own, pins)
}

// apply runs on the scope's writer, and has the last word on the batch.
func (b *batch) apply(ctx context.Context, d *writer.Draft) error {
	if b.scope.shuns(d.Root) {
		return b.scope.feedsAlone()
	}
	d = d.At(b.scope.ref)
	if err := b.admit(d.Ref()); err != nil {
		return err
	}
	if ref := d.Root.ReindexBranch(); ref != nil && ref == d.Ref() {
		return errorf(ErrReadOnly, "ref: %q belongs to a reindex, which copies main: write to main", ref.Name)
	}
	if err := b.checkKey(d.Ref()); err != nil {
		return err
	}
	if receipt, err := b.receipt(d.Ref()); err != nil {
		return err
	} else if receipt != nil {
		return b.reconcile(ctx, d, receipt)
	}

	pins, generation := b.pinsAt(d.Root)
	if err := b.checkMark(d.Ref(), pins); err != nil {
		return err
	}
	if pins != nil && b.founder() != nil && (!b.basis.fits(pins, generation) || b.wantCuts()) {
		return errUnprepared
	}
	p, err := b.decide(pins, d)
	if err != nil {
		return err
	}
	if slices.ContainsFunc(b.ops, func(o *op) bool { return o.written && o.cut == nil || o.stored && o.analysed == nil }) {
		return errUnprepared
	}
	if err := b.checkQuotas(d, p); err != nil {
		return err
	}
	if err := b.borrow(d, p.put); err != nil {
		return err
	}

	outcomes := b.outcomes(p)
	if len(p.put)+len(p.remove) == 0 {
		version := d.Root.Version
		if ref := d.Ref(); ref != nil {
			version = ref.Version
		}
		outcome := NoChange
		if b.moveMark(d, pins) {
			outcome = Committed
		}
		b.answer(outcome, version, outcomes)
		return nil
	}
	put := make([]*segment.Analysed, len(p.put))
	for i, o := range p.put {
		put[i] = o.analysed
	}
	d.Write(*pins, put, p.remove)
	b.moveMark(d, pins)
	b.record(d, outcomes)
	b.answer(Committed, d.Root.Version, outcomes)
	return nil
}

// borrow fills the gaps that no embedder has, from the request and the live
// chunks.
func (b *batch) borrow(d *writer.Draft, put []*op) error {
	var gaps []prepare.Gap
	for _, o := range put {
		gaps = append(gaps, o.gaps...)
	}
	if len(gaps) == 0 {
		return nil
	}
	missing := b.fill(gaps, d.Vectors())
	if len(missing) == 0 {
		return nil
	}
	hashes := make([]string, len(missing))
	for i, g := range missing {
		hashes[i] = hex.EncodeToString(g.Hash[:])
	}
	slices.Sort(hashes)
	hashes = slices.Compact(hashes)
	e := errorf(ErrMissingVectors, "the scope has no embedder, and no vector for %d of the chunks' hashes: send the request again with those vectors", len(hashes))
	e.Hashes = hashes
	return e
}

// outcomes has for each op 0 if it had no effect, and else 1 plus its chunks.
// For a filter it has the number of sources removed.
func (b *batch) outcomes(p plan) []uint64 {
	outcomes := make([]uint64, len(b.ops))
	for i, o := range b.ops {
		if o.where != nil {
			outcomes[i] = uint64(p.counts[i])
		} else if p.effective[i] {
			outcomes[i] = 1 + uint64(o.chunks)
		}
	}
	return outcomes
}

func (b *batch) answer(outcome Outcome, version uint64, outcomes []uint64) {
	b.result = BatchResult{Outcome: outcome, Version: version, Results: make([]OpResult, len(b.ops))}
	for i, o := range b.ops {
		effective := outcomes[i] > 0
		if o.upsert == nil {
			b.result.Results[i].Delete = &DeleteResult{Source: o.source, Deleted: effective}
			if o.where != nil {
				b.result.Results[i].Delete.Count = new(int(outcomes[i]))
			}
			continue
		}
		chunks := int(max(outcomes[i], 1) - 1)
		b.result.Results[i].Upsert = &UpsertResult{Source: o.source, Revision: o.revision, Written: effective, Chunks: chunks, Version: version}
	}
}

func (b *batch) firstUpsert() *op {
	for _, o := range b.ops {
		if o.upsert != nil {
			return o
		}
	}
	return nil
}
