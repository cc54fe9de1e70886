package segment

import "searchd/core/internal/postings"

// A Source is a document as it is stored. The caller has validated it.
type Source struct {
	ID, Revision, Title, At, Chunker string
	// Version is that of the commit that wrote it.
	Version uint64
	// A value is a string, an int64, a float64, a bool, or a []any of those.
	Fields   map[string]any
	Sections []Section
	// Original is a packed Original, if the source is to be cut again before it is embedded.
	Original []byte
	// UnitVectors is Params.UnitVectors for one source. It is not stored.
	UnitVectors bool
	// Patch says that it is one, as NewPatch makes it.
	Patch bool
}

// A Section with no At has its source's.
type Section struct {
	ID, Heading, At string
	Context         []string
	Location        []byte
	Chunks          []Chunk
}

// A Chunk has a Vector exactly when its segment has dimensions, and it is not Owed one.
type Chunk struct {
	Text   string
	Hash   Hash
	Vector []float32
	Owed   bool
}

// A Hash is the key under which a chunk's vector is reused. A segment with no
// vectors and only zero hashes stores none.
type Hash [32]byte

// Info describes a source, from the regions other than its text.
type Info struct {
	ID, Revision, At, Chunker string
	Version                   uint64
	Chunks                    int
}

// Counts are the totals that ranking and planning need.
type Counts struct {
	Sources, Chunks int64
	// Words sums the chunks' lengths in each field.
	Words [postings.Fields]int64
}

// Plus returns the sum of two counts.
func (c Counts) Plus(o Counts) Counts {
	c.Sources += o.Sources
	c.Chunks += o.Chunks
	for f, words := range o.Words {
		c.Words[f] += words
	}
	return c
}

// AverageLength returns the chunks' mean weighted length, or 1 if they have no words.
func (c Counts) AverageLength(weights [postings.Fields]float64) float64 {
	if total := c.WeightedWords(weights); total > 0 {
		return total / float64(c.Chunks)
	}
	return 1
}

// WeightedWords returns the sum of the chunks' weighted lengths.
func (c Counts) WeightedWords(weights [postings.Fields]float64) (total float64) {
	for f, words := range c.Words {
		total += float64(weights[f] * float64(words))
	}
	return total
}

// Params are what a segment is built for.
type Params struct {
	// Dimensions is zero for words only.
	Dimensions int
	// HalfVectors has a fresh segment store float16. A merge keeps what its inputs have.
	HalfVectors bool
	// UnitVectors says that the vectors come from a segment. Normalising them again could
	// change their last bits.
	UnitVectors bool
	// FieldsInText keeps a segment in format 1 if nothing else needs a later one.
	FieldsInText bool
	// Weights, B and Scope, the live counts of the whole ref, are hints: score
	// bounds hold for any values, and are tightest for these.
	Weights [postings.Fields]float64
	B       float64
	Scope   Counts
	// Packs, if set, takes the packs of a merge, which otherwise makes one object. Erase needs it.
	Packs PackWriter
	// Yield, if set, is called often during a merge, and may hold it up.
	Yield func()
	// Workers is how many goroutines merge the postings and build the vector index.
	Workers int
}

func (p Params) bounds(own Counts, fields int) postings.Bounds {
	var bounds postings.Bounds
	for f, w := range p.Weights[:fields] {
		if float32(w) <= 0 {
			p.Weights[f] = 1
		}
		bounds.Weights[f] = float32(p.Weights[f])
	}
	if p.Scope.Chunks > own.Chunks {
		own = p.Scope
	}
	b := min(max(p.B, 0.05), 0.95)
	bounds.Ratio = float32(b / (1 - b) / own.AverageLength(p.Weights))
	return bounds
}

// CountChunks returns the number of a source's chunks.
func (s *Source) CountChunks() (n int) {
	for i := range s.Sections {
		n += len(s.Sections[i].Chunks)
	}
	return n
}

// RawSize is the size of a source's text and vectors, before they are compressed or indexed.
func (s *Source) RawSize() int64 {
	n := len(s.ID) + len(s.Title) + len(s.Original)
	for _, section := range s.Sections {
		n += len(section.Heading)
		for _, chunk := range section.Chunks {
			n += len(chunk.Text) + 4*len(chunk.Vector)
		}
	}
	return int64(n)
}

// Info describes a source.
func (s *Segment) Info(source uint32) Info {
	from, to := s.SourceRows(source)
	return Info{
		ID:       s.ID(source),
		Revision: s.Revision(source),
		At:       string(s.sourceAt(source)),
		Chunker:  string(s.Chunker(source)),
		Version:  s.Version(source),
		Chunks:   to - from,
	}
}
