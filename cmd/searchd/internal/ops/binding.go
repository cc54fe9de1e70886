package ops

import (
	"fmt"
	"net/url"
	"reflect"
	"strconv"
	"strings"

	"searchd/cmd/searchd/internal/wire"
	"searchd/core"
	"searchd/internal/limits"
)

// A Binding says how a request travels over HTTP, for the server and the client
// alike. It comes from the tags of the request's type:
//
//	query:"key"  a parameter of the query string, left out when it is zero
//	path:"name"  the {name} of the path
//	body:"raw"   the body, as bytes
//	body:"json"  the body, as JSON
//
// A struct with fields and none of these tags is itself the JSON body.
type Binding struct {
	// Params are the keys of the query string, besides the "ref" of a Scoped operation.
	Params []Param
	// Body is the type of the body: nil for none, []byte for a raw one, or else that of its JSON.
	Body reflect.Type

	// These index the request's fields, and are nil where there is no such field.
	nameField, bodyField []int
}

// A Param is one key of the query string. Its type is string, bool, *bool (true unless it is given), int (a count),
// uint64 (a version) or []string (names with commas between them).
type Param struct {
	Name string
	Type reflect.Type
	// Max is the largest value of an int. The least is 1.
	Max int

	field []int
}

// paramMax has the largest value of each parameter of type int.
var paramMax = map[string]int{"limit": limits.Page, "max_tokens": limits.Tokens}

func bindingOf[In any]() (b Binding) {
	request := reflect.TypeFor[In]()
	if request.Kind() != reflect.Struct || request.NumField() == 0 {
		return b
	}
	for field := range request.Fields() {
		switch key := field.Tag.Get("query"); {
		case key != "":
			b.Params = append(b.Params, newParam(key, field))
		case field.Tag.Get("path") != "":
			b.nameField = field.Index
		case field.Tag.Get("body") != "":
			b.Body, b.bodyField = field.Type, field.Index
		}
	}
	if b.Params == nil && b.nameField == nil && b.bodyField == nil {
		b.Body = request
	}
	return b
}

func newParam(key string, field reflect.StructField) Param {
	p := Param{Name: key, Type: field.Type, field: field.Index}
	switch reflect.Zero(field.Type).Interface().(type) {
	case string, bool, *bool, uint64, []string:
		return p
	case int:
		p.Max = paramMax[key]
	}
	if p.Max == 0 {
		panic("ops: the parameter " + key + " has a type that cannot be bound, or is an int that paramMax lacks")
	}
	return p
}

// An Encoded is a request as HTTP carries it.
type Encoded struct {
	// Name is the {name} of the path, not escaped.
	Name  string
	Query url.Values
	Body  []byte
	// Room, if set, is asked for the memory of all that has been decoded, as that grows.
	Room func(decoded int) error
}

// HasJSONBody reports whether the request has a body, and that body is JSON.
func (b *Binding) HasJSONBody() bool { return b.Body != nil && b.Body != reflect.TypeFor[[]byte]() }

// Decode fills a call's request, which must be zero. A raw body is not copied.
func (c Call) Decode(e Encoded) error {
	b, in := &c.Op.Binding, reflect.ValueOf(c.In).Elem()
	for _, p := range b.Params {
		if !e.Query.Has(p.Name) {
			continue
		}
		if err := p.parse(e.Query.Get(p.Name), in.FieldByIndex(p.field)); err != nil {
			return err
		}
	}
	if b.nameField != nil {
		in.FieldByIndex(b.nameField).SetString(e.Name)
	}
	if b.bodyField != nil {
		in = in.FieldByIndex(b.bodyField)
	}
	if b.HasJSONBody() {
		return wire.DecodeWithRoom(e.Body, in.Addr().Interface(), e.Room)
	}
	if b.bodyField != nil {
		in.SetBytes(e.Body)
	}
	return nil
}

func (p Param) parse(text string, field reflect.Value) (err error) {
	switch value := field.Addr().Interface().(type) {
	case *string:
		*value = text
	case *[]string:
		*value = strings.FieldsFunc(text, func(r rune) bool { return r == ',' })
	case **bool:
		*value = new(bool)
		return p.parse(text, field.Elem())
	case *bool:
		if text != "true" && text != "false" {
			return wire.Errorf(core.ErrInvalid, "%s: must be true or false", p.Name)
		}
		*value = text == "true"
	case *int:
		n, err := strconv.ParseUint(text, 10, 31)
		if err != nil || n < 1 || int(n) > p.Max {
			return wire.Errorf(core.ErrInvalid, "%s: must be a whole number from 1 to %d", p.Name, p.Max)
		}
		*value = int(n)
	case *uint64:
		*value, err = strconv.ParseUint(text, 10, 64)
		if err != nil && text != "" {
			return wire.Errorf(core.ErrInvalid, "%s: must be a version, which is a whole number from 0", p.Name)
		}
	}
	return nil
}

// Encode is the reverse of Decode.
func (c Call) Encode() (e Encoded, err error) {
	b, in := &c.Op.Binding, reflect.ValueOf(c.In).Elem()
	e.Query = url.Values{}
	for _, p := range b.Params {
		field := in.FieldByIndex(p.field)
		if names, ok := field.Interface().([]string); ok {
			e.Query.Set(p.Name, strings.Join(names, ","))
		} else if !field.IsZero() {
			e.Query.Set(p.Name, fmt.Sprint(reflect.Indirect(field)))
		}
	}
	if b.nameField != nil {
		// A name such as "" or ".." would make the path that of another route.
		e.Name = in.FieldByIndex(b.nameField).String()
		if err := core.CheckRefName(e.Name); err != nil {
			return e, err
		}
	}
	if b.bodyField != nil {
		in = in.FieldByIndex(b.bodyField)
	}
	if b.HasJSONBody() {
		e.Body, err = wire.MarshalRequest(in.Interface())
	} else if b.bodyField != nil {
		e.Body = in.Bytes()
	}
	return e, err
}
