package openapi

import (
	stdjson "encoding/json"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"searchd/cmd/searchd/internal/wire"
	"searchd/core"
)

// A generator makes JSON Schemas of Go types. It reads three tags of a field:
//
//	check   what the decoder enforces: see [wire.Key]
//	doc     the description
//	schema  keywords of JSON Schema for what core enforces or promises, separated by
//	        commas, such as maxLength=Heading, enum=asc|desc or default=10. A bound may
//	        name a [wire.Limit], is=Name stands for a named schema, and the prefix
//	        "items." applies a keyword to the items of a list.
type generator struct {
	// named is components.schemas. A type whose name is listed there is referred to,
	// and any other is written out where it is used.
	named object
	// defined has the named types that have been generated.
	defined map[reflect.Type]bool
	// inRequests has the types that requests hold. Their schemas say what is accepted,
	// even in an answer. Those of other types say what is sent.
	inRequests map[reflect.Type]bool
}

func (g *generator) markAsRequest(t reflect.Type) {
	if g.inRequests[t] {
		return
	}
	g.inRequests[t] = true
	switch t.Kind() {
	case reflect.Pointer, reflect.Slice:
		g.markAsRequest(t.Elem())
	case reflect.Struct:
		for field := range t.Fields() {
			if field.Tag.Get("json") != "-" {
				g.markAsRequest(field.Type)
			}
		}
	}
}

func reference(name string) object { return object{{"$ref", "#/components/schemas/" + name}} }

func ofType(name string) object { return object{{"type", name}} }

func (g *generator) schema(t reflect.Type) object {
	if name := t.Name(); g.named.index(name) >= 0 {
		// Types that are not structs, such as Vector, are described wholly by hand.
		if t.Kind() == reflect.Struct && !g.defined[t] {
			g.defined[t] = true
			definition := g.structSchema(t).patched(g.named.child(name))
			g.named = g.named.with(name, definition)
		}
		return reference(name)
	}
	switch t {
	case reflect.TypeFor[time.Time]():
		return ofType("string").with("format", "date-time")
	case reflect.TypeFor[stdjson.RawMessage]():
		return ofType("object")
	case reflect.TypeFor[[]byte]():
		return ofType("string")
	}
	switch t.Kind() {
	case reflect.Pointer:
		return g.schema(t.Elem())
	case reflect.Struct:
		return g.structSchema(t)
	case reflect.Map:
		return ofType("object").with("additionalProperties", g.schema(t.Elem()))
	case reflect.Slice:
		return ofType("array").with("items", g.schema(t.Elem()))
	case reflect.Array:
		return ofType("array").with("minItems", t.Len()).with("maxItems", t.Len()).with("items", g.schema(t.Elem()))
	case reflect.String:
		return ofType("string")
	case reflect.Bool:
		return ofType("boolean")
	case reflect.Int, reflect.Int64, reflect.Uint64:
		return ofType("integer").with("minimum", 0)
	case reflect.Float64:
		return ofType("number")
	}
	return object{}
}

func (g *generator) structSchema(t reflect.Type) object {
	s := ofType("object")
	if g.inRequests[t] {
		s = s.with("additionalProperties", false)
	}
	var required []string
	var properties object
	for _, key := range wire.Keys(t) {
		// The declaring type differs from t for the field of an embedded struct.
		declaring := t
		if path := key.Field.Index; len(path) > 1 {
			declaring = t.FieldByIndex(path[:len(path)-1]).Type
		}
		always := key.Required && key.Unless == ""
		nullable := !always && !key.NotNull
		if !g.inRequests[declaring] {
			always = !strings.HasSuffix(key.Field.Tag.Get("json"), ",omitzero")
			nullable = always && (key.Field.Type.Kind() == reflect.Pointer || key.Field.Type == reflect.TypeFor[stdjson.RawMessage]())
		}
		if always {
			required = append(required, key.Name)
		}
		if key.Unless != "" {
			s = s.with("anyOf", []object{{{"required", []string{key.Name}}}, {{"required", []string{key.Unless}}}})
		}
		properties = properties.with(key.Name, g.property(key, nullable))
	}
	if required != nil {
		s = s.with("required", required)
	}
	return s.with("properties", properties)
}

func (g *generator) property(key wire.Key, nullable bool) object {
	s, kind := g.schema(key.Field.Type), key.Field.Type.Kind()
	switch {
	case key.Max != 0:
		s = s.with("minimum", key.Min).with("maximum", key.Max)
	case key.NonEmpty && kind == reflect.Slice:
		s = s.with("minItems", 1)
	case key.NonEmpty:
		s = s.with("minLength", 1)
	case key.NotNull:
		s = object{{"allOf", []object{s, ofType("object")}}}
	}
	for keyword := range strings.FieldsFuncSeq(key.Field.Tag.Get("schema"), func(r rune) bool { return r == ',' }) {
		s = withKeyword(s, keyword)
	}
	// The schemas that are written by hand, such as Vector's, admit null themselves.
	if name, ok := s.get("type").(string); ok && nullable {
		s = s.with("type", []string{name, "null"})
	} else if nullable && (kind == reflect.Pointer || kind == reflect.Struct) {
		s = object{{"anyOf", []object{s, ofType("null")}}}
	}
	if choices, ok := s.get("enum").([]any); ok && nullable {
		s = s.with("enum", append(slices.Clip(choices), nil))
	}
	if other := g.otherForm(key.Field.Type); other != nil {
		s = object{{"anyOf", []object{s, other}}}
	}
	if doc := key.Field.Tag.Get("doc"); doc != "" {
		s = s.with("description", doc)
	}
	return s
}

// otherForm returns the second JSON form of a type that has two, or nil.
func (g *generator) otherForm(t reflect.Type) object {
	switch t {
	case reflect.TypeFor[*core.Sort]():
		return ofType("array").with("minItems", 1).with("maxItems", wire.Limit("SortKeys")).with("items", g.schema(t))
	case reflect.TypeFor[core.Group]():
		g.markAsRequest(reflect.TypeFor[wire.FieldGroup]())
		return g.schema(reflect.TypeFor[wire.FieldGroup]())
	}
	return nil
}

// withKeyword applies one item of a schema tag.
func withKeyword(s object, keyword string) object {
	if ofItems, ok := strings.CutPrefix(keyword, "items."); ok {
		return s.with("items", withKeyword(s.child("items"), ofItems))
	}
	name, text, _ := strings.Cut(keyword, "=")
	switch {
	case name == "is":
		return reference(text)
	case name == "enum":
		var choices []any
		for choice := range strings.SplitSeq(text, "|") {
			choices = append(choices, choice)
		}
		return s.with(name, choices)
	case strings.HasPrefix(name, "min") || strings.HasPrefix(name, "max"):
		return s.with(name, wire.Limit(text))
	case name == "default" && s.get("type") != "string":
		return s.with(name, jsontext.Value(text))
	}
	return s.with(name, text)
}
