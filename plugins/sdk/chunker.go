package sdk

import (
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"
)

// The host's limits that this package keeps a chunker within.
const (
	maxSections = 50_000
	maxChunks   = 100_000
	maxChunk    = 32 << 10
	maxHeading  = 2048
	maxContexts = 16
	maxContext  = 512
)

// A Document is a chunker's input, and takes its output.
type Document struct {
	Call
	// Text is valid UTF-8 with no byte order mark, and every line of it ends in
	// "\n" alone. Methods take offsets in Text, and translate them for the host.
	Text string
	// MaxTokens is the room for a chunk with its title, context and heading.
	MaxTokens int

	out output
	// dropped holds, for each byte of the input that Text lacks, the offset in
	// Text of the byte that followed it.
	dropped []int32
	// sent is Text as it was before Render, and origin leads back to it.
	sent    string
	origin  func(offset int) int
	title   string
	section Section
	chunks  int
	// promised is the number of sections that Outline has yet to write.
	promised int
	// crowded is set once chunks have had to outgrow MaxTokens.
	crowded bool
}

// An output is the host, or its stand-in in a test.
type output interface {
	section(id string)
	set(key, value string)
	chunk(text string, from, to int)
	countTokens(text string) int
}

// A Section describes what a search returns. Every field may be left empty.
type Section struct {
	// ID must be unique in the document. The default is the section's number.
	ID      string
	Heading string
	// Context holds the headings above this one, outermost first.
	Context []string
	// At is the section's time. The default is the document's.
	At string
	// Location is a JSON object. The default is the byte range of the chunks.
	Location string
}

// inFlight spares each call an allocation. An instance serves one call at a time.
var inFlight Document

// RunChunker is the body of the export searchd_chunk. The Document is valid
// until chunk returns.
func RunChunker(chunk func(*Document) error) int32 {
	return Run(func(c Call) error {
		inFlight.open(c, host{})
		err := chunk(&inFlight)
		inFlight = Document{}
		return err
	})
}

func (d *Document) open(c Call, out output) {
	d.Call, d.out = c, out
	d.Text, d.dropped = normalise(c.Input())
	d.sent = d.Text
	maxTokens, _ := c.Arg("max_tokens")
	d.MaxTokens, _ = strconv.Atoi(maxTokens)
}

func normalise(input string) (text string, dropped []int32) {
	text, marked := strings.CutPrefix(input, "\ufeff")
	if marked {
		dropped = []int32{0, 0, 0}
	}
	if !hasByte(text, '\r') {
		return text, dropped
	}
	dropped = slices.Grow(dropped, countByte(text, '\r'))
	var b strings.Builder
	b.Grow(len(text))
	for {
		i := strings.IndexByte(text, '\r')
		if i < 0 {
			b.WriteString(text)
			return b.String(), dropped
		}
		b.WriteString(text[:i])
		b.WriteByte('\n')
		if text = text[i+1:]; text != "" && text[0] == '\n' {
			text = text[1:]
			dropped = append(dropped, int32(b.Len()))
		}
	}
}

// Render replaces Text, once, with what a reader sees of it, such as a page
// without its tags. Origin translates an offset in the new Text into one in the
// old, and must never decrease.
func (d *Document) Render(text string, origin func(offset int) int) {
	d.Text, d.origin = text, origin
}

// InputOffset translates an offset in Text into one in the document as it was
// sent, for use in a Location.
func (d *Document) InputOffset(offset int) int {
	if d.origin != nil {
		offset = d.origin(offset)
	}
	if len(d.dropped) == 0 {
		return offset
	}
	n, _ := slices.BinarySearch(d.dropped, int32(offset+1))
	return offset + n
}

// Source returns the document's id.
func (d *Document) Source() string {
	source, _ := d.Arg("source")
	return source
}

// MediaType returns the type of the document as it was sent, or "".
func (d *Document) MediaType() string {
	mediaType, _ := d.Arg("media_type")
	return mediaType
}

// SetTitle sets the document's title, cut to the limit. Call it before Pack,
// which leaves room for it.
func (d *Document) SetTitle(title string) {
	d.title = shorten(title, maxHeading)
	d.out.set("title", d.title)
}

// SetAt sets the document's time, such as "2026-03-01". Times are compared as bytes.
func (d *Document) SetAt(at string) { d.out.set("at", at) }

// SetField sets a string field of the document.
func (d *Document) SetField(name, value string) { d.out.set("field."+name, value) }

// SetFieldJSON sets a field to a JSON string, number, boolean, or array of those.
func (d *Document) SetFieldJSON(name, value string) { d.out.set("field_json."+name, value) }

// Section starts a section. It cuts the heading and the context to their
// limits, keeping the innermost context.
func (d *Document) Section(s Section) {
	d.out.section(s.ID)
	d.section.Heading, d.section.Context = shorten(s.Heading, maxHeading), d.section.Context[:0]
	if s.Heading != "" {
		d.out.set("heading", d.section.Heading)
	}
	for _, context := range s.Context[max(0, len(s.Context)-maxContexts):] {
		context = shorten(context, maxContext)
		d.section.Context = append(d.section.Context, context)
		d.out.set("context", context)
	}
	if s.At != "" {
		d.out.set("section.at", s.At)
	}
	if s.Location != "" {
		d.out.set("location", s.Location)
	}
}

// Chunk adds text, of at most 32 KiB, to the current section as one chunk that
// stands for Text[from:to]. Pack is the easier way, and respects MaxTokens.
func (d *Document) Chunk(text string, from, to int) {
	d.chunks++
	d.out.chunk(text, d.InputOffset(from), d.InputOffset(to))
}

// CountTokens counts as the scope's embedder does. Each call is a real
// tokenisation; a text never has more tokens than bytes.
func (d *Document) CountTokens(text string) int { return d.out.countTokens(text) }

// shorten cuts s to at most limit bytes, between characters.
func shorten(s string, limit int) string {
	if len(s) <= limit {
		return s
	}
	for limit > 0 && !utf8.RuneStart(s[limit]) {
		limit--
	}
	return s[:limit]
}

func (host) section(id string) { hostSection(pass(id)) }

func (host) set(key, value string) {
	keyPtr, keySize := pass(key)
	ptr, size := pass(value)
	hostSet(keyPtr, keySize, ptr, size)
}

func (host) chunk(text string, from, to int) {
	ptr, size := pass(text)
	hostChunk(ptr, size, int32(from), int32(to))
}

func (host) countTokens(text string) int { return int(hostCountTokens(pass(text))) }
