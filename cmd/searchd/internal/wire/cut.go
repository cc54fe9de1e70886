package wire

import "searchd/core"

// A Cut asks how a chunker cuts a file. The extension of Source says its format.
type Cut struct {
	Source string `query:"source"`
	Body   []byte `body:"raw"`
	// Chunker defaults to core.AutoChunker.
	Chunker string `query:"chunker"`
	// Embedder counts the tokens, which are otherwise estimated.
	Embedder string `query:"embedder"`
	// MaxTokens is the room for a chunk. Zero means the embedder's window, or
	// core.DefaultMaxTokens.
	MaxTokens int `query:"max_tokens"`
}

// CutResult answers a Cut.
type CutResult struct {
	MaxTokens int           `json:"max_tokens"`
	Documents []CutDocument `json:"documents"`
	More      bool          `json:"more" doc:"The file has further records."`
}

// A CutDocument is a chunker's output for a whole file, or for one record.
type CutDocument struct {
	Source    string       `json:"source"`
	MediaType string       `json:"media_type"`
	Title     string       `json:"title"`
	At        string       `json:"at,omitzero"`
	Fields    core.Fields  `json:"fields,omitzero"`
	Sections  []CutSection `json:"sections"`
}

// A CutSection has the tokens of each of its chunks, in their order.
type CutSection struct {
	core.Section
	Tokens []int `json:"tokens" doc:"The size of each chunk."`
}
