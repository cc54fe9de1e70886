// Package limits holds the bounds on one source that core checks in an upsert,
// and that the plugin host checks earlier, as a chunker runs. Lengths are bytes.
package limits

// The most items.
const (
	Sections     = 50_000
	Chunks       = 100_000
	ContextItems = 16
	Fields       = 64
)

// The greatest lengths.
const (
	ChunkText   = 32 << 10
	SectionID   = 256
	Heading     = 2048
	ContextItem = 512
	At          = 40
	Location    = 1024
	FieldString = 1024
)
