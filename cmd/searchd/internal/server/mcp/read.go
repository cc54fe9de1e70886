package mcp

import (
	"context"
	"slices"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"searchd/cmd/searchd/internal/ops"
	"searchd/cmd/searchd/internal/wire"
	"searchd/core"
)

// pageBytes is where a page of a source ends, at the end of a chunk.
const pageBytes = 24 << 10

var readTool = sdk.Tool{
	Name: "read_source", Title: "Read a source",
	Description: "Read the text of a document that search found, from its start or from one section. A long one comes in pages.",
}

type readInput struct {
	Source  string `json:"source" jsonschema:"The source of a hit."`
	Scope   string `json:"scope,omitempty" jsonschema:"The scope of that hit. Leave it out for the usual scope."`
	Section string `json:"section,omitempty" jsonschema:"The section of a hit, to start there."`
	From    int    `json:"from,omitempty" jsonschema:"The next of an earlier answer, to read on. It overrides section."`
}

type readOutput struct {
	Scope    string      `json:"scope"`
	Source   string      `json:"source"`
	Revision string      `json:"revision" jsonschema:"If it differs between two pages, the document has changed."`
	Title    string      `json:"title,omitempty"`
	At       string      `json:"at,omitempty"`
	Fields   core.Fields `json:"fields,omitempty"`
	Sections []section   `json:"sections"`
	Next     int         `json:"next,omitempty" jsonschema:"Present if more text follows. Send it as from."`
}

type section struct {
	Section  string   `json:"section"`
	Headings []string `json:"headings,omitempty"`
	Location any      `json:"location,omitempty"`
	Text     string   `json:"text"`
}

func (c call) read(ctx context.Context, in readInput) (out readOutput, err error) {
	if in.Scope, err = c.scope(ctx, in.Scope); err != nil {
		return out, err
	}
	u, err := ops.Source.Call(ctx, c.service, in.Scope, core.SourceQuery{ID: in.Source, Vectors: new(false)})
	if err != nil {
		return out, err
	}
	from := in.From
	if from == 0 && in.Section != "" {
		i := slices.IndexFunc(u.Sections, func(s core.Section) bool { return s.ID == in.Section })
		if i < 0 {
			return out, wire.Errorf(core.ErrNotFound, "section: the source has no section %s; leave it out to read from the start", wire.Quote(in.Section))
		}
		from = countChunks(u.Sections[:i])
	} else if from != 0 && (from < 0 || from >= countChunks(u.Sections)) {
		return out, wire.Errorf(core.ErrInvalid, "from: is outside the source; send the next of an earlier answer, or leave it out")
	}
	out = readOutput{Scope: in.Scope, Source: u.Source, Revision: u.Revision, Title: u.Title, At: u.At, Fields: u.Fields}
	out.Sections, out.Next = page(u.Sections, from)
	return out, nil
}

func countChunks(sections []core.Section) (n int) {
	for _, s := range sections {
		n += len(s.Chunks)
	}
	return n
}

// page returns the text from one chunk on, and the first chunk that it leaves out, or 0.
func page(sections []core.Section, from int) (out []section, next int) {
	out, size := []section{}, 0
	for _, s := range sections {
		for _, chunk := range s.Chunks {
			next++
			if next <= from {
				continue
			}
			if size >= pageBytes {
				return out, next - 1
			}
			size += len(chunk.Text)
			if last := len(out) - 1; last >= 0 && out[last].Section == s.ID {
				out[last].Text += "\n\n" + chunk.Text
				continue
			}
			out = append(out, section{s.ID, headings(s.Context, s.Heading), location(s.Location), chunk.Text})
			size += len(s.ID) + len(s.Heading) + len(s.Location)
		}
	}
	return out, 0
}
