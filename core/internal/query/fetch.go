package query

import (
	"cmp"
	"context"

	"searchd/core/internal/filter"
	"searchd/core/internal/lexical"
	"searchd/core/internal/rank"
	"searchd/core/internal/snippet"
)

// Reads says what Fetch reads of a hit.
type Reads struct {
	// Stored asks for the revision, the title, the section and a snippet. Text, Fields
	// and Highlights each add to it.
	Stored, Text, Fields, Highlights bool
	// Explain asks for the words' shares of the lexical leg's score.
	Explain bool
}

// Content is what Fetch has read of a hit.
type Content struct {
	Revision, Title, Heading string
	// At is the section's, or else the source's.
	At         string
	Context    []string `json:",omitzero"`
	Location   []byte   `json:",omitzero"`
	Snippet    string
	Highlights [][2]int `json:",omitzero"`
	// Text is the best chunk.
	Text   string          `json:",omitzero"`
	Fields map[string]any  `json:"-"`
	Words  []lexical.Share `json:",omitzero"`
}

// ReadIDs gives candidates of this index their source and section ids, which share one
// allocation. It must follow Rank.
func (s *Searcher) ReadIDs(candidates []*Candidate) error {
	return s.guard(func() error {
		s.entries, s.idBytes = s.entries[:0], s.idBytes[:0]
		for _, c := range candidates {
			s.entries = append(s.entries, c.Entry)
		}
		s.ids.Find(s.leaves, s.entries)
		for i, source := range s.ids.Sources {
			s.idBytes = append(append(s.idBytes, source...), s.ids.Sections[i]...)
		}
		rest := string(s.idBytes)
		for i, c := range candidates {
			source := len(s.ids.Sources[i])
			both := source + len(s.ids.Sections[i])
			c.Source, c.Section, rest = rest[:source], rest[source:both], rest[both:]
		}
		return nil
	})
}

// Fetch gives candidates their Content. They must come from a Rank of the same request
// and index, though maybe by another Searcher.
func (s *Searcher) Fetch(ctx context.Context, candidates []*Candidate) error {
	read := s.request.Read
	if !read.Stored && !read.Explain {
		return nil
	}
	return s.guard(func() error {
		if !s.prepared {
			if err := s.prepare(ctx, new(filter.Filter), false); err != nil {
				return err
			}
		}
		contents, reader := make([]Content, len(candidates)), contentReader{Searcher: s}
		for i, c := range candidates {
			c.Content = &contents[i]
			if read.Stored {
				reader.readStored(c.Content, c.Entry)
			}
			if read.Explain && c.Leg == rank.Lexical && !s.listing {
				c.Content.Words = reader.explain(c.Entry)
			}
		}
		return nil
	})
}

// A contentReader holds what the hits of one Fetch share, each made at its first use.
type contentReader struct {
	*Searcher
	cutter *snippet.Cutter
	// typed maps each term of the query to the first word that was typed for it.
	typed map[string]string
}

// readStored asks for the title, the section and the text in the order that they are
// stored in, which decodes the least.
func (r *contentReader) readStored(c *Content, e rank.Entry) {
	read, segment := r.request.Read, r.leaves[e.Leaf].Segment
	section := segment.SectionOf(e.Row)
	source := segment.SourceOf(section)
	c.Revision = r.index.Key.OpenRevision(segment.Revision(source))
	c.Title, c.At = r.text.Title(segment, source), string(segment.SectionAt(section))
	if read.Fields {
		c.Fields = r.text.Fields(segment, source)
	}
	stored := r.text.Section(segment, section)
	c.Heading, c.Location, c.Context = stored.Heading, stored.Location, stored.Context
	text := r.text.Chunk(segment, e.Row)
	switch {
	case read.Highlights:
		c.Snippet, c.Highlights = r.cut(text)
	case snippet.Fits(text):
		c.Snippet = text
	default:
		c.Snippet, _ = r.cut(text)
	}
	if read.Text {
		c.Text = text
	}
}

// cut returns the snippet of a chunk's text, around the query's words.
func (r *contentReader) cut(text string) (string, [][2]int) {
	if r.cutter == nil {
		weights := make(map[string]float64, len(r.words.Words))
		for i, word := range r.words.Words {
			if word.Term != "" {
				weights[word.Term] = max(weights[word.Term], r.lexical.Importance(i))
			}
		}
		r.cutter = snippet.New(r.index.Analyser, weights)
	}
	return r.cutter.Cut(text)
}

// explain returns what each word adds to an entry's score, with the word as it was typed.
func (r *contentReader) explain(e rank.Entry) []lexical.Share {
	if r.typed == nil {
		r.typed = map[string]string{}
		for _, word := range r.appendWords(nil, r.request.Text) {
			r.typed[word.Term] = cmp.Or(r.typed[word.Term], r.request.Text[word.From:word.To])
		}
	}
	shares := r.lexical.Explain(e)
	for i, share := range shares {
		shares[i].Typed = cmp.Or(share.Typed, r.typed[share.Term], share.Term)
	}
	return shares
}
