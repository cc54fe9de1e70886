package files

import (
	"cmp"
	"context"

	"searchd/cmd/searchd/internal/format"
	"searchd/cmd/searchd/internal/wire"
	"searchd/core"
	"searchd/host"
	"searchd/internal/limits"
)

// The limits of a Cut, whose answer repeats the text.
const (
	maxCutText    = 4 << 20
	maxCutRecords = 100
)

// Cut reads a file as an upload does, and cuts it with one of plugins. It stores nothing.
func Cut(ctx context.Context, plugins *host.Host, c wire.Cut) (wire.CutResult, error) {
	if err := checkSentName(c.Source); err != nil {
		return wire.CutResult{}, err
	}
	if c.MaxTokens < 0 || c.MaxTokens > limits.Tokens {
		return wire.CutResult{}, wire.Errorf(core.ErrInvalid, "max_tokens: must be a whole number from 1 to %d", limits.Tokens)
	}
	doc, err := TokenBudget(ctx, plugins, c.Embedder, c.MaxTokens)
	if err != nil {
		return wire.CutResult{}, err
	}
	file, done, err := openSent(ctx, c.Source, format.Plugins{Host: plugins}.FormatOf(c.Source), c.Body)
	if err != nil {
		return wire.CutResult{}, err
	}
	defer done()
	result, size := wire.CutResult{MaxTokens: doc.MaxTokens}, 0
	output := 0
	doc.Reserve = func(bytes int) error {
		output += bytes
		if c.Room == nil {
			return nil
		}
		return c.Room(output)
	}
	for source, err := range file.Sources(ctx) {
		if err != nil {
			return wire.CutResult{}, cmp.Or[error](ctx.Err(), wire.Errorf(codeOfUnread(err), "cannot read %s: %v", wire.Quote(c.Source), err))
		}
		size += len(*source.Upsert.Text)
		if size > maxCutText && len(result.Documents) == 0 {
			return wire.CutResult{}, wire.Errorf(wire.ErrTooLarge, "%s has over %d MiB of text; send a part, or use searchd plugin run", wire.Quote(c.Source), maxCutText>>20)
		}
		result.More = size > maxCutText || len(result.Documents) == maxCutRecords
		if result.More {
			break
		}
		doc.Source, doc.MediaType, doc.Text = source.Upsert.Source, source.Upsert.MediaType, *source.Upsert.Text
		before := output
		cut, err := cutOne(ctx, plugins, cmp.Or(c.Chunker, source.Upsert.Chunker, core.AutoChunker), doc)
		if err != nil {
			return wire.CutResult{}, err
		}
		cut.AsRead = wire.AsRead{Title: source.doc.Title, At: source.doc.At, Fields: source.doc.Fields}
		// As JSON, a control character takes six bytes.
		if err := doc.Reserve(max(before+wire.EncodedSize(cut)-output, 0)); err != nil {
			return wire.CutResult{}, err
		}
		result.Documents, result.Reader = append(result.Documents, cut), source.doc.Reader
		for _, note := range source.TakeNotes() {
			result.Notes = append(result.Notes, note.Text)
		}
	}
	return result, nil
}

// TokenBudget returns a Document that has only the most tokens of a chunk, and the way to
// count them. Both are the embedder's, if one is named, unless maxTokens is set.
func TokenBudget(ctx context.Context, plugins core.Plugins, embedderName string, maxTokens int) (core.Document, error) {
	if embedderName == "" || embedderName == core.NoEmbedder {
		return core.Document{MaxTokens: cmp.Or(maxTokens, core.DefaultMaxTokens), CountTokens: core.EstimateTokens}, nil
	}
	embedder, err := plugins.Embedder(embedderName)
	if err != nil {
		return core.Document{}, err
	}
	model, err := embedder.Describe(ctx)
	count := func(text string) (int, error) { return embedder.CountTokens(ctx, "", text) }
	return core.Document{MaxTokens: cmp.Or(maxTokens, model.Window), CountTokens: count}, err
}

func cutOne(ctx context.Context, plugins core.Plugins, name string, doc core.Document) (wire.CutDocument, error) {
	chunker, err := plugins.Chunker(name, doc.MediaType)
	if err != nil {
		return wire.CutDocument{}, err
	}
	out, err := chunker.Chunk(ctx, doc)
	if err != nil {
		return wire.CutDocument{}, err
	}
	if err := out.Check(); err != nil {
		return wire.CutDocument{}, wire.Errorf(core.ErrPluginFailed, "an upsert would refuse the output of %s: %v", wire.Quote(name), err)
	}
	cut := wire.CutDocument{Source: doc.Source, MediaType: doc.MediaType, Title: out.Title, At: out.At, Fields: out.Fields}
	for _, section := range out.Sections {
		tokens := make([]int, len(section.Chunks))
		for i, chunk := range section.Chunks {
			if tokens[i], err = doc.CountTokens(chunk.Text); err != nil {
				return wire.CutDocument{}, err
			}
		}
		cut.Sections = append(cut.Sections, wire.CutSection{Section: section, Tokens: tokens})
	}
	return cut, nil
}
