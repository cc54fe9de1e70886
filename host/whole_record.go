package host

import (
	"context"
	"strings"
	"unicode/utf8"

	"searchd/core"
)

// A file of records is millions of short texts, of which the built-in plain chunker makes one chunk each.
// Calling it would take a quarter of their indexing, so the host gives its answer where that is sure.

// shortRecord is the size up to which that chunker looks for no heading.
const shortRecord = 2 << 10

// plainChunker is the built-in chunker of that name.
type plainChunker struct{ chunker }

func (ch plainChunker) Chunk(ctx context.Context, doc core.Document) (core.Chunked, error) {
	if !isOneChunk(&doc) {
		return ch.chunker.Chunk(ctx, doc)
	}
	if doc.Reserve != nil {
		if err := doc.Reserve(len(doc.Text) + 2*recordSize); err != nil {
			return core.Chunked{}, err
		}
	}
	section := core.Section{ID: "1", Location: defaultLocation(0, uint32(len(doc.Text))), Chunks: []core.Chunk{{Text: doc.Text}}}
	return core.Chunked{Sections: []core.Section{section}}, nil
}

// isOneChunk reports whether a text is short and fits, with nothing to trim or to drop.
func isOneChunk(doc *core.Document) bool {
	const bytesPerToken = 4 // The chunker cuts a text that is longer than this allows, without counting it.
	text := doc.Text
	if doc.MediaType != "text/plain" || text == "" || len(text) > min(shortRecord, bytesPerToken*doc.MaxTokens) ||
		text[0] <= ' ' || text[len(text)-1] <= ' ' || strings.HasPrefix(text, "\ufeff") || strings.Contains(text, "\r") || !utf8.ValidString(text) {
		return false
	}
	if len(text) <= doc.MaxTokens {
		return true
	}
	tokens, err := doc.CountTokens(text)
	return err == nil && tokens <= doc.MaxTokens
}
