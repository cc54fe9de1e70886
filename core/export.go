package core

import (
	"cmp"
	"context"
	"encoding/hex"
	"iter"

	"searchd/core/internal/segment"
	"searchd/core/internal/write"
	"searchd/internal/limits"
)

// Source returns a source as the Upsert that reproduces it, here or in another
// scope. It has the sections that were stored, not the text they were cut from,
// and its vectors have unit length.
func (s *Scope) Source(ctx context.Context, id string) (Upsert, error) {
	if err := checkRequiredName("id", id, limits.SourceID); err != nil {
		return Upsert{}, err
	}
	var found Upsert
	var refusal error
	err := s.read(ctx, func(snap *snapshot) {
		if refusal = publicError(s.handle().CheckHasText(&snap.held.Ref().Pins, "give back")); refusal != nil {
			return
		}
		for _, v := range snap.views {
			if ordinal, ok := v.Find(id); ok {
				found = snap.asUpsert(v.Source(ordinal))
				return
			}
		}
	})
	if err = cmp.Or(err, refusal); err == nil && found.Source == "" {
		err = errorf(ErrNotFound, "id: scope %q has no such source: list its sources to see their ids", s.name)
	}
	return found, err
}

// Export yields every source as Source gives it, with its Origin, in no set order,
// from the state that the scope has when the loop begins. It holds one source at a time. An
// error is the last thing yielded, and means that the export is not whole.
func (s *Scope) Export(ctx context.Context) iter.Seq2[Upsert, error] {
	return func(yield func(Upsert, error) bool) {
		snap, err := mending(ctx, s, func() (*snapshot, error) { return s.snapshot(ctx) })
		if err != nil {
			yield(Upsert{}, err)
		}
		if snap == nil {
			return
		}
		defer snap.release()
		if err := s.handle().CheckHasText(&snap.held.Ref().Pins, "export"); err != nil {
			yield(Upsert{}, s.failure(err))
			return
		}
		for i := range snap.views {
			if !s.exportView(ctx, snap, i, yield) {
				return
			}
		}
	}
}

// exportView yields the live sources of one view, and reports whether to go on.
func (s *Scope) exportView(ctx context.Context, snap *snapshot, i int, yield func(Upsert, error) bool) bool {
	view, id := snap.views[i], snap.held.Ref().Uses[i].Segment
	from := view.Segment
	from.Retain()
	defer func() { from.Release() }()
	// In the order of storage, each block of text is decoded once.
	var text segment.TextReader
	for ordinal := range uint32(view.Counts().Sources) {
		if view.Dead().Contains(ordinal) {
			continue
		}
		again := false
		u, err := mending(ctx, s, func() (u Upsert, err error) {
			if again { // A new copy of the segment has the same ordinals.
				text.Reset()
				err = s.read(ctx, func(mended *snapshot) {
					if v := mended.held.View(id); v != nil {
						v.Retain()
						from.Release()
						from = v.Segment
					}
				})
			}
			if again = true; err == nil {
				err = segment.Guard(func() error {
					u = snap.asUpsert(text.Source(from, ordinal))
					u.Origin = snap.origin()
					return ctx.Err()
				})
			}
			return u, s.failure(err)
		})
		if !yield(u, err) || err != nil {
			return false
		}
	}
	return true
}

// asUpsert names the scope's space and embedder too, so that a scope which is
// made from the result is searched as this one is.
func (snap *snapshot) asUpsert(source *segment.Source) Upsert {
	u := Upsert{
		Source: source.ID, Revision: source.Revision, Title: source.Title, At: source.At, Fields: source.Fields,
		Space: snap.space.clone(), WordsOnly: snap.space == nil, Embedder: snap.embedder,
		Sections: make([]Section, len(source.Sections)), CutBy: (*CutBy)(write.ParseCutBy(source.Chunker)),
	}
	for i, s := range source.Sections {
		chunks := make([]Chunk, len(s.Chunks))
		for j, c := range s.Chunks {
			chunks[j].Text = c.Text
			if !u.WordsOnly {
				chunks[j].Vector = c.Vector
			}
			if !u.WordsOnly || c.Hash != (segment.Hash{}) {
				chunks[j].Hash = hex.EncodeToString(c.Hash[:])
			}
		}
		u.Sections[i] = Section{ID: s.ID, Heading: s.Heading, Context: s.Context, At: s.At, Location: s.Location, Chunks: chunks}
	}
	return u
}
