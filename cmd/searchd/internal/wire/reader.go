package wire

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"iter"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/go-json-experiment/json/jsontext"

	"searchd/core"
	"searchd/internal/limits"
)

// A reader walks a request token by token. The library checks syntax, UTF-8
// and repeated keys. It keeps the first failure, after which every loop ends
// and what is read is meaningless, so callers need no error checks.
type reader struct {
	dec     jsontext.Decoder
	input   bytes.Buffer
	scratch []byte
	// path leads to the value being read.
	path []pathStep
	err  error

	// room, if set, is asked for the memory of all that has been decoded, as that grows.
	room           func(decoded int) error
	decoded, asked int
}

// A pathStep is a key as the body has it, quotes included, or else an index.
type pathStep struct {
	key   []byte
	index int
}

var readers = sync.Pool{New: func() any { return new(reader) }}

// read has readValue read the one value of a body, and returns the first failure.
func read(body []byte, room func(decoded int) error, readValue func(*reader)) error {
	r := readers.Get().(*reader)
	// The decoder reads a bytes.Buffer in place, so tokens stay valid.
	r.input = *bytes.NewBuffer(bytes.TrimPrefix(body, []byte("\uFEFF")))
	r.dec.Reset(&r.input)
	r.path, r.err, r.room, r.decoded, r.asked = r.path[:0], nil, room, 0, 0

	readValue(r)
	if r.err == nil {
		if _, err := r.dec.ReadToken(); err != io.EOF {
			r.fail("has more after its object; send one JSON object")
		}
	}
	failure := r.err
	r.room = nil
	if len(body) <= 1<<20 { // A pooled reader would keep a large body in memory.
		readers.Put(r)
	}
	return failure
}

// What decoding takes besides the bytes of strings and the size of structs: an item of a
// list of any values, an entry of a map, and a map.
const (
	itemBytes  = 32
	entryBytes = 80
	mapBytes   = 320
)

// askEvery is the growth after which room is asked again.
const askEvery = 64 << 10

// took counts memory that the decoded request holds.
func (r *reader) took(bytes int) {
	r.decoded += bytes
	if r.room != nil && r.decoded-r.asked >= askEvery && r.err == nil {
		r.asked, r.err = r.decoded, r.room(r.decoded)
	}
}

func (r *reader) fail(format string, args ...any) {
	r.failBelow(nil, format, args...)
}

// failBelow fails with the path of the value that the given keys lead to from the current one.
func (r *reader) failBelow(below []string, format string, args ...any) {
	if r.err != nil {
		return
	}
	var path string
	for _, s := range r.path {
		if s.key == nil {
			path += "[" + strconv.Itoa(s.index) + "]"
		} else {
			path = withKey(path, string(r.unquote(s.key)))
		}
	}
	for _, key := range below[:min(len(below), limits.Nesting)] {
		path = withKey(path, key)
	}
	r.err = Errorf(core.ErrInvalid, "%s: %s", cmp.Or(path, "body"), fmt.Sprintf(format, args...))
}

// withKey adds a key to a JSON path, in brackets unless it is a plain word.
func withKey(path, key string) string {
	const plain = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-$"
	switch {
	case key == "" || len(key) > 64 || strings.Trim(key, plain) != "":
		return path + "[" + Quote(key) + "]"
	case path == "":
		return key
	}
	return path + "." + key
}

// failSyntax reports what the tokenizer refused.
func (r *reader) failSyntax(err error) {
	syntax, ok := errors.AsType[*jsontext.SyntacticError](err)
	if !ok {
		r.fail("is empty; send a JSON object")
		return
	}
	below := slices.Collect(syntax.JSONPointer.Tokens())
	below = below[min(len(below), len(r.path)):]
	switch {
	case len(r.path)+len(below) > limits.Nesting:
		r.failTooDeep()
	case errors.Is(err, jsontext.ErrDuplicateName):
		r.failBelow(below, "this key appears twice; send it once")
	case errors.Is(err, io.ErrUnexpectedEOF):
		r.failBelow(below, "the JSON ends early, at byte %d; send the whole object", syntax.ByteOffset)
	default:
		r.failBelow(below, "not valid JSON at byte %d: %v", syntax.ByteOffset, syntax.Err)
	}
}

func (r *reader) failTooDeep() {
	r.fail("nests deeper than the limit of %d levels for the whole body; flatten it", limits.Nesting)
}

// peek returns the next token's kind, or zero after a failure.
func (r *reader) peek() jsontext.Kind {
	if r.err != nil {
		return 0
	}
	kind := r.dec.PeekKind()
	if kind == 0 {
		r.skipToken()
	}
	return kind
}

func (r *reader) skipToken() {
	if _, err := r.dec.ReadToken(); err != nil {
		r.failSyntax(err)
	}
}

// raw returns the next value as the body has it.
func (r *reader) raw() []byte {
	v, err := r.dec.ReadValue()
	if err != nil {
		r.failSyntax(err)
	}
	return v
}

// expect fails, saying what is wanted, unless the next token is of that kind.
func (r *reader) expect(kind jsontext.Kind, wanted string) bool {
	if r.peek() != kind {
		r.failWrongKind(wanted)
	}
	return r.err == nil
}

var kindNames = map[jsontext.Kind]string{
	'n': "null", 't': "a boolean", 'f': "a boolean", '"': "a string", '0': "a number", '{': "an object", '[': "an array",
}

func (r *reader) failWrongKind(wanted string) {
	if kind := r.peek(); kind != 0 {
		r.skipToken() // What only starts like a value is reported as a syntax error.
		r.fail("must be %s, not %s", wanted, kindNames[kind])
	}
}

// skipNull consumes the next value if it is null.
func (r *reader) skipNull() bool {
	if r.peek() != 'n' {
		return false
	}
	r.skipToken()
	return true
}

// members yields an object's keys; the loop's body reads each value. A key is
// valid until the next read.
func (r *reader) members() iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		for more := r.open('{', "an object"); more && r.more('}'); {
			more = yield(r.key())
			r.path = r.path[:len(r.path)-1]
		}
	}
}

// items yields once for each item of an array; the loop's body reads it.
func (r *reader) items() iter.Seq[int] {
	return func(yield func(int) bool) {
		for i, more := 0, r.open('[', "an array"); more && r.more(']'); i++ {
			if i == limits.ListItems {
				r.fail("has more than 100,000 items, which is over the limit of any list; split the request")
				return
			}
			r.path = append(r.path, pathStep{index: i})
			more = yield(i)
			r.path = r.path[:len(r.path)-1]
		}
	}
}

func (r *reader) open(kind jsontext.Kind, wanted string) bool {
	if r.expect(kind, wanted) {
		r.skipToken()
	}
	return r.err == nil
}

// more reports whether the open object or array goes on, and closes it if not.
func (r *reader) more(end jsontext.Kind) bool {
	if r.peek() == end {
		r.skipToken()
		return false
	}
	return r.err == nil
}

func (r *reader) key() []byte {
	quoted := r.raw()
	r.path = append(r.path, pathStep{key: quoted})
	return r.unquote(quoted)
}

// unquote returns the text of a valid JSON string. It is valid until the next call.
func (r *reader) unquote(quoted []byte) []byte {
	if len(quoted) < 2 {
		return nil
	}
	if bytes.IndexByte(quoted, '\\') < 0 {
		return quoted[1 : len(quoted)-1]
	}
	r.scratch, _ = jsontext.AppendUnquote(r.scratch[:0], quoted) // The tokenizer has checked it.
	return r.scratch
}

func (r *reader) bytes() []byte {
	if !r.expect('"', "a string") {
		return nil
	}
	return r.unquote(r.raw())
}

// list reads an array of a field or of a filter.
func (r *reader) list(item func() any) []any {
	all := []any{}
	for range r.items() {
		r.took(itemBytes)
		all = append(all, item())
	}
	return all
}
