package wire

import (
	"cmp"
	"encoding/base64"
	stdjson "encoding/json"
	"fmt"
	"math"
	"reflect"
	"strconv"
	"strings"

	"searchd/core"
	"searchd/internal/limits"
)

// Decode reads the body of a request of type T by the tags of its fields: see [Key].
func Decode[T any](body []byte) (v T, err error) {
	err = DecodeInto(body, &v)
	return v, err
}

// DecodeInto is Decode for a pointer to a zero request, which a failure leaves zero.
// It allocates only what the request points to.
//
// The library's tokenizer checks the syntax, but its Unmarshal is not used. That cannot
// tell an absent key from a zero, nor stop a list before it has filled the memory.
func DecodeInto(body []byte, request any) error { return DecodeWithRoom(body, request, nil) }

// DecodeWithRoom is DecodeInto that asks room, unless it is nil, for the memory of all that
// it has decoded so far. It stops at room's first error, and returns that.
func DecodeWithRoom(body []byte, request any, room func(decoded int) error) error {
	if step, ok := request.(*Step[core.JointQuery]); ok {
		return decodeStep(body, step)
	}
	v := reflect.ValueOf(request).Elem()
	if len(body) == 0 && BodyIsOptional(v.Type()) {
		return nil
	}
	err := read(body, room, func(r *reader) { r.value(v, &noRules) })
	if err != nil {
		v.SetZero()
	}
	return err
}

// BodyIsOptional reports whether an empty body stands for the zero request of a type.
func BodyIsOptional(t reflect.Type) bool {
	return t == reflect.TypeFor[core.Check]() || t == reflect.TypeFor[core.NewRef]() || t == reflect.TypeFor[core.Reindex]()
}

// noRules is for what is not the value of a key: the whole body, or an item of a list.
var noRules Key

// value reads the next value into v, which is zero and addressable.
func (r *reader) value(v reflect.Value, key *Key) {
	switch v.Kind() {
	case reflect.String:
		if v.Type() == reflect.TypeFor[core.Group]() {
			v.SetString(string(r.group()))
			break
		}
		v.SetString(r.string())
	case reflect.Bool:
		v.SetBool(r.boolean())
	case reflect.Int, reflect.Int64:
		if v.Type() == reflect.TypeFor[core.Rerank]() {
			v.SetInt(int64(r.rerank()))
			break
		}
		v.SetInt(int64(r.integer(uint64(key.Min), cmp.Or(uint64(key.Max), math.MaxInt64))))
	case reflect.Uint64:
		v.SetUint(r.integer(uint64(key.Min), cmp.Or(uint64(key.Max), math.MaxUint64)))
	case reflect.Float64:
		v.SetFloat(r.float(key.Min, key.Max))
	case reflect.Pointer:
		r.took(int(v.Type().Elem().Size()))
		v.Set(reflect.New(v.Type().Elem()))
		r.value(v.Elem(), key)
	case reflect.Struct:
		if v.Type() == reflect.TypeFor[Search]() {
			r.search(v.Addr().Interface().(*Search))
			break
		}
		if v.Type() == reflect.TypeFor[core.Sort]() && r.peek() == '[' {
			r.sortKeys(v.Addr().Interface().(*core.Sort))
			break
		}
		r.object(v)
	default:
		r.collection(v, key)
	}
	if key.NonEmpty && v.Kind() != reflect.Pointer && v.Len() == 0 {
		r.fail("must not be empty; give a value or leave the key out")
	}
}

// collection reads a list, or one of the types whose JSON form is written by hand.
func (r *reader) collection(v reflect.Value, key *Key) {
	switch v.Type() {
	case reflect.TypeFor[core.Vector]():
		*v.Addr().Interface().(*core.Vector) = r.vector()
	case reflect.TypeFor[core.Fields]():
		v.Set(reflect.ValueOf(r.fields(key.keepNulls)))
	case reflect.TypeFor[core.NamedWeights]():
		v.Set(reflect.ValueOf(r.namedWeights()))
	case reflect.TypeFor[core.Ranges]():
		v.Set(reflect.ValueOf(r.ranges()))
	case reflect.TypeFor[core.Filter]():
		v.Set(reflect.ValueOf(r.filter()))
	case reflect.TypeFor[stdjson.RawMessage]():
		v.SetBytes(r.location())
	case reflect.TypeFor[[]byte]():
		decoded, err := base64.StdEncoding.DecodeString(r.string())
		if err != nil {
			r.fail("must be base64; keep it as it was exported")
		}
		v.SetBytes(decoded)
	default:
		r.slice(v)
	}
}

func (r *reader) slice(v reflect.Value) {
	if v.Kind() != reflect.Slice {
		panic(fmt.Sprintf("wire: a request cannot hold a %v", v.Type()))
	}
	for i := range r.items() {
		had := v.Cap()
		v.Grow(1)
		r.took((v.Cap() - had) * int(v.Type().Elem().Size()))
		v.SetLen(i + 1)
		r.value(v.Index(i), &noRules)
	}
	if v.IsNil() { // To core, an empty list is not the same as none.
		v.Set(reflect.MakeSlice(v.Type(), 0, 0))
	}
}

func (r *reader) object(v reflect.Value) {
	l := layoutOf(v.Type())
	var given uint64 // a bit for each key that has a value
	for name := range r.members() {
		i, known := l.positions[string(name)]
		switch {
		case !known:
			r.failUnknownKey(v.Type(), string(name))
		case r.peek() == 'n':
			r.nullMember(v, &l.keys[i])
		default:
			r.value(v.FieldByIndex(l.keys[i].Field.Index), &l.keys[i])
			given |= 1 << i
		}
	}
	for _, i := range l.required {
		enough := uint64(1) << i
		if other := l.keys[i].Unless; other != "" {
			enough |= 1 << l.positions[other]
		}
		if given&enough == 0 {
			r.failBelow([]string{l.keys[i].Name}, "is required")
		}
	}
}

// nullMember reads a null that is the value of one of an object's keys.
func (r *reader) nullMember(object reflect.Value, key *Key) {
	field := object.FieldByIndex(key.Field.Index)
	if key.Required && key.Unless == "" && !key.NonEmpty && field.Kind() != reflect.Slice {
		r.value(field, key) // It fails, and says which kind of value is wanted.
		return
	}
	r.skipToken()
	switch {
	case key.NotNull:
		r.fail("is null, and would hide nothing; give a condition, or leave it out")
	case key.nullSets != "":
		object.FieldByName(key.nullSets).SetBool(true)
	case key.nullIsFalse:
		field.Set(reflect.ValueOf(new(false)))
	}
}

func (r *reader) failUnknownKey(t reflect.Type, name string) {
	var known []string
	for _, key := range Keys(t) {
		known = append(known, key.Name)
	}
	last := len(known) - 1
	switch {
	case name == "scopes" && t == reflect.TypeFor[core.Query]():
		r.fail("the path names the scope; for several, use POST /v1/_search")
	case last <= 0:
		r.fail("unknown key; the only key here is %s", strings.Join(known, ""))
	default:
		r.fail("unknown key; the keys here are %s and %s", strings.Join(known[:last], ", "), known[last])
	}
}

func (r *reader) string() string {
	text := r.bytes()
	r.took(len(text))
	return string(text)
}

func (r *reader) boolean() bool {
	kind := r.peek()
	if kind != 't' && kind != 'f' {
		r.failWrongKind("true or false")
		return false
	}
	r.skipToken()
	return kind == 't'
}

func (r *reader) rerank() core.Rerank {
	switch kind := r.peek(); {
	case kind == '0':
		return core.Rerank(r.integer(0, limits.Results))
	case kind != 't' && kind != 'f':
		r.failWrongKind("true, or how many hits to rerank")
	case r.boolean():
		return core.RerankUsual
	}
	return 0
}

// integer reads a whole number from least to most.
func (r *reader) integer(least, most uint64) uint64 {
	if !r.expect('0', "a whole number") {
		return 0
	}
	n, err := strconv.ParseUint(string(r.raw()), 10, 64)
	if err != nil || n < least || n > most {
		r.fail("must be a whole number from %d to %d", least, most)
	}
	return n
}

// float reads a number from least to most, or any number if most is zero.
func (r *reader) float(least, most float64) float64 {
	if !r.expect('0', "a number") {
		return 0
	}
	f, _ := strconv.ParseFloat(string(r.raw()), 64) // What overflows is infinite, which core refuses.
	if most != 0 && (f < least || f > most) {
		r.fail("must be %v to %v", least, most)
	}
	return f
}
