// Package limits holds the bounds that core checks, and that the plugin host or the
// decoder of a request checks earlier. Lengths are bytes.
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

// The most dimensions of a vector, and the deepest that a search may look.
const (
	Dimensions = 4096
	Depth      = 10_000
)
