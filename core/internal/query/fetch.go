package query

import (
	"cmp"
	"context"
	"maps"

	"searchd/core/internal/filter"
	"searchd/core/internal/lexical"
	"searchd/core/internal/rank"
	"searchd/core/internal/snippet"
)

// Reads says what Fetch reads of a hit.
type Reads struct {
	// Stored asks for the revision, the title, the section and a snippet. Text, Fields,
	// Highlights and Marks each add to it.
	Stored, Text, Fields, Highlights, Marks bool
	// Around, if set, asks for the texts of so many chunks on either side.
	Around *int
	// Explain asks for the words' shares of the lexical leg's score.
	Explain bool
}

func (r Reads) needsFields() bool { return r.Fields || r.Marks }

// Content is what Fetch has read of a hit.
type Content struct {
	Revision, Title, Heading string
	// At is the section's, or else the source's.
	At         string
	Context    []string `json:",omitzero"`
	Location   []byte   `json:",omitzero"`
	Snippet    string
	Highlights [][2]int `json:",omitzero"`
	Marks      *Marks   `json:",omitzero"`
	// Text is the best chunk.
	Text          string          `json:",omitzero"`
	Before, After []string        `json:",omitzero"`
	Fields        map[string]any  `json:"-"`
	Words         []lexical.Share `json:",omitzero"`
	// Size is about the length of the hit's JSON.
	Size int
}

// ReadIDs gives candidates of this index their source and section ids, which share one
// allocation. It must follow Rank.
func (s *Searcher) ReadIDs(candidates []*Candidate) error {
	return s.guard(func(context.Context) error {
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
func (s *Searcher) Fetch(candidates []*Candidate) error {
	read := s.request.Read
	if !read.Stored && !read.Explain {
		return nil
	}
	return s.guard(func(ctx context.Context) error {
		if !s.prepared {
			if err := s.prepare(ctx, new(filter.Filter), false); err != nil {
				return err
			}
		}
		if s.cold && read.Stored {
			s.prefetchHits(candidates)
		}
		contents, reader := make([]Content, len(candidates)), contentReader{Searcher: s}
		var size AnswerSize
		for i, c := range candidates {
			c.Content = &contents[i]
			if read.Stored {
				if err := reader.readStored(c.Content, c.Entry); err != nil {
					return err
				}
			}
			if read.Explain && c.Leg == rank.Lexical && !s.listing && !c.OnlyNear {
				c.Content.Words = reader.explain(c.Entry)
			}
			c.Content.Size = c.Content.size()
			if err := size.Add(ctx, c.Content.Size, len(candidates)-i-1); err != nil {
				return err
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
	// large has the sources that are costly to decode, by leaf and number.
	large map[[2]uint32]sourceRecord
	// buffer is the size of the largest of those.
	buffer int
}

// A sourceRecord is what every hit of a source shows.
type sourceRecord struct {
	title  string
	fields map[string]any
	marks  Marks
}

// readStored asks for the title, the section and the text in the order that they are
// stored in, which decodes the least.
func (r *contentReader) readStored(c *Content, e rank.Entry) error {
	read, segment := r.request.Read, r.leaves[e.Leaf].Segment
	section := segment.SectionOf(e.Row)
	source := segment.SourceOf(section)
	c.Revision = r.index.Key.OpenRevision(segment.Revision(source))
	record, err := r.readSource(e.Leaf, source)
	if err != nil {
		return err
	}
	c.Title, c.Fields, c.At = record.title, record.fields, string(segment.SectionAt(section))
	stored := r.text.Section(segment, section)
	c.Heading, c.Location, c.Context = stored.Heading, stored.Location, stored.Context
	if read.Marks {
		c.Marks = new(record.marks)
		c.Marks.Heading = r.marker().Mark(c.Heading)
	}
	from, to := r.neighbours(e)
	c.Before = r.liveChunks(e.Leaf, from, e.Row)
	text := r.text.Chunk(segment, e.Row)
	c.After = r.liveChunks(e.Leaf, e.Row+1, to)
	switch {
	case read.Highlights:
		c.Snippet, c.Highlights = r.marker().Cut(text)
	case snippet.Fits(text):
		c.Snippet = text
	default:
		c.Snippet, _ = r.marker().Cut(text)
	}
	if read.Text {
		c.Text = text
	}
	return nil
}

// neighbours returns the range of rows that is read of an entry's source.
func (s *Searcher) neighbours(e rank.Entry) (from, to uint32) {
	if s.request.Read.Around == nil {
		return e.Row, e.Row + 1
	}
	leaf, n := &s.leaves[e.Leaf], *s.request.Read.Around
	first, end := leaf.SourceRows(rank.BySource.Of(leaf, e.Row))
	return uint32(max(first, int(e.Row)-n)), uint32(min(end, int(e.Row)+1+n))
}

// liveChunks returns the texts of some rows, less those that Within hides.
func (s *Searcher) liveChunks(leaf int32, from, to uint32) (texts []string) {
	for in := &s.leaves[leaf]; from < to; from++ {
		if in.IsLive(from) {
			texts = append(texts, s.text.Chunk(in.Segment, from))
		}
	}
	return texts
}

// largeRecord is the size from which a source's title and fields are charged for, and
// decoded only once.
const largeRecord = 64 << 10

// readSource lets the hits of a large source share the values of its fields.
func (r *contentReader) readSource(leaf int32, source uint32) (record sourceRecord, _ error) {
	segment, key := r.leaves[leaf].Segment, [2]uint32{uint32(leaf), source}
	if record, ok := r.large[key]; ok {
		return sourceRecord{record.title, maps.Clone(record.fields), record.marks}, nil
	}
	read := r.request.Read
	size := segment.SourceRecordSize(source, read.needsFields())
	if size >= largeRecord && size > r.buffer {
		// It is decoded into the one buffer, and its fields are copied from there.
		if err := r.hold(2 * (size - r.buffer)); err != nil {
			return record, err
		}
		r.buffer = size
	}
	record.title = r.text.Title(segment, source)
	if read.needsFields() {
		record.fields = r.text.Fields(segment, source)
	}
	if read.Marks {
		record.marks = r.markSource(record.title, record.fields)
	}
	if !read.Fields {
		record.fields = nil
	}
	if size >= largeRecord {
		if r.large == nil {
			r.large = map[[2]uint32]sourceRecord{}
		}
		r.large[key] = record
	}
	return record, nil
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
		for number, field := range r.index.Searchable.All {
			if share.Counts[number] == 0 {
				continue
			}
			if shares[i].Named == nil {
				shares[i].Named = map[string]int{}
			}
			shares[i].Named[field.Name] = share.Counts[number]
		}
	}
	return shares
}
