package core

import (
	"encoding/json"

	"searchd/core/internal/catalog"
)

// A Space says which vectors can be compared with each other. A scope pins
// one at its first write.
type Space struct {
	Model      string  `json:"model" check:"required" schema:"minLength=1,maxLength=Model"`
	Dimensions int     `json:"dimensions" check:"required,min=1,max=Dimensions"`
	Version    *string `json:"version" schema:"maxLength=Model"`
}

// Equal reports whether two spaces agree in all three keys. Nil stands for
// "words only", and equals only nil.
func (s *Space) Equal(o *Space) bool { return (*catalog.Space)(s).Equal((*catalog.Space)(o)) }

// Fields are a source's metadata. A value is a string, an int64 (or int), a
// float64, a bool, or a []any of those; nil is the same as absent. An Upsert
// and a Patch also take nested Fields or map[string]any, whose keys are joined by dots.
type Fields map[string]any

// A Section is what a search returns. It is found by its best chunk.
type Section struct {
	ID       string          `json:"id" check:"required" schema:"minLength=1,maxLength=SectionID" doc:"Unique within the source."`
	Heading  string          `json:"heading,omitzero" schema:"maxLength=Heading"`
	Context  []string        `json:"context,omitzero" schema:"maxItems=ContextItems,items.maxLength=ContextItem" doc:"The headings above it. The outermost comes first."`
	At       string          `json:"at,omitzero" schema:"maxLength=At" doc:"A time, or any string that sorts as bytes. By default the source's."`
	Location json.RawMessage `json:"location,omitzero" doc:"Any object of up to 1,024 bytes, which hits return."`
	Chunks   []Chunk         `json:"chunks" check:"required" schema:"maxItems=Chunks"`
}

// A Chunk is the unit that is scored and embedded.
type Chunk struct {
	Text string `json:"text" check:"required" schema:"maxLength=ChunkText"`
	// An empty Hash is derived from all that is embedded.
	Hash string `json:"hash,omitzero" check:"nonempty" schema:"pattern=^[0-9a-f]{64}$" doc:"A chunk without a vector takes that of a live chunk with this hash."`
	// Vector may be nil. If Hash finds none, the scope's embedder makes it.
	Vector Vector `json:"vector,omitzero"`
}

// A Vector has finite elements and need not be normalised. One that is all
// zeros is stored and never matches.
type Vector []float32
