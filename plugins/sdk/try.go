package sdk

import (
	"cmp"
	"strconv"
	"strings"
)

// A Trial is the input of TryChunker.
type Trial struct {
	Text, Source, MediaType string
	// MaxTokens defaults to 256.
	MaxTokens int
	Options   map[string]string
	// CountTokens defaults to counting words between white space.
	CountTokens func(text string) int
}

// A Result is what a chunker produced in TryChunker.
type Result struct {
	Title, At string
	// Fields holds what SetField and SetFieldJSON were given.
	Fields   map[string]string
	Sections []ResultSection
	Log      []string
}

// A ResultSection is a section with its chunks. Location stays empty unless
// the chunker set it.
type ResultSection struct {
	Section
	Chunks []ResultChunk
}

// A ResultChunk is a chunk with its byte range in Trial.Text.
type ResultChunk struct {
	Text     string
	From, To int
}

// TryChunker runs a chunker in this process, with no WebAssembly, so that it
// can be tested, fuzzed and debugged like any Go code. It leaves checking the
// limits on output to the real host.
func TryChunker(chunk func(*Document) error, t Trial) (Result, error) {
	env := &standIn{text: t.Text, options: t.Options, args: map[string]string{
		"source":     t.Source,
		"media_type": t.MediaType,
		"max_tokens": strconv.Itoa(cmp.Or(t.MaxTokens, 256)),
	}}
	out := &recorder{count: t.CountTokens}
	var d Document
	d.open(Call{env}, out)
	err := chunk(&d)
	out.result.Log = env.lines
	return out.result, err
}

// A recorder is the output in a native test.
type recorder struct {
	count  func(string) int
	result Result
}

func (r *recorder) section(id string) {
	id = cmp.Or(id, strconv.Itoa(len(r.result.Sections)+1))
	r.result.Sections = append(r.result.Sections, ResultSection{Section: Section{ID: id}})
}

func (r *recorder) current() *ResultSection {
	if len(r.result.Sections) == 0 {
		r.section("")
	}
	return &r.result.Sections[len(r.result.Sections)-1]
}

func (r *recorder) set(key, value string) {
	switch key {
	case "title":
		r.result.Title = value
	case "at":
		r.result.At = value
	case "heading":
		r.current().Heading = value
	case "context":
		r.current().Context = append(r.current().Context, value)
	case "section.at":
		r.current().At = value
	case "location":
		r.current().Location = value
	default:
		if r.result.Fields == nil {
			r.result.Fields = map[string]string{}
		}
		_, name, _ := strings.Cut(key, ".")
		r.result.Fields[name] = value
	}
}

func (r *recorder) chunk(text string, from, to int) {
	s := r.current()
	s.Chunks = append(s.Chunks, ResultChunk{text, from, to})
}

func (r *recorder) countTokens(text string) int {
	if r.count == nil {
		return len(strings.Fields(text))
	}
	return r.count(text)
}
