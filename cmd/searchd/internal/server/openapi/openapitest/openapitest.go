// Package openapitest holds real requests and answers to the description of
// the API. Only tests import it, so the validator stays out of the binary.
package openapitest

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"mime"
	"net/http"
	"regexp"
	"strings"
	"sync"

	"github.com/getkin/kin-openapi/openapi3"

	"searchd/cmd/searchd/internal/server/openapi"
)

// maxChecked is the size of the largest body whose content is looked at.
const maxChecked = 256 << 10

// Description returns the description, made strict: clients must ignore the
// keys that it leaves out, but the server must send none.
func Description() *openapi3.T { return description() }

var description = sync.OnceValue(func() *openapi3.T {
	var tree any
	must(0, json.Unmarshal(must(openapi.JSON()), &tree))
	closeObjects(tree)
	return must(openapi3.NewLoader().LoadFromData(must(json.Marshal(tree))))
})

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func closeObjects(tree any) {
	switch tree := tree.(type) {
	case []any:
		for _, item := range tree {
			closeObjects(item)
		}
	case map[string]any:
		for _, member := range tree {
			closeObjects(member)
		}
		if tree["properties"] != nil && tree["additionalProperties"] == nil {
			tree["additionalProperties"] = false
		}
	}
}

// templates has, for each path of the description, a pattern of the real paths that it stands for.
var templates = sync.OnceValue(func() map[string]*regexp.Regexp {
	all, holes := map[string]*regexp.Regexp{}, strings.NewReplacer("{scope}", "[^/]+", "{name}", ".+")
	for template := range Description().Paths.Map() {
		all[template] = regexp.MustCompile("^" + holes.Replace(template) + "$")
	}
	return all
})

func operationOf(req *http.Request) *openapi3.Operation {
	if req == nil {
		return nil
	}
	for _, template := range Description().Paths.InMatchingOrder() {
		if templates()[template].MatchString(req.URL.EscapedPath()) {
			if op := Description().Paths.Value(template).Operations()[req.Method]; op != nil {
				return op
			}
		}
	}
	return nil
}

// Check returns how an answer differs from the description. A request that
// succeeded must fit it too. One that has no operation can only have failed,
// unless it is a browser's preflight.
func Check(resp *http.Response, body []byte) error {
	op := operationOf(resp.Request)
	switch {
	case op != nil:
		if err := errors.Join(checkAnswer(op, resp, body), checkRequest(op, resp)); err != nil {
			return fmt.Errorf("the description: %s, status %d: %w", op.OperationID, resp.StatusCode, err)
		}
	case resp.StatusCode >= http.StatusBadRequest && len(body) > 0:
		return fits(Description().Components.Schemas["Error"], body)
	case resp.Request != nil && resp.Request.Method != http.MethodOptions && resp.StatusCode < http.StatusBadRequest:
		return fmt.Errorf("openapi.yaml lacks %s %s", resp.Request.Method, resp.Request.URL.Path)
	}
	return nil
}

func checkAnswer(op *openapi3.Operation, resp *http.Response, body []byte) error {
	answer := op.Responses.Status(resp.StatusCode)
	if answer == nil {
		return errors.New("the status is not described")
	}
	for name, header := range answer.Value.Headers {
		if header.Value.Required && resp.Header.Get(name) == "" {
			return fmt.Errorf("the header %s is missing", name)
		}
	}
	if len(answer.Value.Content) == 0 && len(body) == 0 {
		return nil
	}
	kind, _, _ := mime.ParseMediaType(resp.Header.Get("Content-Type")) // A bad one is not found below.
	content := answer.Value.Content.Get(kind)
	switch {
	case content == nil:
		return fmt.Errorf("the content type %q is not described", kind)
	case kind == "application/json":
		return fits(content.Schema, body)
	case kind == "application/x-ndjson":
		for line := range bytes.Lines(body) {
			if err := fits(Description().Components.Schemas["Upsert"], line); err != nil {
				return err
			}
		}
	}
	return nil
}

func checkRequest(op *openapi3.Operation, resp *http.Response) error {
	req := resp.Request
	if resp.StatusCode != http.StatusOK || op.RequestBody == nil || req.GetBody == nil || req.Header.Get("Content-Encoding") != "" {
		return nil
	}
	content := op.RequestBody.Value.Content["application/json"]
	if content == nil {
		return nil
	}
	body := must(io.ReadAll(io.LimitReader(must(req.GetBody()), maxChecked+1)))
	if len(body) == 0 && !op.RequestBody.Value.Required {
		return nil
	}
	if err := fits(content.Schema, body); err != nil {
		return fmt.Errorf("the request, which was accepted: %w", err)
	}
	return nil
}

func fits(schema *openapi3.SchemaRef, text []byte) error {
	if len(text) > maxChecked {
		return nil
	}
	var value any
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	if err := decoder.Decode(&value); err != nil {
		return err
	}
	return schema.Value.VisitJSON(value, openapi3.SetSchemaErrorMessageCustomizer(func(e *openapi3.SchemaError) string {
		return fmt.Sprintf("/%s: %s, in %.300s", strings.Join(e.JSONPointer(), "/"), e.Reason, text)
	}))
}
