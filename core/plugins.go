package core

import "context"

// Names with a fixed meaning in Settings and requests.
const (
	// AutoChunker picks a chunker by the document's media type.
	AutoChunker = "auto"
	// NoEmbedder makes a scope words-only.
	NoEmbedder = "none"
	// DefaultReranker is the one that Settings without a Reranker stand for.
	DefaultReranker = "crossencoder"
)

// Plugins finds chunkers and embedders by name. Both calls are cheap and safe
// for concurrent use: loading waits for first use. An unknown name is an
// ErrInvalid that lists the known ones.
type Plugins interface {
	// Chunker uses mediaType only to resolve AutoChunker.
	Chunker(name, mediaType string) (Chunker, error)
	Embedder(name string) (Embedder, error)
}

// Rerankers finds rerankers by name, as Plugins does the other kinds. An Engine whose Plugins
// lack this method refuses to rerank.
type Rerankers interface {
	Reranker(name string) (Reranker, error)
}

// A Reranker says how well texts answer a query. It is safe for concurrent use. When its
// model cannot be had, it fails with ErrEmbedderUnavailable.
type Reranker interface {
	// Rerank returns one finite score for each text. Higher is better.
	Rerank(ctx context.Context, c Candidates) ([]float32, error)
}

// Candidates is a reranker's input. The texts are all of one scope.
type Candidates struct {
	Scope string
	Query string
	Texts []string
}

// A Chunker cuts documents into sections and chunks. The same document gives
// the same result. It is safe for concurrent use.
type Chunker interface {
	// Identity changes whenever the chunker's code or options do.
	Identity() string
	Chunk(ctx context.Context, doc Document) (Chunked, error)
}

// A Document is a chunker's input.
type Document struct {
	Scope     string
	Source    string
	MediaType string
	// Text is valid UTF-8.
	Text string
	// MaxTokens is the room for one chunk together with the title, context and
	// heading that the chunker gives it, since they are embedded with it.
	MaxTokens int
	// CountTokens counts as the scope's embedder does, or estimates when the
	// scope has none.
	CountTokens func(text string) (int, error)
	// Reserve, unless nil, charges so many more bytes of output to the request's
	// memory. A chunker whose output can be much larger than Text calls it before it
	// keeps each piece, and returns at once if it fails. The engine may then wait
	// for memory, and have the document cut again.
	Reserve func(bytes int) error
}

// Chunked is a chunker's output, which is checked as an Upsert is. The
// request's own title, at and fields win over these.
type Chunked struct {
	Title    string
	At       string
	Fields   Fields
	Sections []Section
}

// An Embedder turns text into vectors of one space. It is safe for concurrent
// use. When its model cannot be had, every call fails with
// ErrEmbedderUnavailable.
type Embedder interface {
	Describe(ctx context.Context) (Model, error)
	// Embed returns one vector for each text, cutting a text that is longer
	// than the window.
	Embed(ctx context.Context, texts Texts) ([]Vector, error)
	// CountTokens leaves out the markers and prefixes that Embed adds.
	CountTokens(ctx context.Context, scope, text string) (int, error)
}

// A Model describes what an Embedder produces.
type Model struct {
	Space Space
	// Window is the most tokens, as CountTokens counts them, that a document
	// may have without being cut.
	Window int
	Recipe
	// Remote says that the model runs elsewhere, and so can change at any time.
	Remote bool
	// Identity must change whenever the embedder is loaded anew, so that its
	// vectors are compared with the scopes' records again.
	Identity string
}

// A Recipe says how an embedder makes its vectors, as far as it knows. Each field
// has at most 256 bytes, and may be empty.
type Recipe struct {
	// Digest is that of the model's weights.
	Digest         string `json:"digest"`
	Pooling        string `json:"pooling"`
	QueryPrefix    string `json:"query_prefix"`
	DocumentPrefix string `json:"document_prefix"`
	// Precision is Int8 or Float32, from an embedder that has both. In a Model it is the one
	// that a new scope takes, and then keeps.
	Precision string `json:"precision,omitzero" schema:"enum=int8|float32" doc:"Of the model's arithmetic, if it has a choice."`
}

// Int8 is the value of Recipe.Precision for arithmetic in 8-bit integers.
const Int8 = "int8"

// Texts is an embedder's input.
type Texts struct {
	// Scope is "" for the fixed texts by which a change of model is noticed.
	Scope string
	// Queries is true for searches and false for chunks.
	Queries bool
	Items   []string
	// Precision is that of the scope's record, where "" stands for Float32.
	Precision string
	// Unprompted says that the record has no prefix for such texts, although the embedder
	// describes one. It should leave out a prompt that only the model's own files ask for.
	Unprompted bool
}
