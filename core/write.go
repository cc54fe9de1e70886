package core

import (
	"context"

	"searchd/core/internal/catalog"
	"searchd/core/internal/segment"
	"searchd/core/internal/write"
)

// Upsert replaces one whole source, and makes the scope if need be.
func (s *Scope) Upsert(ctx context.Context, u Upsert) (UpsertResult, error) {
	op, err := u.toOp(write.Alone)
	if err != nil {
		return UpsertResult{}, err
	}
	result, err := s.write(ctx, write.Request{Ops: []write.Op{op}})
	if err != nil {
		return UpsertResult{}, err
	}
	return *result.Results[0].Upsert, nil
}

// Delete removes one source, or in one commit all that pass a filter. That there
// is none is no error.
func (s *Scope) Delete(ctx context.Context, d Delete) (DeleteResult, error) {
	op, err := d.toOp(write.Alone, new(filterParser))
	if err != nil {
		return DeleteResult{}, err
	}
	result, err := s.write(ctx, write.Request{Ops: []write.Op{op}, Everywhere: d.Everywhere})
	if err != nil {
		return DeleteResult{}, err
	}
	return *result.Results[0].Delete, nil
}

// Batch applies its operations in order, in one commit or not at all. Of several
// writes to one source, each gets its result and only the last is stored.
func (s *Scope) Batch(ctx context.Context, b Batch) (_ BatchResult, err error) {
	if err := b.check(); err != nil {
		return BatchResult{}, err
	}
	request := write.Request{Ops: make([]write.Op, len(b.Ops)), Stream: b.Stream, Sequence: b.Sequence}
	if b.Mark != nil {
		request.Mark = &write.MarkMove{From: catalog.Mark(b.Mark.From), To: catalog.Mark(b.Mark.To)}
	}
	var filters filterParser // All of a batch's filters count against one limit.
	for i, o := range b.Ops {
		switch {
		case o.Upsert != nil:
			request.Ops[i], err = o.Upsert.toOp(i)
		case o.Patch != nil:
			request.Ops[i], err = o.Patch.toOp(i, &filters)
		default:
			request.Ops[i], err = o.Delete.toOp(i, &filters)
		}
		if err != nil {
			return BatchResult{}, within(request.Ops[i].Path(), err)
		}
	}
	return s.write(ctx, request)
}

func (s *Scope) write(ctx context.Context, request write.Request) (BatchResult, error) {
	if err := s.checkRef(); err != nil {
		return BatchResult{}, err
	}
	request.FindChunker = s.findChunker
	done, err := write.Write(ctx, s.handle(), request)
	if err != nil {
		return BatchResult{}, s.failure(err)
	}
	results, upserts := make([]OpResult, len(request.Ops)), make([]UpsertResult, len(request.Ops))
	for i := range results {
		o := &request.Ops[i]
		switch effect := o.Effect; {
		case o.Upsert != nil:
			upserts[i] = UpsertResult{Source: o.Source, Revision: effect.Revision, Written: effect.Changed, Chunks: effect.Count, Version: done.Version, Empty: effect.Empty, Differs: effect.Differs}
			results[i].Upsert = &upserts[i]
		case o.Patch != nil:
			results[i].Patch = &PatchResult{Patched: effect.Changed, Count: effect.Count, Version: done.Version}
		case o.Where != nil:
			results[i].Delete = &DeleteResult{Deleted: effect.Changed, Count: new(effect.Count)}
		default:
			results[i].Delete = &DeleteResult{Source: o.Source, Deleted: effect.Changed}
		}
	}
	return BatchResult{Outcome: Outcome(done.Outcome), Version: done.Version, Results: results}, nil
}

// toOp checks an upsert, and returns it as the write path takes it.
func (u *Upsert) toOp(index int) (op write.Op, err error) {
	op = write.Op{Index: index, Source: u.Source, Replaces: u.Replaces, Upsert: (*upsertReader)(u)}
	if err := u.check(); err != nil {
		return op, err
	}
	fields, err := flatFields(u.Fields)
	if err != nil {
		return op, err
	}
	op.Fields, err = cleanFields("fields", fields)
	return op, err
}

// toOp checks a delete, and returns it as the write path takes it.
func (d *Delete) toOp(index int, filters *filterParser) (op write.Op, err error) {
	op = write.Op{Index: index, Source: d.Source, Replaces: d.Replaces}
	if err := d.check(); err != nil {
		return op, err
	}
	op.Where, err = filters.parse(d.Filter)
	return op, err
}

// An upsertReader is an Upsert as the write path reads it.
type upsertReader Upsert

func (u *upsertReader) Read() write.Upsert {
	read := write.Upsert{
		Title: u.Title, At: u.At, Revision: u.Revision, Sections: (*sectionList)(&u.Sections), CutBy: (*write.CutBy)(u.CutBy),
		Text: u.Text, MediaType: u.MediaType, Chunker: u.Chunker, DefaultTitle: u.DefaultTitle,
		Space: (*catalog.Space)(u.Space), WordsOnly: u.WordsOnly, Embedder: u.Embedder, Later: u.Embed == EmbedLater, Searchable: u.Searchable,
	}
	if u.Origin != nil {
		read.Language = u.Origin.Language
		if record := u.Origin.Record; record != nil && u.Space != nil && u.Embedder != "" {
			read.Recipe, read.Probes = (*catalog.Recipe)(&record.Recipe), record.Probes
		}
	}
	return read
}

// A sectionList is the write.Sections of a request or of a chunker's output.
type sectionList []Section

func (l *sectionList) Len() int { return len(*l) }

func (l *sectionList) Section(i int) segment.Section {
	s := &(*l)[i]
	return segment.Section{ID: s.ID, Heading: s.Heading, At: s.At, Context: s.Context, Location: storedLocation(s.Location)}
}

func (l *sectionList) ChunkCount(i int) int { return len((*l)[i].Chunks) }

func (l *sectionList) Chunk(i, j int) (text, hash string, vector []float32) {
	c := &(*l)[i].Chunks[j]
	return c.Text, c.Hash, c.Vector
}
