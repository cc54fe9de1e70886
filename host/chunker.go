package host

import (
	"bytes"
	"context"
	"encoding/json"
	"math"
	"strconv"
	"strings"
	"time"

	"searchd/core"
	"searchd/internal/limits"
)

// What a chunker may produce from one document, besides package limits. core
// checks the result again as an upsert; the checks here stop a runaway guest
// early, and under its own name.
const (
	maxSetKey    = 128
	maxFieldJSON = 2 << 20
	maxOutput    = 256 << 20
)

const chunkEntry = "searchd_chunk"

var chunkerKind = &kind{
	name:    "chunker",
	entries: []string{chunkEntry},
	imports: []hostFunc{
		{"section", "ii", "", whileChunking((*chunking).section)},
		{"set", "iiii", "", whileChunking((*chunking).set)},
		{"chunk", "iiii", "", whileChunking((*chunking).chunk)},
		{"count_tokens", "ii", "i", whileChunking((*chunking).countTokens)},
	},
	memory:  512 << 20,
	timeout: time.Minute,
	// A long document must not hold up the short ones behind it.
	spare: 2,
}

// Chunker implements core.Plugins.
func (h *Host) Chunker(name, mediaType string) (core.Chunker, error) {
	if name == core.AutoChunker {
		name = autoChunker(mediaType)
	}
	p, err := h.plugin(name, chunkerKind)
	if err != nil {
		return nil, err
	}
	return chunker{p}, nil
}

type chunker struct{ plugin *plugin }

func (ch chunker) Identity() string { return ch.plugin.identity }

func (ch chunker) Chunk(ctx context.Context, doc core.Document) (core.Chunked, error) {
	k := &chunking{doc: doc}
	k.call = call{scope: doc.Scope, input: doc.Text, arg: k.argument, state: k}
	if err := ch.plugin.run(ctx, chunkEntry, &k.call); err != nil {
		return core.Chunked{}, err
	}
	k.endSection()
	if id, repeated := repeatedID(k.out.Sections); repeated {
		return core.Chunked{}, ch.plugin.failed("it gave two sections the id %q", id)
	}
	return k.out, nil
}

// A chunking is one call of a chunker, and what it has produced so far.
type chunking struct {
	call
	doc core.Document
	out core.Chunked
	// from and to span the current section's chunks in the input.
	from, to uint32
	chunks   int
	size     int
}

func whileChunking(fn func(*chunking, []uint64)) func(*call, []uint64) {
	return func(c *call, stack []uint64) {
		k := c.state.(*chunking)
		if c != &k.call {
			c.refuse("it used a chunker's import outside %s", chunkEntry)
		}
		fn(k, stack)
	}
}

func (k *chunking) argument(key string) (string, bool) {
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

// take checks text that the guest hands over, and counts it as output.
func (k *chunking) take(what string, limit int, ptr, size uint64) []byte {
	b := k.textBytes(what, limit, ptr, size)
	if k.size += len(b); k.size > maxOutput {
		k.refuse("it produced more than %s from one document", formatSize(maxOutput))
	}
	return b
}

func (k *chunking) section(stack []uint64) {
	k.startSection(string(k.take("a section's id", limits.SectionID, stack[0], stack[1])))
}

func (k *chunking) startSection(id string) {
	k.endSection()
	n := len(k.out.Sections) + 1
	if n > limits.Sections {
		k.refuse("it made more than %d sections", limits.Sections)
	}
	if id == "" {
		id = strconv.Itoa(n)
	}
	k.out.Sections = append(k.out.Sections, core.Section{ID: id})
	k.from, k.to = math.MaxUint32, 0
}

// current returns the current section, starting one if there is none.
func (k *chunking) current() *core.Section {
	if len(k.out.Sections) == 0 {
		k.startSection("")
	}
	return &k.out.Sections[len(k.out.Sections)-1]
}

// endSection gives the current section its default location.
func (k *chunking) endSection() {
	if len(k.out.Sections) == 0 {
		return
	}
	if s := k.current(); s.Location == nil && len(s.Chunks) > 0 {
		b := append(make([]byte, 0, 32), `{"from":`...)
		b = append(strconv.AppendUint(b, uint64(k.from), 10), `,"to":`...)
		s.Location = append(strconv.AppendUint(b, uint64(k.to), 10), '}')
	}
}

func (k *chunking) chunk(stack []uint64) {
	b := k.take("a chunk", limits.ChunkText, stack[0], stack[1])
	from, to := uint32(stack[2]), uint32(stack[3])
	if from > to || int(to) > len(k.input) {
		k.refuse("it placed a chunk at bytes %d to %d of an input of %d", from, to, len(k.input))
	}
	if k.chunks++; k.chunks > limits.Chunks {
		k.refuse("it made more than %d chunks", limits.Chunks)
	}
	// Most chunks are a piece of the input, and need no copy.
	text := k.input[from:to]
	if text != string(b) {
		text = string(b)
	}
	s := k.current()
	s.Chunks = append(s.Chunks, core.Chunk{Text: text})
	k.from, k.to = min(k.from, from), max(k.to, to)
}

func (k *chunking) set(stack []uint64) {
	key := k.text("a key", maxSetKey, stack[0], stack[1])
	value := func(limit int) string { return string(k.take(key, limit, stack[2], stack[3])) }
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
			k.refuse("it gave a section more than %d context items", limits.ContextItems)
		}
		s.Context = append(s.Context, value(limits.ContextItem))
	case "location":
		location := bytes.TrimSpace([]byte(value(limits.Location)))
		if !json.Valid(location) || location[0] != '{' {
			k.refuse("location is not a JSON object")
		}
		k.current().Location = location
	default:
		if key != printable(key) {
			k.refuse("it set the key %q, which holds a control character or ends in a space", key)
		}
		if name, ok := strings.CutPrefix(key, "field."); ok {
			k.setField(name, value(limits.FieldString))
		} else if name, ok := strings.CutPrefix(key, "field_json."); ok {
			field, ok := decodeField(value(maxFieldJSON))
			if !ok {
				k.refuse("%s is not a JSON string, number, boolean, null, or array of the first three", key)
			}
			k.setField(name, field)
		} else {
			k.refuse("it set the unknown key %q", key)
		}
	}
}

func (k *chunking) setField(name string, value any) {
	if value == nil {
		delete(k.out.Fields, name)
		return
	}
	if k.out.Fields == nil {
		k.out.Fields = core.Fields{}
	}
	if k.out.Fields[name] = value; len(k.out.Fields) > limits.Fields {
		k.refuse("it set more than %d fields", limits.Fields)
	}
}

func (k *chunking) countTokens(stack []uint64) {
	n, err := k.doc.CountTokens(k.text("the text to count", maxOutput, stack[0], stack[1]))
	if err != nil {
		k.abort(err)
	}
	stack[0] = uint64(n)
}

// decodeField reads a field's value, keeping integers exact.
func decodeField(text string) (any, bool) {
	var value any
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.UseNumber()
	if !json.Valid([]byte(text)) || decoder.Decode(&value) != nil {
		return nil, false
	}
	if value == nil {
		return nil, true
	}
	items, isArray := value.([]any)
	if !isArray {
		return scalar(value)
	}
	for i, item := range items {
		var ok bool
		if items[i], ok = scalar(item); !ok {
			return nil, false
		}
	}
	return items, true
}

func scalar(value any) (any, bool) {
	switch value := value.(type) {
	case string, bool:
		return value, true
	case json.Number:
		if n, err := value.Int64(); err == nil {
			return n, true
		}
		f, err := value.Float64()
		return f, err == nil
	}
	return nil, false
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
