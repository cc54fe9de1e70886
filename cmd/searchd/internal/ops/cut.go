package ops

import (
	"bytes"
	"cmp"
	"context"

	"searchd/cmd/searchd/internal/format"
	"searchd/cmd/searchd/internal/wire"
	"searchd/core"
	"searchd/internal/limits"
)

// The limits of a Cut, whose answer repeats the text.
const (
	maxCutText    = 4 << 20
	maxCutRecords = 100
)

// CutFile reads a file as PutFile does and cuts it with one of plugins.
func CutFile(ctx context.Context, plugins core.Plugins, c wire.Cut) (wire.CutResult, error) {
	switch {
	case c.Source == "":
		return wire.CutResult{}, wire.Errorf(core.ErrInvalid, "source: is required; give the file's name, whose extension says its format")
	case c.MaxTokens < 0 || c.MaxTokens > limits.Tokens:
		return wire.CutResult{}, wire.Errorf(core.ErrInvalid, "max_tokens: must be a whole number from 1 to %d", limits.Tokens)
	}
	doc, err := Room(ctx, plugins, c.Embedder, c.MaxTokens)
	if err != nil {
		return wire.CutResult{}, err
	}
	done, err := awaitUnpacking(ctx, c.Source, c.Body)
	if err != nil {
		return wire.CutResult{}, err
	}
	defer done()
	result, size := wire.CutResult{MaxTokens: doc.MaxTokens}, 0
	for read, err := range format.Of(c.Source).Read(bytes.NewReader(c.Body)) {
		if err != nil {
			return wire.CutResult{}, wire.Errorf(core.ErrInvalid, "cannot read %s: %v", wire.Quote(c.Source), err)
		}
		if size += len(read.Text); size > maxCutText && len(result.Documents) == 0 {
			return wire.CutResult{}, wire.Errorf(wire.ErrTooLarge, "%s has over %d MiB of text; send a part, or use searchd plugin run", wire.Quote(c.Source), maxCutText>>20)
		}
		if result.More = size > maxCutText || len(result.Documents) == maxCutRecords; result.More {
			break
		}
		doc.Source, doc.MediaType, doc.Text = read.Upsert(c.Source).Source, read.MediaType, read.Text
		cut, err := cutOne(ctx, plugins, cmp.Or(c.Chunker, core.AutoChunker), doc)
		if err != nil {
			return wire.CutResult{}, err
		}
		result.Documents = append(result.Documents, cut)
	}
	return result, nil
}

// Room returns a Document that has only its room, and the way to count it.
func Room(ctx context.Context, plugins core.Plugins, embedderName string, maxTokens int) (core.Document, error) {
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
