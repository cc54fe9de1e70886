package core

import (
	"cmp"
	"context"
	"maps"
	"strings"
	"unicode"
	"unicode/utf8"

	"searchd/core/internal/embedding"
	"searchd/core/internal/fault"
	"searchd/core/internal/write"
	"searchd/internal/limits"
)

// CutBy records what cut a source's text into its sections.
type CutBy struct {
	// Chunker is the chunker's Identity.
	Chunker string `json:"chunker" check:"required,nonempty"`
	// MediaType is the text's, by which AutoChunker chooses.
	MediaType string `json:"media_type,omitzero" check:"nonempty" schema:"maxLength=Label"`
	// Name is the chunker's, if the upsert named one. Then the scope's own does not make it stale.
	Name string `json:"name,omitzero" check:"nonempty" schema:"maxLength=Label"`
}

// maxIdentity leaves room for a plugin's name and a digest.
const maxIdentity = 2 * limits.Label

func (c *CutBy) check() error {
	if c == nil {
		return nil
	}
	return cmp.Or(checkRequiredName("cut_by.chunker", c.Chunker, maxIdentity), checkName("cut_by.media_type", c.MediaType, limits.Label),
		checkName("cut_by.name", c.Name, limits.Label))
}

// DefaultMaxTokens is a Document's MaxTokens in a scope with no embedder.
const DefaultMaxTokens = 512

// EstimateTokens is a Document's CountTokens in a scope with no embedder.
// A word counts as 4/3 of a token,
// and again for every 16 bytes that it runs on. A character of a script that is
// written without spaces counts as one.
func EstimateTokens(text string) (int, error) {
	const bytesPerWord = 16
	thirds, room := 0, 0 // room is what the word being counted may still take
	for i := 0; i < len(text); {
		r, size := rune(text[i]), 1
		if r >= utf8.RuneSelf {
			r, size = utf8.DecodeRuneInString(text[i:])
		}
		i += size
		switch {
		case r <= ' ' || r >= utf8.RuneSelf && unicode.IsSpace(r):
			room = 0
		case r >= 0x0E00 && unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Thai, unicode.Lao, unicode.Khmer, unicode.Myanmar):
			thirds, room = thirds+3, 0
		case room <= 0:
			thirds, room = thirds+4, bytesPerWord-size
		default:
			room -= size
		}
	}
	return (thirds + 2) / 3, nil
}

// Check says why an Upsert would refuse a chunker's output, or returns nil.
func (c Chunked) Check() error {
	_, err := cleanFields("fields", c.Fields)
	return cmp.Or(err, checkHead(c.Title, c.At), checkSections(c.Sections, nil))
}

// A checkedChunker is a plugin as the write path uses it, with its output checked.
type checkedChunker struct {
	Chunker
	name, scope string
}

// findChunker returns the chunker that a request names, or else the scope's own.
func (s *Scope) findChunker(ctx context.Context, requested, mediaType string) (write.Chunker, error) {
	plugins := s.engine.options.Plugins
	if plugins == nil {
		return nil, fault.Errorf(fault.ErrInvalid, "the engine was opened without plugins: send sections in place of text")
	}
	presentName := func() string { return cmp.Or(requested, s.settings().Chunker, AutoChunker) }
	for {
		name := presentName()
		chunker, err := plugins.Chunker(name, mediaType)
		if err == nil {
			return &checkedChunker{chunker, name, s.name}, nil
		}
		// A reload may have taken the plugin away, with the setting that named it.
		if presentName() == name {
			return nil, pluginFailure(ctx, "chunker", name, err)
		}
	}
}

func (c *checkedChunker) Chunk(ctx context.Context, o *write.Op, embedder embedding.Embedder, reserve func(int) error) (write.Content, error) {
	u := o.Upsert.Read()
	doc := Document{Scope: c.scope, Source: o.Source, MediaType: u.MediaType, Text: *u.Text, MaxTokens: DefaultMaxTokens, CountTokens: EstimateTokens, Reserve: reserve}
	if embedder != nil {
		doc.MaxTokens = cmp.Or(max(embedder.Model().Window, 0), DefaultMaxTokens)
		doc.CountTokens = func(text string) (int, error) { return embedder.CountTokens(ctx, c.scope, text) }
	}
	title, isFile := u.Title, write.IsFile(o.Fields)
	if !isFile {
		title = cmp.Or(title, u.DefaultTitle)
	}
	if title != "" { // It is embedded with every chunk.
		taken, err := doc.CountTokens(title)
		if err != nil {
			return write.Content{}, pluginFailure(ctx, "embedder", embedder.Model().Name, err)
		}
		doc.MaxTokens = max(doc.MaxTokens-taken, (doc.MaxTokens+1)/2)
	}
	out, err := c.Chunker.Chunk(ctx, doc)
	if err != nil {
		return write.Content{}, pluginFailure(ctx, "chunker", c.name, err)
	}
	// Only chunks are found, so a title or a file with no text gets an empty one.
	sections := sectionList(out.Sections)
	if len(sections) == 0 && (isFile || strings.TrimSpace(cmp.Or(u.Title, out.Title)) != "") {
		sections = sectionList{{ID: "title", Chunks: []Chunk{{}}}}
	}
	content := write.Content{Title: cmp.Or(u.Title, out.Title, u.DefaultTitle), At: cmp.Or(u.At, out.At), Fields: o.Fields, Sections: &sections}
	if isFile {
		modified, _ := o.Fields[limits.FileModified].(string)
		content.At, content.TitleIsName = cmp.Or(content.At, modified), u.Title == "" && out.Title == ""
	}
	if len(out.Fields) > 0 {
		fields := maps.Clone(out.Fields)
		maps.Copy(fields, o.Fields)
		content.Fields, err = cleanFields("fields", fields)
	}
	if err := cmp.Or(err, checkHead(content.Title, content.At), checkSections(sections, nil)); err != nil {
		return write.Content{}, badOutput("chunker", c.name, err)
	}
	return content, nil
}

// staleChunkers tells which sources another chunker cut than the same upsert would get now.
type staleChunkers struct {
	scope *Scope
	// requested is "" for the scope's own chunker.
	requested string
	known     map[string]bool
	// err is the first failure to find a chunker.
	err error
}

// isStale takes a CutBy as a segment stores it. A source that came as sections has none,
// and is never stale.
func (st *staleChunkers) isStale(ctx context.Context, stored []byte) bool {
	stale, ok := st.known[string(stored)]
	if ok || len(stored) == 0 || st.err != nil {
		return stale
	}
	cut := write.ParseCutBy(string(stored))
	present, err := st.scope.findChunker(ctx, cmp.Or(st.requested, cut.Name), cut.MediaType)
	stale = err == nil && present.Identity() != cut.Chunker
	if err != nil && st.requested == "" && cut.Name != "" && ctx.Err() == nil { // Its chunker is gone.
		stale, err = true, nil
	}
	st.known[string(stored)], st.err = stale, err
	return stale
}
