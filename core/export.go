package core

import (
	"context"
	"encoding/hex"
	"iter"

	"searchd/core/internal/segment"
)

// Source returns a source as the Upsert that reproduces it, here or in another
// scope. It has the sections that were stored, not the text they were cut from,
// and its vectors have unit length.
func (s *Scope) Source(ctx context.Context, id string) (Upsert, error) {
	if err := checkRequiredName("id", id, maxSourceID); err != nil {
		return Upsert{}, err
	}
	var found Upsert
	err := s.read(ctx, func(snap *snapshot) {
		for _, v := range snap.views {
			if ordinal, ok := v.Find(id); ok {
				found = snap.asUpsert(v.Source(ordinal))
				return
			}
		}
	})
	if err == nil && found.Source == "" {
		err = errorf(ErrNotFound, "id: scope %q has no such source: list its sources to see their ids", s.name)
	}
	return found, err
}

// Export yields every source as Source gives it, in no set order, from the state
// that the scope has when the loop begins. It holds one source at a time. An
// error is the last thing yielded, and means that the export is not whole.
func (s *Scope) Export(ctx context.Context) iter.Seq2[Upsert, error] {
	return func(yield func(Upsert, error) bool) {
		snap, err := s.snapshot(ctx)
		if err != nil {
			yield(Upsert{}, err)
		}
		if snap == nil {
			return
		}
		defer snap.release()
		// In the order of storage, each block of text is decoded once.
		var text segment.TextReader
		for _, v := range snap.views {
			for ordinal := range uint32(v.Counts().Sources) {
				if v.Dead().Contains(ordinal) {
					continue
				}
				var u Upsert
				err := s.failure(segment.Guard(func() error {
					u = snap.asUpsert(text.Source(v.Segment, ordinal))
					return ctx.Err()
				}))
				if !yield(u, err) || err != nil {
					return
				}
			}
		}
	}
}

// asUpsert names the scope's space and embedder too, so that a scope which is
// made from the result is searched as this one is.
func (snap *snapshot) asUpsert(source *segment.Source) Upsert {
	u := Upsert{
		Source: source.ID, Revision: source.Revision, Title: source.Title, At: source.At, Fields: source.Fields,
		Space: snap.space.clone(), WordsOnly: snap.space == nil, Embedder: snap.embedder,
		Sections: make([]Section, len(source.Sections)),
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
