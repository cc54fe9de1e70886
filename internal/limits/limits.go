// Package limits owns the bounds on what a user may send, so that every layer that
// checks one, or stays within one, uses the same number. Lengths are in bytes. A bound
// on one package's own resources, such as a buffer or a pool, stays in that package.
package limits

import "time"

// Names and ids.
const (
	ScopeName = 128  // the length of a scope's name
	RefName   = 128  // the length of a ref's name
	SourceID  = 1024 // the length of a source's id
	Revision  = 128  // the length of a source's revision
	SectionID = 256  // the length of a section's id
	Model     = 128  // the length of the model, and of the version, that name a vector space
	Label     = 256  // the length of a stream's name, a plugin's name or a media type
)

// One source.
const (
	Document     = 64 << 20 // the length of a text that is sent to be chunked
	Sections     = 50_000   // sections in a source
	Chunks       = 100_000  // chunks in a source
	ChunkText    = 32 << 10 // the length of a chunk
	Heading      = 2048     // the length of a title or a heading
	ContextItems = 16       // items in a section's context
	ContextItem  = 512      // the length of each of those
	At           = 40       // the length of a source's or a section's time
	Location     = 1024     // the length of a section's location, as JSON
	Dimensions   = 4096     // elements in a vector
	Tokens       = 1 << 20  // an embedder's window, and so the room that a chunk can be given
)

// A source's fields.
const (
	Fields      = 64   // fields in a source
	FieldKey    = 64   // the length of a field's key
	FieldString = 1024 // the length of a string value
	FieldItems  = 256  // items in an array value
)

// One request.
const (
	Body    = 64 << 20  // the length of an HTTP request's body
	Nesting = 32        // the depth of arrays and objects in JSON
	Ops     = 10_000    // operations in a batch
	Patched = 1_000_000 // sources that its patches find, in all
	Hashes  = 100_000   // chunk hashes in a look-up
	Page    = 1000      // items in a page of a listing, which is also the default
	Find    = 4096      // the length of the word that a check looks for, which may be a whole source id
	// ListItems is the largest limit on any list. A decoder stops there, so that a body
	// of tiny items cannot swell in memory before its own limit is checked.
	ListItems = max(Chunks, Hashes, Sections, Ops, FilterValues)
)

// ReadMemory is how much memory one search may take, unless the memory of all reads is more.
// It has room for the largest answer.
const ReadMemory = 4 * Answer

// RepairSources is how many lost sources the answer to a repair names.
const RepairSources = 10_000

// One search.
const (
	Query        = 8 << 10  // the length of its text
	Answer       = 64 << 20 // the length of its answer, as JSON
	Results      = 1000     // results in an answer
	UsualRerank  = 30       // hits that are reranked unless a search says how many
	Depth        = 10_000   // how far down the ranking it may look
	Weight       = 100      // the weight of a title, a heading, the context or the body
	JointScopes  = 1000     // scopes in a joint search
	FacetValues  = 1000     // values that a facet returns
	FilterNodes  = 1024     // conditions in a filter
	FilterValues = 10_000   // values in a filter
	FilterDepth  = 32       // the nesting of a filter's conditions
	Around       = 10       // neighbours on either side of a hit
	Deduped      = 50_000   // hits of a leg that are looked through for distinct ones
	LikeWords    = 25       // words of an example that a search looks for
	LikeChunks   = 256      // chunks of an example that are read for those and for its vector
	SortKeys     = 16       // keys in a sort
	RangeBounds  = 256      // bounds of one field's ranges
	Boosts       = 32       // factors in a boost
	MinFactor    = 0.001    // the least factor for what passes a filter
	MaxFactor    = 1000     // the greatest
)

// A request of several searches.
const (
	Searches       = 100 // searches in it
	SearchesAtOnce = 8   // how many of them run side by side
)

// The defaults of the HTTP server's bounds, which the configuration may change.
const (
	DefaultReadTimeout   = 2 * time.Minute
	DefaultWriteTimeout  = time.Minute
	DefaultIdleTimeout   = 2 * time.Minute
	DefaultSearchTimeout = 30 * time.Second
	DefaultBodyMemory    = 256 << 20 // room for the largest body and some small ones
	DefaultRequests      = 1024      // reads in progress, and as many writes
	DefaultConnections   = 4096      // open connections
)
