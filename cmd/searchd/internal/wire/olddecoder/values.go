package olddecoder

import (
	"bytes"
	"encoding/base64"
	"encoding/binary"
	"math"
	"slices"
	"strconv"

	"github.com/go-json-experiment/json/jsontext"

	"searchd/core"
)

// vector reads base64 of little-endian float32, or an array of numbers.
func (r *reader) vector() (v core.Vector) {
	switch r.peek() {
	case 'n':
		r.token()
		return nil
	case '"':
		v = r.packedVector()
	case '[':
		var room [1024]float32
		read := room[:0]
		for range r.items() {
			read = append(read, r.element())
		}
		v = append(v, read...)
	default:
		r.wrongKind("a base64 string or an array of numbers")
	}
	if len(v) == 0 {
		r.fail("must not be empty; give one number for each dimension or leave the key out")
	}
	return v
}

func (r *reader) packedVector() core.Vector {
	text := r.bytes()
	encoding := base64.StdEncoding
	if !bytes.HasSuffix(text, []byte("=")) {
		encoding = base64.RawStdEncoding
	}
	var room [4 * 1024]byte
	packed, err := encoding.AppendDecode(room[:0], text)
	if err != nil {
		r.fail("is not standard base64; send base64 of little-endian float32, or an array of numbers")
		return nil
	}
	if len(packed)%4 != 0 {
		r.fail("decodes to %d bytes, which is not 4 for each dimension; send little-endian float32", len(packed))
		return nil
	}
	v := make(core.Vector, len(packed)/4)
	for i := range v {
		v[i] = math.Float32frombits(binary.LittleEndian.Uint32(packed[4*i:]))
	}
	return v
}

func (r *reader) element() float32 {
	if !r.expect('0', "a number") {
		return 0
	}
	f, err := strconv.ParseFloat(string(r.raw()), 32)
	if err != nil {
		r.fail("is beyond the range of a 32-bit float; scale the vector down")
	}
	return float32(f)
}

func appendVector(dst []byte, v core.Vector) []byte {
	packed := make([]byte, 0, 4*len(v))
	for _, f := range v {
		packed = binary.LittleEndian.AppendUint32(packed, math.Float32bits(f))
	}
	return append(base64.StdEncoding.AppendEncode(append(dst, '"'), packed), '"')
}

// location reads any object, and keeps all of its spelling but the white space.
func (r *reader) location() []byte {
	if r.null() || !r.expect('{', "an object") {
		return nil
	}
	v := jsontext.Value(slices.Clone(r.raw()))
	if r.err != nil {
		return nil
	}
	if len(r.path)+nesting(v) > maxNesting {
		r.tooDeep()
	} else if err := v.Compact(); err != nil {
		r.broken(err)
	}
	return v
}

// nesting counts the levels of a valid JSON value.
func nesting(v []byte) (deepest int) {
	depth, quoted := 0, false
	for i := 0; i < len(v); i++ {
		switch c := v[i]; {
		case c == '\\':
			i++
		case c == '"':
			quoted = !quoted
		case quoted:
		case c == '{' || c == '[':
			depth++
			deepest = max(deepest, depth)
		case c == '}' || c == ']':
			depth--
		}
	}
	return deepest
}

func (r *reader) fields() core.Fields {
	if r.null() {
		return nil
	}
	fields := core.Fields{}
	for key := range r.members() {
		name := string(key)
		switch {
		case r.null():
		case len(fields) == maxItems:
			r.fail("is past the limit on the number of fields; send fewer")
		case r.peek() == '[':
			fields[name] = list(r, func(r *reader) any { return r.scalar("a string, a number or a boolean") })
		default:
			fields[name] = r.scalar("a string, a number, a boolean or an array of those")
		}
	}
	return fields
}

func (r *reader) scalar(wanted string) any {
	switch kind := r.peek(); kind {
	case '"':
		return r.string()
	case 't', 'f':
		r.token()
		return kind == 't'
	case '0':
		return r.number()
	}
	r.wrongKind(wanted)
	return nil
}

// number tells an integer from a float by its spelling, and never rounds one
// into the other.
func (r *reader) number() any {
	text := r.raw()
	if bytes.ContainsAny(text, ".eE") {
		f, err := strconv.ParseFloat(string(text), 64)
		if err != nil {
			r.fail("is beyond the range of a 64-bit float; send it as a string")
		}
		return f
	}
	n, err := strconv.ParseInt(string(text), 10, 64)
	if err != nil {
		r.fail("is beyond the range of a signed 64-bit integer; send it as a string")
	}
	return n
}

func (r *reader) weight() *float64 {
	if r.null() || !r.expect('0', "a number") {
		return nil
	}
	f, _ := strconv.ParseFloat(string(r.raw()), 64) // out of range is infinite, which the engine refuses
	return &f
}

func (r *reader) boolean() bool {
	if r.null() {
		return false
	}
	kind := r.peek()
	if kind != 't' && kind != 'f' {
		r.wrongKind("true or false")
		return false
	}
	r.token()
	return kind == 't'
}
