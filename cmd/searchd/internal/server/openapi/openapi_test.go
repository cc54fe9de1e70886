package openapi_test

import (
	"reflect"
	"strings"
	"testing"

	"github.com/getkin/kin-openapi/openapi3"

	"searchd/cmd/searchd/internal/server/openapi/openapitest"
	"searchd/cmd/searchd/internal/wire"
	"searchd/core"
)

// Some keys are sent only in states that no test of the API reaches.
func TestTheDescriptionHasEveryKeyOfTheGoTypes(t *testing.T) {
	for name, value := range map[string]any{
		"Upsert": core.Upsert{}, "Batch": core.Batch{}, "Query": core.Query{},
		"Answer": core.Answer{}, "JointAnswer": core.JointAnswer{}, "FileResult": wire.FileResult{}, "DeleteResult": core.DeleteResult{},
		"PatchResult": core.PatchResult{},
		"SourcesPage": core.SourcesPage{}, "ChangesPage": core.ChangesPage{}, "Commit": core.Commit{},
		"Status": wire.Status{}, "CheckReport": core.CheckReport{}, "CutResult": wire.CutResult{},
	} {
		wantKeys(t, name, reflect.TypeOf(value), openapitest.Description().Components.Schemas[name].Value)
	}
}

func wantKeys(t *testing.T, path string, typ reflect.Type, schema *openapi3.Schema) {
	switch {
	case len(schema.AnyOf) > 0 && schema.Type == nil: // The others are null, or another spelling.
		wantKeys(t, path, typ, schema.AnyOf[0].Value)
	case typ.Kind() == reflect.Pointer:
		wantKeys(t, path, typ.Elem(), schema)
	case typ.Kind() == reflect.Slice && schema.Items != nil:
		wantKeys(t, path+"[]", typ.Elem(), schema.Items.Value)
	case typ.Kind() == reflect.Struct:
		for _, field := range reflect.VisibleFields(typ) {
			key, _, _ := strings.Cut(field.Tag.Get("json"), ",")
			if property := schema.Properties[key]; property != nil {
				wantKeys(t, path+"."+key, field.Type, property.Value)
			} else if key != "" && key != "-" {
				t.Errorf("the description lacks %s.%s", path, key)
			}
		}
	}
}
