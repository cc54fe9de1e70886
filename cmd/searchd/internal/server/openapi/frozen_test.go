package openapi_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/getkin/kin-openapi/openapi3"

	"searchd/cmd/searchd/internal/server/openapi/openapitest"
	"searchd/internal/testkit/frozen"
)

// promises turns the description into statements that a client may rely on.
type promises struct {
	lines []string
	seen  map[string]bool
}

func (p *promises) add(format string, args ...any) {
	p.lines = append(p.lines, fmt.Sprintf(format, args...))
}

// schema adds the statements of one schema. They differ by direction, since a later
// release may require less of a request, and may add to an answer.
func (p *promises) schema(at string, ref *openapi3.SchemaRef, request bool) {
	if ref == nil {
		return
	}
	if ref.Ref != "" {
		name := map[bool]string{true: "request ", false: "answer "}[request] + ref.Ref[len("#/components/schemas/"):]
		p.add("%s is %s", at, name)
		if p.seen[name] {
			return
		}
		p.seen[name], at = true, name
	}
	s := ref.Value
	switch types := slices.Sorted(slices.Values(s.Type.Slice())); {
	case len(types) == 0:
		p.add("%s exists", at)
	case request:
		for _, kind := range types {
			p.add("%s takes %s", at, kind)
		}
	default:
		p.add("%s gives %v", at, types)
	}
	for _, value := range s.Enum {
		p.add("%s may be %v", at, value)
	}
	if request && len(s.Properties) > 0 {
		p.add("%s requires %v", at, slices.Sorted(slices.Values(s.Required)))
	}
	for name, property := range s.Properties {
		p.schema(at+"."+name, property, request)
		if !request && slices.Contains(s.Required, name) {
			p.add("%s.%s is always there", at, name)
		}
	}
	p.schema(at+"[]", s.Items, request)
	p.schema(at+".*", s.AdditionalProperties.Schema, request)
	for _, form := range slices.Concat(s.OneOf, s.AnyOf, s.AllOf) {
		p.schema(at, form, request)
	}
}

func TestTheDescriptionIsAsPromised(t *testing.T) {
	p := promises{seen: map[string]bool{}}
	for path, item := range openapitest.Description().Paths.Map() {
		for method, op := range item.Operations() {
			id := op.OperationID
			var required []string
			for _, parameter := range slices.Concat(item.Parameters, op.Parameters) {
				v := parameter.Value
				p.schema(id+" "+v.In+" "+v.Name, v.Schema, true)
				if v.Required {
					required = append(required, v.Name)
				}
			}
			p.add("%s is %s %s, and requires %v", id, method, path, slices.Sorted(slices.Values(required)))
			if op.RequestBody != nil {
				for kind, content := range op.RequestBody.Value.Content {
					p.schema(id+" body "+kind, content.Schema, true)
				}
			}
			for status, answer := range op.Responses.Map() {
				if status != "200" {
					id = "any route"
				}
				for kind, content := range answer.Value.Content {
					p.schema(id+" "+status+" "+kind, content.Schema, false)
				}
				id = op.OperationID
			}
		}
	}
	frozen.Check(t, "http", p.lines)
}
