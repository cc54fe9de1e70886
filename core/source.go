package core

import (
	"encoding/json"

	"searchd/core/internal/catalog"
)

// A Space says which vectors can be compared with each other. A scope pins
// one at its first write.
type Space struct {
	Model      string  `json:"model"`
	Dimensions int     `json:"dimensions"`
	Version    *string `json:"version"`
}

// Equal reports whether two spaces agree in all three keys. Nil stands for
// "words only", and equals only nil.
func (s *Space) Equal(o *Space) bool { return (*catalog.Space)(s).Equal((*catalog.Space)(o)) }

// Fields are a source's metadata. A value is a string, an int64 (or int), a
// float64, a bool, or a []any of those; nil is the same as absent.
type Fields map[string]any

// A Section is what a search returns. It is found by its best chunk.
type Section struct {
	// ID is unique within the source.
	ID      string `json:"id"`
	Heading string `json:"heading,omitzero"`
	// Context holds the headings above this one, outermost first.
	Context []string `json:"context,omitzero"`
	// At defaults to the source's.
	At string `json:"at,omitzero"`
	// Location is any JSON object, returned as given.
	Location json.RawMessage `json:"location,omitzero"`
	Chunks   []Chunk         `json:"chunks"`
}

// A Chunk is the unit that is scored and embedded.
type Chunk struct {
	Text string `json:"text"`
	// Hash is 64 lower-case hex digits under which the vector can be reused.
	// Left empty, it is derived from all that is embedded.
	Hash string `json:"hash,omitzero"`
	// Vector may be nil: the chunk then takes the vector of a live chunk with
	// the same hash, or one from the scope's embedder.
	Vector Vector `json:"vector,omitzero"`
}

// A Vector has finite elements and need not be normalised. One that is all
// zeros is stored and never matches.
type Vector []float32
