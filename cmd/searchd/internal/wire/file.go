package wire

import "searchd/core"

// A File is sent as it lies on disk. The extension of Source says its format.
type File struct {
	Source string `query:"source"`
	Body   []byte `body:"raw"`
	// These name the columns of a record. Left empty, each is found by its usual names.
	IDColumn    string `query:"id_column"`
	TitleColumn string `query:"title_column"`
	TextColumn  string `query:"text_column"`
	// Embed is that of the file's upserts.
	Embed string `query:"embed"`
	// Fields, as JSON, and Chunker are those of its upserts too.
	Fields  string `query:"fields"`
	Chunker string `query:"chunker"`
	// Encoding is that of a text that declares none.
	Encoding string `query:"encoding"`
	// Room, if set, is told how much text has been read so far, and may refuse it.
	Room func(text int) error
	// OnHangUp, if set, calls hungUp if the client goes away before stop is called.
	OnHangUp func(hungUp func()) (stop func())
}

// FileResult answers a File. For a file of records it sums theirs: Written says
// that any was written or deleted, and Revision covers them all.
type FileResult struct {
	core.UpsertResult
	// Records is how many the file holds, and Deleted how many sources it has lost.
	Records int `json:"records,omitzero"`
	Deleted int `json:"deleted,omitzero"`
	// Notes say how the file was read.
	Notes []string `json:"notes,omitzero"`
}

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
	// Room, if set, is told how many bytes the chunker has made so far, and may refuse them.
	Room func(output int) error
}

// CutResult answers a Cut.
type CutResult struct {
	MaxTokens int           `json:"max_tokens"`
	Documents []CutDocument `json:"documents"`
	More      bool          `json:"more" doc:"The file has further records."`
	Reader    string        `json:"reader,omitzero" doc:"The reader that took the file, if any did."`
	Notes     []string      `json:"notes,omitzero" doc:"How the file was read."`
}

// A CutDocument is a chunker's output for a whole file, or for one record.
type CutDocument struct {
	Source    string       `json:"source"`
	MediaType string       `json:"media_type"`
	Title     string       `json:"title"`
	At        string       `json:"at,omitzero"`
	Fields    core.Fields  `json:"fields,omitzero"`
	Sections  []CutSection `json:"sections"`
	AsRead    AsRead       `json:"as_read,omitzero" doc:"What reading the file gave the document, before the chunker."`
}

// AsRead is what a reader or a record says of a document, besides its text.
type AsRead struct {
	Title  string      `json:"title,omitzero"`
	At     string      `json:"at,omitzero"`
	Fields core.Fields `json:"fields,omitempty"`
}

// A CutSection has the tokens of each of its chunks, in their order.
type CutSection struct {
	core.Section
	Tokens []int `json:"tokens" doc:"The size of each chunk."`
}
