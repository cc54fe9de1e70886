package wire

import (
	"bytes"
	"encoding/base64"
	"encoding/binary"
	"math"
	"slices"
	"strconv"

	"github.com/go-json-experiment/json/jsontext"

	"searchd/core"
	"searchd/internal/limits"
)

// vector reads base64 of little-endian float32, or an array of numbers.
func (r *reader) vector() (v core.Vector) {
	switch r.peek() {
	case '"':
		v = r.base64Vector()
	case '[':
		var buffer [1024]float32
		elements := buffer[:0]
		for range r.items() {
			elements = append(elements, r.vectorElement())
		}
		v = append(v, elements...)
	default:
		r.failWrongKind("a base64 string or an array of numbers")
	}
	r.took(4 * len(v))
	if len(v) == 0 {
		r.fail("must not be empty; give one number for each dimension or leave the key out")
	}
	return v
}

func (r *reader) base64Vector() core.Vector {
	text := r.bytes()
	encoding := base64.StdEncoding
	if !bytes.HasSuffix(text, []byte("=")) {
		encoding = base64.RawStdEncoding
	}
	var buffer [4 * 1024]byte
	packed, err := encoding.AppendDecode(buffer[:0], text)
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

func (r *reader) vectorElement() float32 {
	if !r.expect('0', "a number") {
		return 0
	}
	f, err := strconv.ParseFloat(string(r.raw()), 32)
	if err != nil {
		r.fail("is beyond the range of a 32-bit float; scale the vector down")
	}
	return float32(f)
}

// location reads any object, and keeps its text as it was sent, less the white space.
func (r *reader) location() []byte {
	if !r.expect('{', "an object") {
		return nil
	}
	v := jsontext.Value(slices.Clone(r.raw()))
	r.took(len(v))
	if r.err != nil {
		return nil
	}
	if len(r.path)+nestingOf(v) > limits.Nesting {
		r.failTooDeep()
	} else if err := v.Compact(); err != nil {
		r.failSyntax(err)
	}
	return v
}

// nestingOf counts the levels of a valid JSON value.
func nestingOf(v []byte) (deepest int) {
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

// fields reads those of a source, a patch or a query. Core joins the keys of nested ones.
func (r *reader) fields(keepNulls bool) core.Fields {
	if r.skipNull() {
		return nil
	}
	remaining := limits.ListItems
	return r.nestedFields(keepNulls, &remaining)
}

// nestedFields reads an object, and counts down the keys that all of them may still have.
func (r *reader) nestedFields(keepNulls bool, remaining *int) core.Fields {
	fields := core.Fields{}
	r.took(mapBytes)
	for key := range r.members() {
		name := string(key)
		r.took(entryBytes + len(name))
		if !keepNulls && r.skipNull() {
			continue
		}
		*remaining--
		switch kind := r.peek(); {
		case *remaining < 0:
			r.fail("is past the limit on the number of fields; send fewer")
		case kind == '{' && len(r.path) >= limits.Nesting:
			r.failTooDeep()
		case kind == '{':
			fields[name] = r.nestedFields(keepNulls, remaining)
		case kind == '[':
			fields[name] = r.list(func() any { return r.scalar("a string, a number or a boolean") })
		case r.skipNull():
			fields[name] = nil
		default:
			fields[name] = r.scalar("a string, a number, a boolean or an array of those")
		}
	}
	return fields
}

func (r *reader) namedWeights() core.NamedWeights {
	weights := core.NamedWeights{}
	r.took(mapBytes)
	for key := range r.members() {
		name := string(key)
		r.took(entryBytes + len(name))
		if len(weights) == limits.Fields {
			r.fail("is past the limit on the number of fields; send fewer")
		}
		weights[name] = r.float(0, limits.Weight)
	}
	return weights
}

func (r *reader) scalar(wanted string) any {
	switch r.peek() {
	case '"':
		return r.string()
	case 't', 'f':
		return r.boolean()
	case '0':
		return r.number()
	}
	r.failWrongKind(wanted)
	return nil
}

// number reads a float64 if the text has a point or an exponent, and otherwise an int64.
// It never converts one to the other, which could lose digits.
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

// filter reads any JSON object. Core checks what it means.
func (r *reader) filter() core.Filter {
	if r.skipNull() {
		return nil
	}
	remaining := limits.ListItems
	return r.conditions(&remaining)
}

// conditions reads an object, and counts down the values that the whole filter may still have.
func (r *reader) conditions(remaining *int) core.Filter {
	f := core.Filter{}
	r.took(mapBytes)
	for key := range r.members() {
		name := string(key)
		r.took(entryBytes + len(name))
		f[name] = r.condition(remaining)
	}
	return f
}

func (r *reader) condition(remaining *int) any {
	*remaining--
	switch kind := r.peek(); {
	case *remaining < 0:
		r.fail("is far past the limits of a filter; send a smaller one")
	case (kind == '{' || kind == '[') && len(r.path) >= limits.Nesting:
		r.failTooDeep()
	case kind == '{':
		return r.conditions(remaining)
	case kind == '[':
		return r.list(func() any { return r.condition(remaining) })
	case !r.skipNull():
		return r.scalar("a value")
	}
	return nil
}
