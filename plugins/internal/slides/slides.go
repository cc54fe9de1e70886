// Package slides writes a presentation as one document with a page a slide, so that pptx and odp
// read alike.
package slides

import (
	"cmp"
	"strconv"
	"strings"

	"searchd/plugins/internal/zipped"
	"searchd/plugins/sdk"
)

// A Slide is the text of one.
type Slide struct {
	Title      string
	Paragraphs []string
}

// Add appends the paragraphs that are not blank.
func (s *Slide) Add(paragraphs ...string) {
	for _, p := range paragraphs {
		if strings.TrimSpace(p) != "" {
			s.Paragraphs = append(s.Paragraphs, p)
		}
	}
}

// AddTitle takes the text of a title's shape. That of a second one is plain text.
func (s *Slide) AddTitle(paragraphs ...string) {
	if s.Title != "" {
		s.Add(paragraphs...)
		return
	}
	s.Title = zipped.OneLine(strings.Join(paragraphs, " "))
}

// A Deck is a presentation that is being written.
type Deck struct {
	file       *sdk.InputFile
	archive    *zipped.Archive
	count      int
	firstTitle string
	hasText    bool
	footers    map[string]bool
}

// NewDeck starts the file's document.
func NewDeck(f *sdk.InputFile, a *zipped.Archive) *Deck {
	f.SetMediaType(sdk.Pages)
	return &Deck{file: f, archive: a, footers: map[string]bool{}}
}

// AddFooter adds to a slide the paragraphs of a footer that no earlier slide had.
func (d *Deck) AddFooter(s *Slide, paragraphs ...string) {
	for _, p := range paragraphs {
		if !d.footers[p] {
			d.footers[p] = true
			s.Add(p)
		}
	}
}

// Write appends a slide. An empty one has its page too, so that pages and slides have the same numbers.
func (d *Deck) Write(s *Slide) {
	if d.count++; d.count == 1 {
		d.firstTitle = s.Title
	} else {
		d.file.PageBreak()
	}
	d.hasText = d.hasText || s.Title != "" || len(s.Paragraphs) > 0
	d.file.Heading(1, cmp.Or(s.Title, "Slide "+strconv.Itoa(d.count)))
	for _, p := range s.Paragraphs {
		d.file.Paragraph(p)
	}
}

// Close ends the document, with the title and time from the file's properties if it has them.
func (d *Deck) Close(title, at string) error {
	if title = cmp.Or(title, d.firstTitle); title != "" {
		d.file.SetTitle(title)
	}
	if at != "" {
		d.file.SetAt(at)
	}
	if !d.hasText {
		d.archive.NoText()
	}
	return d.archive.Err()
}
