package write

import (
	"context"
	"fmt"

	"searchd/core/internal/catalog"
	"searchd/core/internal/embedding"
	"searchd/core/internal/fault"
	"searchd/core/internal/filter"
	"searchd/core/internal/segment"
)

// A Request is a core.Batch. A lone upsert, patch or delete is a batch of one.
type Request struct {
	Ops []Op
	// Stream and Sequence are set together, or not at all.
	Stream   string
	Sequence *uint64
	Mark     *MarkMove
	// Everywhere says that the one op is a delete, from every ref.
	Everywhere  bool
	FindChunker FindChunker
}

// FindChunker returns the chunker of a name, where "" is the scope's own.
type FindChunker func(ctx context.Context, name, mediaType string) (Chunker, error)

// A MarkMove is a compare-and-set of the ref's mark.
type MarkMove struct{ From, To catalog.Mark }

// Alone is the Index of an op that is a request by itself.
const Alone = -1

// An Op is a core.Upsert, a core.Patch or a core.Delete.
type Op struct {
	// Index is the op's place in its batch, for the paths of errors.
	Index    int
	Source   string
	Replaces *string
	// Where stands in place of Source in a patch or a delete by filter.
	Where *filter.Condition
	// A delete has neither Patch nor Upsert. That is read where it lies, so that a large batch is not copied.
	Upsert interface{ Read() Upsert }
	Patch  *Patch
	// Fields are those that an upsert or a patch sets, in the form that is stored.
	Fields map[string]any
	// Effect is set by Write.
	Effect Effect

	// first is the index of the first op on the same source.
	first   int
	chunker Chunker
	// cutBy is a CutBy as it is stored.
	cutBy string
	// needsChunks says that the upsert was at some point found to change its source, and
	// needsTerms that it was also the last op to do so, whose content is stored.
	needsChunks, needsTerms bool
	// cutRoughly says that its text is to be cut without the model, and again once that is at hand.
	cutRoughly bool
	compared   comparison
	prepared
}

// An Upsert has the other fields of a core.Upsert, which documents them.
type Upsert struct {
	Title, At, Revision              string
	Sections                         Sections
	CutBy                            *CutBy
	Text                             *string
	MediaType, Chunker, DefaultTitle string
	// Later leaves the vectors owed that cannot be reused.
	Later bool

	// What it says of the scope's pins. Language, Recipe and Probes are those of the scope
	// that it was exported from, and Recipe is nil unless they vouch for its vectors.
	Space              *catalog.Space
	WordsOnly          bool
	Embedder, Language string
	Searchable         map[string]float64
	Recipe             *catalog.Recipe
	Probes             []byte
}

// prepared is the costly work done on an upsert, which is good for one target.
type prepared struct {
	chunked *segment.Source
	// gaps are the chunks that still lack a vector. Without an embedder they stay, for the
	// writer to fill from the chunks that are live at that moment.
	gaps     []gap
	analysed *segment.Analysed
	// keptFrom is the version of the stored source that chunked is a copy of, or 0.
	keptFrom uint64
}

// Content is what an upsert stores, as the request or a chunker gives it.
type Content struct {
	Title, At string
	Fields    map[string]any
	Sections  Sections
	// TitleIsName says that a file's title is only made of its name.
	TitleIsName bool
}

// Sections reads a list of core.Section in place, so that those of an unchanged source
// are never copied.
type Sections interface {
	Len() int
	// Section leaves out the section's chunks, and ChunkCount counts them.
	Section(i int) segment.Section
	ChunkCount(i int) int
	// Chunk gives a hash of 64 hex digits, or "" for none.
	Chunk(i, j int) (text, hash string, vector []float32)
}

// A Chunker is a loaded plugin, whose output core checks.
type Chunker interface {
	Identity() string
	// Chunk cuts an op's Text to fit the embedder, which may be nil. The op's own title,
	// time and fields win over those that the plugin finds. reserve is as in core.Document.
	Chunk(ctx context.Context, o *Op, embedder embedding.Embedder, reserve func(bytes int) error) (Content, error)
}

// An Effect is what an op did.
type Effect struct {
	// Revision is an upsert's, as given or derived.
	Revision string
	Changed  bool
	// Count is the number of chunks that an upsert wrote, or of sources that a filter removed
	// or a patch found.
	Count int
	// Empty and Differs are as in core.UpsertResult.
	Empty, Differs bool
}

// A Result says what became of a Request as a whole.
type Result struct {
	Outcome string
	Version uint64
}

// The values of core.Outcome.
const (
	committed  = "committed"
	noChange   = "no_change"
	reconciled = "reconciled"
)

// Path returns the start of the JSON path of anything in the op.
func (o *Op) Path() string {
	switch {
	case o.Index == Alone:
		return ""
	case o.Patch != nil:
		return fmt.Sprintf("ops[%d].patch.", o.Index)
	case o.Upsert == nil:
		return fmt.Sprintf("ops[%d].delete.", o.Index)
	}
	return fmt.Sprintf("ops[%d].upsert.", o.Index)
}

func (o *Op) locate(err error) error { return fault.Within(o.Path(), err) }

func (u *Upsert) namesEmbedder() bool { return u.Embedder != "" && u.Embedder != embedding.None }

func (u *Upsert) asksForWordsOnly() bool { return u.WordsOnly || u.Embedder == embedding.None }
