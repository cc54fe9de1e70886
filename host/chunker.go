package host

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"math"
	"slices"
	"strconv"
	"time"

	"searchd/core"
	"searchd/host/internal/runtime"
	"searchd/internal/limits"
	"searchd/plugins/mediatype"
)

// What a chunker may produce from one document, besides package limits. core
// checks the result again as an upsert; the checks here stop a runaway guest
// early, and under its own name.
const maxOutput = 256 << 20

// What the host keeps besides the text: for a section or a chunk, and for a field's value.
const (
	recordSize = 80
	valueSize  = 16
)

const chunkEntry = "searchd_chunk"

var chunkerKind = &runtime.Kind{
	Name:    "chunker",
	Entries: []string{chunkEntry},
	Imports: []runtime.Import{
		runtime.During(chunkEntry, "section", "ii", "", (*chunkerCall).section),
		runtime.During(chunkEntry, "set", "iiii", "", (*chunkerCall).set),
		runtime.During(chunkEntry, "chunk", "iiii", "", (*chunkerCall).chunk),
		runtime.During(chunkEntry, "count_tokens", "ii", "i", (*chunkerCall).countTokens),
		runtime.During(chunkEntry, declineImport, "", "", func(k *chunkerCall, _ []uint64) { k.Abort(ErrDeclined) }),
	},
	Memory:  512 << 20,
	Timeout: time.Minute,
	// A long document must not hold up the short ones behind it.
	SpareInstances: 2,
}

// Chunker implements core.Plugins. core.AutoChunker stands for the chunkers whose MediaTypes have
// the type, in turn, and then for the built-in one that suits it.
func (h *Host) Chunker(name, mediaType string) (core.Chunker, error) {
	var routes []Route
	if name == core.AutoChunker {
		essence := mediatype.Essence(mediaType)
		name, routes = builtinChunker(mediaType), h.routesThat(func(d *declaration) bool { return d.takesType(essence) })
	}
	p, err := h.plugin(name, chunkerKind)
	if err != nil {
		return nil, err
	}
	var found core.Chunker = chunker{p}
	if p.Module.IsBuiltin("plain") {
		found = plainChunker{chunker{p}}
	}
	for _, route := range slices.Backward(routes) {
		p, err := route.plugin(h.open)
		if err != nil {
			return nil, err
		}
		if p.Kind == chunkerKind {
			found = firstInLine{chunker{p}, found}
		}
	}
	return found, nil
}

// A firstInLine is a chunker, with the one that gets what it declines.
type firstInLine struct {
	first chunker
	next  core.Chunker
}

func (l firstInLine) Identity() string {
	p := l.first.plugin
	return p.Name + "@" + p.HashWithOptions(p.Identity+l.next.Identity())
}

func (l firstInLine) Chunk(ctx context.Context, doc core.Document) (core.Chunked, error) {
	out, err := l.first.Chunk(ctx, doc)
	if errors.Is(err, ErrDeclined) {
		return l.next.Chunk(ctx, doc)
	}
	return out, err
}

// builtinChunker names the one that suits a media type.
func builtinChunker(mediaType string) string {
	switch mediatype.Essence(mediaType) {
	case mediatype.Markdown, "text/x-markdown", mediatype.PDF, mediatype.Docx, mediatype.Outline, mediatype.Pages:
		return "markdown"
	case mediatype.HTML, "application/xhtml+xml":
		return "html"
	}
	if mediatype.Language(mediaType) != "" {
		return "code"
	}
	return "plain"
}

type chunker struct{ plugin *runtime.Plugin }

func (ch chunker) Identity() string { return ch.plugin.Identity }

// A declinedError is an ErrDeclined, and a failure for a caller who has no next in line.
type declinedError struct{ error }

func (e declinedError) Unwrap() []error { return []error{e.error, ErrDeclined} }

func (ch chunker) Chunk(ctx context.Context, doc core.Document) (core.Chunked, error) {
	k := &chunkerCall{doc: doc}
	k.Call = runtime.Call{Entry: chunkEntry, Scope: doc.Scope, Input: doc.Text, Arg: k.argument, State: k}
	if err := ch.plugin.Run(ctx, &k.Call); errors.Is(err, ErrDeclined) {
		return core.Chunked{}, declinedError{ch.plugin.Failed("it declined a text for which it was named: name another chunker, or choose it by files or media_types")}
	} else if err != nil {
		return core.Chunked{}, err
	}
	k.endSection()
	if id, repeated := repeatedID(k.out.Sections); repeated {
		return core.Chunked{}, ch.plugin.Failed("it gave two sections the id %q", id)
	}
	return k.out, nil
}

// A chunkerCall is one call of a chunker, and what it has produced so far.
type chunkerCall struct {
	runtime.Call
	doc core.Document
	out core.Chunked
	// from and to span the current section's chunks in the input.
	from, to uint32
	chunks   int
	size     int
	// longestCounted is the length of the longest text whose tokens it has had counted.
	longestCounted int
}

func (k *chunkerCall) argument(key string) (string, bool) {
	switch key {
	case "source":
		return k.doc.Source, true
	case "media_type":
		return k.doc.MediaType, true
	case "max_tokens":
		return strconv.Itoa(k.doc.MaxTokens), true
	}
	return "", false
}

// takeOutput checks text that the guest hands over, and counts it as output.
func (k *chunkerCall) takeOutput(what string, limit int, ptr, size uint64) []byte {
	b := k.TextBytes(what, limit, ptr, size)
	k.size += len(b)
	if k.size > maxOutput {
		k.Refuse("it produced more than %s from one document", runtime.FormatSize(maxOutput))
	}
	k.reserve(len(b))
	return b
}

// reserve charges the request for bytes that the host is about to keep, or ends the call.
func (k *chunkerCall) reserve(bytes int) {
	if k.doc.Reserve == nil {
		return
	}
	if err := k.doc.Reserve(bytes); err != nil {
		k.Abort(err)
	}
}

func (k *chunkerCall) section(stack []uint64) {
	k.startSection(string(k.takeOutput("a section's id", limits.SectionID, stack[0], stack[1])))
}

func (k *chunkerCall) startSection(id string) {
	k.endSection()
	n := len(k.out.Sections) + 1
	if n > limits.Sections {
		k.Refuse("it made more than %d sections", limits.Sections)
	}
	k.reserve(recordSize)
	if id == "" {
		id = strconv.Itoa(n)
	}
	k.out.Sections = append(k.out.Sections, core.Section{ID: id})
	k.from, k.to = math.MaxUint32, 0
}

// current returns the current section, starting one if there is none.
func (k *chunkerCall) current() *core.Section {
	if len(k.out.Sections) == 0 {
		k.startSection("")
	}
	return &k.out.Sections[len(k.out.Sections)-1]
}

// endSection gives the current section its default location.
func (k *chunkerCall) endSection() {
	if len(k.out.Sections) == 0 {
		return
	}
	if s := k.current(); s.Location == nil && len(s.Chunks) > 0 {
		s.Location = defaultLocation(k.from, k.to)
	}
}

func defaultLocation(from, to uint32) []byte {
	b := append(make([]byte, 0, 32), `{"from":`...)
	b = append(strconv.AppendUint(b, uint64(from), 10), `,"to":`...)
	return append(strconv.AppendUint(b, uint64(to), 10), '}')
}

func (k *chunkerCall) chunk(stack []uint64) {
	b := k.takeOutput("a chunk", limits.ChunkText, stack[0], stack[1])
	from, to := uint32(stack[2]), uint32(stack[3])
	if from > to || int(to) > len(k.Input) {
		k.Refuse("it placed a chunk at bytes %d to %d of an input of %d", from, to, len(k.Input))
	}
	k.chunks++
	if k.chunks > limits.Chunks {
		k.Refuse("it made more than %d chunks", limits.Chunks)
	}
	k.reserve(recordSize)
	// Most chunks are a piece of the input, and need no copy.
	text := k.Input[from:to]
	if text != string(b) {
		text = string(b)
	}
	s := k.current()
	s.Chunks = append(s.Chunks, core.Chunk{Text: text})
	k.from, k.to = min(k.from, from), max(k.to, to)
}

func (k *chunkerCall) set(stack []uint64) {
	key := k.Text("a key", maxSetKey, stack[0], stack[1])
	value := func(limit int) string { return string(k.takeOutput(key, limit, stack[2], stack[3])) }
	switch key {
	case "title":
		k.out.Title = value(limits.Heading)
	case "at":
		k.out.At = value(limits.At)
	case "heading":
		k.current().Heading = value(limits.Heading)
	case "section.at":
		k.current().At = value(limits.At)
	case "context":
		s := k.current()
		if len(s.Context) == limits.ContextItems {
			k.Refuse("it gave a section more than %d context items", limits.ContextItems)
		}
		s.Context = append(s.Context, value(limits.ContextItem))
	case "location":
		location := bytes.TrimSpace([]byte(value(limits.Location)))
		if !json.Valid(location) || location[0] != '{' {
			k.Refuse("location is not a JSON object")
		}
		k.current().Location = location
	default:
		if name, field := takeField(&k.Call, key, value); field != nil {
			items, _ := field.([]any)
			k.reserve(len(name) + (1+len(items))*valueSize)
			setField(&k.Call, &k.out.Fields, name, field)
		} else {
			delete(k.out.Fields, name)
		}
	}
}

func (k *chunkerCall) countTokens(stack []uint64) {
	text := k.TextBytes("the text to count", maxOutput, stack[0], stack[1])
	// One copy lives at a time, and the request has paid for one as long as its input.
	if more := len(text) - max(k.longestCounted, len(k.Input)); more > 0 {
		k.reserve(more)
		k.longestCounted = len(text)
	}
	n, err := k.doc.CountTokens(string(text))
	if err != nil {
		k.Abort(err)
	}
	stack[0] = uint64(n)
}

func repeatedID(sections []core.Section) (string, bool) {
	seen := make(map[string]bool, len(sections))
	for _, s := range sections {
		if seen[s.ID] {
			return s.ID, true
		}
		seen[s.ID] = true
	}
	return "", false
}
