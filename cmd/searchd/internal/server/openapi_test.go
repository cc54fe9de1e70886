package server

import (
	"slices"
	"testing"

	"github.com/getkin/kin-openapi/openapi3"

	"searchd/cmd/searchd/internal/ops"
	"searchd/cmd/searchd/internal/server/openapi/openapitest"
	"searchd/internal/testkit/check"
)

func TestTheDescriptionHasExactlyTheRoutes(t *testing.T) {
	paths, described := openapitest.Description().Paths, 0
	for _, item := range paths.Map() {
		described += len(item.Operations())
	}
	if described != len(routes) {
		t.Errorf("openapi.yaml has %d operations for %d routes", described, len(routes))
	}
	for _, r := range routes {
		item := paths.Value(r.Path)
		if item == nil || item.GetOperation(r.Method) == nil {
			t.Errorf("add %s %s to openapi.yaml", r.Method, r.Path)
			continue
		}
		op := item.GetOperation(r.Method)
		if public := op.Security != nil && len(*op.Security) == 0; public != (r.Need == ops.Public) {
			t.Errorf("%s is described as public: %t", op.OperationID, public)
		}
		if body := op.RequestBody != nil; body != r.takesBody {
			t.Errorf("%s is described as taking a body: %t", op.OperationID, body)
		}
		var got []string
		for _, p := range slices.Concat(item.Parameters, op.Parameters) {
			if p.Value.In == openapi3.ParameterInQuery {
				got = append(got, p.Value.Name)
			}
		}
		want := slices.Clone(r.params)
		slices.Sort(got)
		slices.Sort(want)
		if !slices.Equal(got, want) {
			t.Errorf("%s is described with the parameters %q, and takes %q", op.OperationID, got, want)
		}
	}
}

func TestTheDescriptionIsServedAndValid(t *testing.T) {
	served := listen(t, Options{}).do("GET", "/openapi.json", nil).ok()
	document, err := openapi3.NewLoader().LoadFromData([]byte(served.text))
	check.NoError(t, err)
	check.NoError(t, document.Validate(t.Context()))
}

func TestEveryBodyInTheDescriptionHasAnExample(t *testing.T) {
	for _, item := range openapitest.Description().Paths.Map() {
		for _, op := range item.Operations() {
			var bodies []openapi3.Content
			if op.RequestBody != nil {
				bodies = append(bodies, op.RequestBody.Value.Content)
			}
			for _, answer := range op.Responses.Map() {
				bodies = append(bodies, answer.Value.Content)
			}
			for _, body := range bodies {
				for kind, content := range body {
					if content.Example == nil && len(content.Examples) == 0 {
						t.Errorf("%s has no example of its %s", op.OperationID, kind)
					}
				}
			}
		}
	}
}
