// Package openapi owns the description of the HTTP API.
//
// Routes, parameters and rights come from the table of package ops, and schemas from
// the Go types and their tags, so none of them can fall behind the code. openapi.yaml
// adds what they cannot say: prose, examples, the types whose JSON is written by hand,
// and the routes outside the table. The tests of package server hold the result to
// every request and answer that they see.
package openapi

import (
	_ "embed"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"sync"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"go.yaml.in/yaml/v3"

	"searchd/cmd/searchd/internal/ops"
	"searchd/cmd/searchd/internal/wire"
)

//go:embed openapi.yaml
var source []byte

// JSON returns the description. The bytes are shared, and must not be changed.
func JSON() ([]byte, error) { return description() }

var description = sync.OnceValues(func() ([]byte, error) {
	var root yaml.Node
	if err := yaml.Unmarshal(source, &root); err != nil {
		return nil, fmt.Errorf("openapi.yaml: %w", err)
	}
	return json.Marshal(complete(fromYAML(root.Content[0]).(object)), jsontext.WithIndent("  "))
})

// complete adds the operations of the table, and their schemas, to the written document.
func complete(document object) object {
	paths, components := document.child("paths"), document.child("components")
	g := generator{named: components.child("schemas"), defined: map[reflect.Type]bool{}, inRequests: map[reflect.Type]bool{}}
	for _, op := range ops.All() {
		if op.HasJSONBody() {
			g.markAsRequest(op.Body)
		}
	}
	for _, op := range ops.All() {
		path, method := paths.child(op.Path), strings.ToLower(op.Method)
		if op.Scoped() && path.get("parameters") == nil {
			path = path.with("parameters", document.get("x-scoped"))
		}
		paths = paths.with(op.Path, path.with(method, g.operation(op, path.child(method), document.child("x-failures"))))
	}
	return document.with("paths", paths).with("components", components.with("schemas", g.named)).
		patched(object{{"x-scoped", nil}, {"x-failures", nil}})
}

// rights has the value of x-right for each need.
var rights = map[ops.Need]string{
	ops.ToSearch: "search", ops.ToRead: "read", ops.ToWrite: "write", ops.ToManage: "manage",
	ops.ToMint: "mint", ops.ToObserve: "observe", ops.ToOperate: "operate", ops.AsNode: "node",
}

// operation describes a row of the table, around what is written about it.
func (g *generator) operation(op *ops.Operation, written, failures object) object {
	content := func(mediaType string, schema object) object {
		return object{{"content", object{{mediaType, object{{"schema", schema}}}}}}
	}
	generated := written.with("x-right", rights[op.Need])
	if op.HasJSONBody() {
		body := content("application/json", g.schema(op.Body))
		generated = generated.with("requestBody", body.with("required", !wire.BodyIsOptional(op.Body)))
	} else if op.Body != nil {
		generated = generated.with("requestBody", content("application/octet-stream", ofType("string").with("format", "binary")))
	}
	success := object{} // OpenAPI has no schema for JSON Lines.
	if !op.Streams {
		success = content("application/json", g.schema(op.Answer))
	}
	generated = generated.with("responses", slices.Concat(object{{"200", success}}, failures)).patched(written)
	if op.Params != nil {
		prose, _ := written.get("parameters").([]any)
		generated = generated.with("parameters", g.parameters(op.Params, prose))
	}
	return generated
}

// parameters describes a query string, with what is written under each parameter's name.
func (g *generator) parameters(params []ops.Param, written []any) (all []object) {
	for _, p := range params {
		schema := g.schema(p.Type)
		if p.Type.Kind() == reflect.Slice { // The names have commas between them.
			schema = ofType("string")
		} else if p.Max != 0 {
			schema = schema.with("minimum", 1).with("maximum", p.Max)
		}
		parameter := object{{"name", p.Name}, {"in", "query"}, {"schema", schema}}
		if i := slices.IndexFunc(written, func(w any) bool { return w.(object).get("name") == p.Name }); i >= 0 {
			parameter = parameter.patched(written[i].(object))
		}
		all = append(all, parameter)
	}
	return all
}
