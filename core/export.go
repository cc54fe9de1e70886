package core

import (
	"cmp"
	"context"
	"encoding/hex"
	"iter"

	"searchd/core/internal/analysis"
	"searchd/core/internal/catalog"
	"searchd/core/internal/handle"
	"searchd/core/internal/segment"
	"searchd/core/internal/write"
	"searchd/internal/budget"
	"searchd/internal/limits"
)

// Source returns a source as the Upsert that reproduces it, here or in another
// scope. It has the sections that were stored, not the text they were cut from,
// and its vectors have unit length.
func (s *Scope) Source(ctx context.Context, id string) (Upsert, error) {
	return s.SourcePart(ctx, SourceQuery{ID: id})
}

// A SourceQuery asks for a source, or for less of it.
type SourceQuery struct {
	ID string `query:"id"`
	// Section, unless it is "", is the only one to give.
	Section string `query:"section"`
	// Vectors is true if it is nil. Chunks keep their hashes anyway.
	Vectors *bool `query:"vectors"`
}

// SourcePart is Source, and reads only what is asked for. Writing one section back under a new
// revision would remove the others.
func (s *Scope) SourcePart(ctx context.Context, q SourceQuery) (Upsert, error) {
	if err := cmp.Or(checkRequiredName("id", q.ID, limits.SourceID), checkName("section", q.Section, limits.SectionID)); err != nil {
		return Upsert{}, err
	}
	var found Upsert
	var lacksSection bool
	err := s.read(ctx, func(snap *handle.Snapshot) error {
		if err := s.handle().CheckHasText(snap.Pins, "give back"); err != nil {
			return err
		}
		at := snap.Locate(q.ID)
		if at.View == nil {
			return nil
		}
		part := segment.Part{Vectors: or(q.Vectors, true)}
		if part.From, part.To = at.View.SourceSections(at.Ordinal); q.Section != "" {
			section, ok := at.View.FindSection(at.Ordinal, q.Section)
			if lacksSection = !ok; lacksSection {
				return nil
			}
			part.From, part.To = int(section), int(section)+1
		}
		if err := budget.Await(ctx, copiesOfSource*int64(at.View.PartSize(at.Ordinal, part))); err != nil {
			return err
		}
		found = asUpsert(snap, new(segment.TextReader).SourcePart(at.View.Segment, at.Ordinal, part))
		return nil
	})
	switch {
	case err != nil || found.Source != "":
		return found, err
	case lacksSection:
		return found, errorf(ErrNotFound, "section: the source has none with this id: leave it out to see them all")
	}
	return found, errorf(ErrNotFound, "id: scope %q has no such source: list its sources to see their ids", s.name)
}

// copiesOfSource is how often a source is in memory until it has been sent: as it is read, and as
// JSON in a buffer that grows.
const copiesOfSource = 4

// Export yields every source as Source gives it, or as its Text if that has yet to be cut to fit the
// model. Each has its Origin, and they come in no set order,
// from the state that the scope has when the loop begins. It holds one source at a time. An
// error is the last thing yielded, and means that the export is not whole.
func (s *Scope) Export(ctx context.Context) iter.Seq2[Upsert, error] {
	return func(yield func(Upsert, error) bool) {
		var snap *handle.Snapshot
		err := s.withRefetch(ctx, func() (err error) {
			snap, err = s.snapshot(ctx)
			return err
		})
		if err != nil {
			yield(Upsert{}, err)
		}
		if snap == nil {
			return
		}
		defer snap.Release()
		if err := s.handle().CheckHasText(snap.Pins, "export"); err != nil {
			yield(Upsert{}, s.failure(err))
			return
		}
		for i, view := range snap.Views {
			if !view.IsPatches() && !s.exportView(ctx, snap, i, yield) {
				return
			}
		}
	}
}

// exportView yields the live sources of one view, and reports whether to go on.
func (s *Scope) exportView(ctx context.Context, snap *handle.Snapshot, i int, yield func(Upsert, error) bool) bool {
	view, id := snap.Views[i], snap.Ref().Uses[i].Segment
	from := view.Segment
	from.Retain()
	defer func() { from.Release() }()
	// In the order of storage, each block of text is decoded once.
	var text segment.TextReader
	for ordinal := range uint32(view.Counts().Sources) {
		if view.Dead().Contains(ordinal) {
			continue
		}
		var u Upsert
		again, held := false, int64(0)
		err := s.withRefetch(ctx, func() (err error) {
			if again { // A new copy of the segment has the same ordinals.
				text.Reset()
				if from, err = s.newestCopy(ctx, id, from); err != nil {
					return err
				}
			}
			again = true
			return s.failure(segment.Guard(func() error {
				memory := copiesOfSource * int64(from.SourceSize(ordinal))
				if err := budget.Await(ctx, memory-held); err != nil {
					return err
				}
				held = memory
				u = asExported(snap, text.Source(from, ordinal))
				u.Searchable = snap.Pins.Searchable.Weights()
				u.Origin = &Origin{Language: snap.Pins.Language, Record: recordOf(snap.Pins), Sources: int(snap.Live().Sources)}
				return ctx.Err()
			}))
		})
		if !yield(u, err) || err != nil {
			return false
		}
		budget.Refund(ctx, held)
	}
	return true
}

// newestCopy trades a retained segment for the copy that the scope now has.
func (s *Scope) newestCopy(ctx context.Context, id catalog.ID, held *segment.Segment) (*segment.Segment, error) {
	snap, err := s.snapshot(ctx)
	if err != nil {
		return held, err
	}
	if snap != nil {
		defer snap.Release()
		if v := snap.View(id); v != nil {
			v.Retain()
			held.Release()
			return v.PatchedLike(held), nil
		}
	}
	return held, errorf(ErrStorage, "scope %q changed during the export, and a local copy of its earlier state was damaged or lacked blocks: export it again, or export a backup", s.name)
}

// asExported is asUpsert, but gives the text of a source that has yet to be cut to fit its model.
func asExported(snap *handle.Snapshot, source *segment.Source) Upsert {
	u := asUpsert(snap, source)
	if source.Original != nil {
		o := segment.UnpackOriginal(source.Original)
		u.Text, u.Title, u.DefaultTitle, u.Chunker = &o.Text, o.Title, o.DefaultTitle, o.Chunker
		if u.CutBy != nil {
			u.MediaType = u.CutBy.MediaType
		}
		u.Sections, u.CutBy = nil, nil
	}
	return u
}

// asUpsert names the scope's space and embedder too, so that a scope which is
// made from the result is searched as this one is.
func asUpsert(snap *handle.Snapshot, source *segment.Source) Upsert {
	u := Upsert{
		Source: source.ID, Revision: source.Revision, Title: source.Title, At: source.At, Fields: source.Fields,
		Space: spaceOf(snap.Pins), WordsOnly: snap.Pins.Space == nil && !snap.Pins.AwaitsModel(), Embedder: snap.Pins.Embedder,
		Sections: make([]Section, len(source.Sections)), CutBy: (*CutBy)(write.ParseCutBy(source.Chunker)),
	}
	if snap.Pins.AwaitsModel() || source.CountOwed() > 0 {
		u.Embed = EmbedLater
	}
	for i, s := range source.Sections {
		chunks := make([]Chunk, len(s.Chunks))
		for j, c := range s.Chunks {
			chunks[j].Text = c.Text
			if !u.WordsOnly {
				chunks[j].Vector = c.Vector
			}
			if !u.WordsOnly && source.Original == nil || c.Hash != (segment.Hash{}) {
				chunks[j].Hash = hex.EncodeToString(c.Hash[:])
			}
		}
		u.Sections[i] = Section{ID: s.ID, Heading: s.Heading, Context: s.Context, At: s.At, Location: s.Location, Chunks: chunks}
	}
	return u
}

// maxProbes is far above the size of any fingerprint.
const maxProbes = 4096

// An Origin describes the scope that a source was exported from. A scope that the
// Upsert makes pins the same language and record, without running the embedder.
type Origin struct {
	Language string `json:"language" check:"required,nonempty"`
	// Record counts only while the Upsert names an embedder, whose name it takes.
	Record *EmbedderRecord `json:"record,omitzero"`
	// Sources is how many the export has, by which a reader knows that it has them
	// all. A write ignores it.
	Sources int `json:"sources,omitzero" check:"min=1,max=Int32"`
}

func (o *Origin) check() error {
	if o == nil {
		return nil
	}
	if _, err := analysis.New(o.Language); err != nil || o.Language == "" {
		return invalid("origin.language", "%.64q is not supported: name another, or leave origin out", o.Language)
	}
	if o.Record == nil {
		return nil
	}
	var size error
	if n := len(o.Record.Probes); n == 0 || n > maxProbes {
		size = invalid("probes", "has %d bytes, and must have 1 to %d: keep it as it was exported", n, maxProbes)
	}
	return within("origin.record.", cmp.Or(size, o.Record.check()))
}
