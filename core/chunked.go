package core

import (
	"cmp"

	"searchd/core/internal/prepare"
)

// DefaultMaxTokens is a Document's MaxTokens in a scope with no embedder.
const DefaultMaxTokens = prepare.DefaultWindow

// EstimateTokens is a Document's CountTokens in a scope with no embedder.
func EstimateTokens(text string) (int, error) { return prepare.EstimateTokens(text), nil }

// Check says why an Upsert would refuse a chunker's output, or returns nil.
func (c Chunked) Check() error {
	_, err := cleanFields("fields", c.Fields)
	return cmp.Or(err, checkHead(c.Title, c.At), checkSections(c.Sections, nil))
}
