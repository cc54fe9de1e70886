package openapi

import (
	"reflect"
	"testing"

	"github.com/go-json-experiment/json"

	"searchd/cmd/searchd/internal/ops"
	"searchd/core"
)

func TestAFieldsTagsGiveItsSchema(t *testing.T) {
	type options struct {
		Name  string      `json:"name" check:"required" schema:"maxLength=RefName"`
		Depth int         `json:"depth,omitzero" check:"min=1,max=Depth" schema:"default=7" doc:"How deep."`
		Kind  string      `json:"kind,omitzero" check:"nonempty" schema:"enum=a|b,default=a"`
		Names []string    `json:"names,omitzero" schema:"items.is=ScopeName"`
		Space *core.Space `json:"space,omitzero"`
		Next  *string     `json:"next"`
	}
	const space = `{"$ref":"#/components/schemas/Space"}`
	for _, c := range []struct {
		inRequest bool
		key, want string
	}{
		{true, "required", `["name"]`},
		{true, "name", `{"type":"string","maxLength":128}`},
		{true, "depth", `{"type":["integer","null"],"minimum":1,"maximum":10000,"default":7,"description":"How deep."}`},
		{true, "kind", `{"type":["string","null"],"minLength":1,"enum":["a","b",null],"default":"a"}`},
		{true, "names", `{"type":["array","null"],"items":{"$ref":"#/components/schemas/ScopeName"}}`},
		{true, "space", `{"anyOf":[` + space + `,{"type":"null"}]}`},
		{false, "required", `["name","next"]`},
		{false, "space", space},
		{false, "next", `{"type":["string","null"]}`},
	} {
		kind := reflect.TypeFor[options]()
		g := generator{named: object{{"Space", object{}}}, defined: map[reflect.Type]bool{}, inRequests: map[reflect.Type]bool{kind: c.inRequest}}
		schema := g.schema(kind)
		got, err := json.Marshal(schema.child("properties").with("required", schema.get("required")).get(c.key))
		if err != nil || string(got) != c.want {
			t.Errorf("%+v: got %s, %v", c, got, err)
		}
	}
}

func TestEveryOperationsRightHasAName(t *testing.T) {
	for _, op := range ops.All() {
		if rights[op.Need] == "" {
			t.Errorf("%s %s: add its need to rights", op.Method, op.Path)
		}
	}
}
